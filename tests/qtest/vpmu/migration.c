/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A guest that moves in the middle of sampling, and streams that do not fit.
 */

#include "qemu/osdep.h"
#include "harness.h"

#define MACHINE "-accel tcg -smp 2 -cpu Skylake-Client,check=off "
#define MOVES 12

/* Move a guest that runs rounds, and let it finish one in its new place. */
static QTestState *move(QTestState *qts, const char *args, const char *uri)
{
    save_machine(qts, uri);
    qts = load_machine(args, uri);
    qtest_qmp_assert_success(qts, "{'execute': 'cont'}");
    await_progress(qts, MAILBOX(measured), 1);
    return qts;
}

/* Returns the results, and the ledger's figures for one round. */
static char *run_rounds(unsigned moves)
{
    static const char *const figures[] = {
        "total.overflows", "total.pmi.delivered", "total.pebs.written",
        "total.pebs.drains",
    };
    /* With this skid, an interrupt is in flight for much of the time. */
    const char *device = MACHINE "-device vpmu,skid=900";
    QTestState *qts = start_machine("%s", device);
    g_autofree char *uri = scratch_uri();
    g_autofree char *results = NULL;
    g_autoptr(QDict) ledger = NULL;
    GString *text;
    uint32_t rounds;

    start_scenario(qts, "rounds", 0);
    wait_for_guest(qts, MAILBOX(checkpoint), 1);
    for (unsigned i = 0; i < moves; i++) {
        qts = move(qts, device, uri);
    }
    results = finish_scenario(qts);

    text = g_string_new(results);
    ledger = query_ledger(qts);
    rounds = qtest_readl(qts, MAILBOX(measured));
    for (unsigned i = 0; i < ARRAY_SIZE(figures); i++) {
        uint64_t figure = ledger_figure(ledger, figures[i]);

        g_assert_cmpuint(figure % rounds, ==, 0);
        g_string_append_printf(text, "%" PRIu64 "\n", figure / rounds);
    }
    qtest_quit(qts);
    return g_string_free(text, false);
}

static void test_midway(void)
{
    g_autofree char *stayed = run_rounds(0);
    g_autofree char *moved = run_rounds(MOVES);

    g_assert_cmpstr(moved, ==, stayed);
}

typedef struct Traces {
    const char *scenario, *device;
    unsigned lost_branches, kernel_records;
} Traces;

static char *run_traces(const Traces *traces, bool moving)
{
    QTestState *qts = start_machine("%s", traces->device);
    g_autofree char *uri = scratch_uri();
    g_autoptr(QDict) ledger = NULL;
    char *results;

    start_scenario(qts, traces->scenario, 0);
    for (unsigned round = 1; moving && round < TRACE_ROUNDS; round++) {
        wait_for_guest(qts, MAILBOX(checkpoint), round);
        save_machine(qts, uri);
        qts = load_machine(traces->device, uri);
        qtest_writel(qts, MAILBOX(proceed), round);
        qtest_qmp_assert_success(qts, "{'execute': 'cont'}");
    }
    results = finish_scenario(qts);
    ledger = query_ledger(qts);
    g_assert_cmpuint(ledger_figure(ledger, "total.bts.lost-buffer-full"), ==,
                     traces->lost_branches);
    g_assert_cmpuint(ledger_figure(ledger, "total.bts.kernel"), ==,
                     traces->kernel_records);
    qtest_quit(qts);
    return results;
}

/* The caches, the predictor and the LBR arrive as warm as they left. */
static void test_traces(void)
{
    static const Traces all[] = {
        { "traces", MACHINE "-device vpmu", 100 },
        { "upper-half-bts", MACHINE "-device vpmu", 0, TRACE_ROUNDS },
        { "amd-traces", "-accel tcg -cpu EPYC-Genoa,check=off -device vpmu" },
        { "xsaves", "-accel tcg -cpu SapphireRapids,check=off -device vpmu" },
        { "masked-ibs", "-accel tcg -cpu EPYC-Genoa,check=off -device vpmu" },
    };

    for (unsigned i = 0; i < ARRAY_SIZE(all); i++) {
        g_autofree char *stayed = run_traces(&all[i], false);
        g_autofree char *moved = run_traces(&all[i], true);

        g_assert_cmpstr(moved, ==, stayed);
    }
}

/* The destination has no faults of its own, and takes up the source's count. */
static void test_armed_fault(void)
{
    QTestState *qts = start_machine(
        MACHINE "-device 'vpmu,faults=pebs-drop:counter=0:\tevery=1000'");
    g_autofree char *uri = scratch_uri();
    g_autoptr(QDict) ledger = NULL;

    start_scenario(qts, "rounds", 0);
    wait_for_guest(qts, MAILBOX(checkpoint), 1);
    for (unsigned i = 0; i < MOVES; i++) {
        qts = move(qts, MACHINE "-device vpmu", uri);
    }
    ledger = query_ledger(qts);
    g_assert_cmpuint(ledger_figure(ledger, "faults.0.fired"), >, 0);
    g_assert_cmpuint(ledger_figure(ledger, "faults.0.fired"), ==,
                     ledger_figure(ledger, "events.0.pebs.triggered") / 1000);
    qtest_quit(qts);
}

/* Start to move a running machine, and return the destination. */
static QTestState *move_live(QTestState *source, const char *args)
{
    const char *path = scratch_file("socket");
    g_autofree char *uri = g_strconcat("unix:", path, NULL);
    QTestState *destination = start_loading(args, uri);

    qtest_qmp_assert_success(
        source, "{'execute': 'migrate-set-capabilities', 'arguments':"
        " {'capabilities': [{'capability': 'return-path', 'state': true}]}}");
    /* With more vCPUs than cores, passes are too slow to meet a real limit. */
    qtest_qmp_assert_success(source, "{'execute': 'migrate-set-parameters',"
                             " 'arguments': {'downtime-limit': 2000000}}");
    qtest_qmp_assert_success(source, "{'execute': 'migrate',"
                             " 'arguments': {'uri': %s}}", uri);
    return destination;
}

static void test_other_shape(void)
{
    static const char *const fields[][2] = {
        { "profile", "profile=haswell" }, { "counters", "counters=8" },
        { "pebs", "pebs=off" }, { "events", "deny-events=branches" },
        { "lbr", "lbr=off" }, { "bts", "bts=off" },
        { "maxcpus", "skid=1 -smp maxcpus=3,cpus=2" },
    };
    QTestState *source = start_machine(MACHINE "-device vpmu");
    const char *log = scratch_file("log");

    start_scenario(source, "rounds", 0);
    for (unsigned i = 0; i < ARRAY_SIZE(fields); i++) {
        g_autofree char *args =
            g_strdup_printf(MACHINE "-device vpmu,%s 2>%s", fields[i][1], log);
        g_autofree char *want = g_strdup_printf("'%s' differs", fields[i][0]);
        g_autofree char *errors = NULL;
        QTestState *destination = move_live(source, args);

        g_assert_false(wait_for_migration(destination));
        qtest_quit(destination);
        g_assert_true(g_file_get_contents(log, &errors, NULL, NULL));
        g_assert_nonnull(strstr(errors, want));
        g_assert_false(wait_for_migration(source));
        await_progress(source, MAILBOX(measured), 2);
    }
    g_free(finish_scenario(source));
    qtest_quit(source);
}

static void test_missing_section(void)
{
    g_autofree char *uri = scratch_uri();
    const char *log = scratch_file("log");
    g_autofree char *args = g_strconcat(MACHINE "-device vpmu 2>", log, NULL);
    g_autofree char *errors = NULL;
    QTestState *qts;

    save_machine(start_machine(MACHINE), uri);
    qts = start_loading(args, uri);
    g_assert_false(wait_for_migration(qts));
    qtest_quit(qts);
    g_assert_true(g_file_get_contents(log, &errors, NULL, NULL));
    g_assert_nonnull(strstr(errors, "without the device"));
}

static void await_every_cpu(QTestState *qts)
{
    enum { CPUS = ARRAY_SIZE(((Mailbox *)NULL)->drains) };
    uint32_t drains[CPUS];

    qtest_memread(qts, MAILBOX(drains), drains, sizeof(drains));
    for (unsigned cpu = 0; cpu < CPUS; cpu++) {
        wait_for_guest(qts, MAILBOX(drains[cpu]), drains[cpu] + 1);
    }
}

static void test_crowd(void)
{
    enum { ROUNDS = 10, MOVES_EACH = 5, RESETS_EACH = 2 };
    const char *args = "-accel tcg -smp 16 -cpu Skylake-Client,check=off "
                       "-device vpmu,skid=900";
    QTestState *qts = start_machine("%s", args);
    g_autoptr(QDict) ledger = NULL;

    start_scenario(qts, "crowd", 0);
    for (unsigned i = 0; i < ROUNDS * (MOVES_EACH + RESETS_EACH); i++) {
        await_every_cpu(qts);
        if (i % (MOVES_EACH + RESETS_EACH) < MOVES_EACH) {
            QTestState *destination = move_live(qts, args);

            g_assert_true(wait_for_migration(destination));
            qtest_quit(qts);
            qts = destination;
            qtest_qmp_assert_success(qts, "{'execute': 'cont'}");
        } else {
            qtest_system_reset(qts);
        }
    }
    await_every_cpu(qts);
    g_free(finish_scenario(qts));
    ledger = query_ledger(qts);
    g_assert_cmpuint(ledger_figure(ledger, "total.pebs.triggered"), ==,
                     qtest_readl(qts, MAILBOX(measured)));
    qtest_quit(qts);
}

static void hmp_quietly(QTestState *qts, const char *command)
{
    g_autofree char *answer = qtest_hmp(qts, "%s", command);

    g_assert_cmpstr(answer, ==, "");
}

/* Going back to a snapshot takes the ledger back too. */
static void test_snapshot(void)
{
    QTestState *qts = start_machine(MACHINE "-device vpmu,skid=900");
    g_autoptr(QDict) before = NULL, after = NULL;
    const char *image = scratch_file("qcow2");

    qtest_qmp_assert_success(qts, "{'execute': 'blockdev-add', 'arguments':"
                             " {'driver': 'file', 'node-name': 'file',"
                             " 'filename': %s}}", image);
    qtest_qmp_assert_success(qts, "{'execute': 'blockdev-create', 'arguments':"
                             " {'job-id': 'job', 'options': {'driver': 'qcow2',"
                             " 'file': 'file', 'size': 512}}}");
    for (bool concluded = false; !concluded;) {
        g_autoptr(QDict) event =
            qtest_qmp_eventwait_ref(qts, "JOB_STATUS_CHANGE");

        concluded = g_str_equal(qdict_get_str(qdict_get_qdict(event, "data"),
                                              "status"), "concluded");
    }
    qtest_qmp_assert_success(qts, "{'execute': 'blockdev-add', 'arguments':"
                             " {'driver': 'qcow2', 'node-name': 'disk',"
                             " 'file': 'file'}}");

    start_scenario(qts, "rounds", 0);
    await_progress(qts, MAILBOX(measured), 2);
    hmp_quietly(qts, "stop");
    hmp_quietly(qts, "savevm midway");
    before = query_ledger(qts);
    hmp_quietly(qts, "cont");
    await_progress(qts, MAILBOX(measured), 2);
    hmp_quietly(qts, "stop");
    hmp_quietly(qts, "loadvm midway");
    after = query_ledger(qts);
    g_assert_true(qobject_is_equal(QOBJECT(before), QOBJECT(after)));
    hmp_quietly(qts, "cont");
    await_progress(qts, MAILBOX(measured), 2);
    g_free(finish_scenario(qts));
    qtest_quit(qts);
}

static void test_stock_qemu(void)
{
    const char *args = "-accel tcg -cpu max";
    QTestState *qts = start_machine("%s", args);
    g_autofree char *uri = scratch_uri();
    g_autoptr(QDict) answer = NULL;

    start_scenario(qts, "plain", 0);
    await_progress(qts, MAILBOX(measured), 1);
    use_stock_qemu = true;
    qts = move(qts, args, uri);
    answer = qtest_qmp(qts, "{'execute': 'query-vpmu'}");
    g_assert_true(qdict_haskey(answer, "error"));
    use_stock_qemu = false;
    qts = move(qts, args, uri);
    g_free(finish_scenario(qts));
    qtest_quit(qts);
}

void add_migration_tests(void)
{
    qtest_add_func("vpmu/migration/traces", test_traces);
    qtest_add_func("vpmu/migration/midway", test_midway);
    qtest_add_func("vpmu/migration/armed-fault", test_armed_fault);
    qtest_add_func("vpmu/migration/other-shape", test_other_shape);
    qtest_add_func("vpmu/migration/missing-section", test_missing_section);
    qtest_add_func("vpmu/migration/crowd", test_crowd);
    qtest_add_func("vpmu/migration/snapshot", test_snapshot);
    qtest_add_func("vpmu/migration/stock-qemu", test_stock_qemu);
}
