/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The device as a user meets it: the command line, the monitor, machines,
 * reset and hot-plug.
 */

#include "qemu/osdep.h"
#include "harness.h"
#include "qobject/qjson.h"
#include "qobject/qstring.h"

#define HASWELL "-accel tcg -cpu Haswell,check=off "

static void test_choice_of_profile(void)
{
    static const char *const cases[][2] = {
        { "-cpu Haswell,check=off -device vpmu", "haswell" },
        { "-cpu Broadwell,check=off -device vpmu", "haswell" },
        { "-cpu Skylake-Server,check=off -device vpmu", "skylake" },
        { "-cpu Icelake-Server,check=off -device vpmu", "tremont" },
        { "-cpu Icelake-Server-v4,check=off -device vpmu", "icelake" },
        { "-cpu kvm64 -device vpmu", "generic" },
        { "-cpu Cooperlake,check=off -device vpmu,profile=Auto", "skylake" },
        { "-cpu Haswell,check=off -device vpmu,profile=SKYLAKE", "skylake" },
        { "-cpu Haswell,check=off -device "
          "'{\"driver\":\"vpmu\",\"skid\":16,\"pebs\":false}'", "haswell" },
        { "-cpu Haswell,check=off,pmu=on", "haswell" },
        { "-cpu Haswell,check=off,pmu=on -global vpmu.profile=skylake",
          "skylake" },
        { "-cpu Haswell,check=off,pmu=on -device vpmu,skid=0x10", "haswell" },
        { "-cpu Haswell,check=off,pmu=on -global vpmu.implicit=off", "none" },
        { "-cpu Haswell,check=off,pmu=off", "none" },
        { "-cpu Haswell,check=off", "none" },
        { "-cpu max", "none" },
        { "-cpu max,pmu=on", "k8" },
        { "-device vpmu", "k8" },
        { "-cpu Dhyana,check=off -device vpmu", "zen" },
        { "-cpu EPYC-Genoa,check=off -device vpmu", "zen4" },
        { "-cpu Haswell,check=off -device vpmu,x-as-kvm=on", "kvm" },
    };

    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        QTestState *qts = start_machine("-accel tcg %s", cases[i][0]);
        g_autoptr(QDict) ledger = query_ledger(qts);

        g_assert_cmpstr(qdict_get_str(ledger, "profile"), ==, cases[i][1]);
        qtest_quit(qts);
    }
}

static void test_refusals(void)
{
    static const char *const cases[][2] = {
        { HASWELL "-device vpmu,profile=p6",
          "*profile 'p6'*accepts auto, *haswell*" },
        { HASWELL "-device vpmu,counters=1", "*counters=1*accepts 2 to 8*" },
        { HASWELL "-device vpmu,counters=9", "*counters=9*accepts 2 to 8*" },
        { HASWELL "-device vpmu,skid=-1", "*skid accepts a whole number*" },
        { HASWELL "-device vpmu,skid=far", "*skid accepts a whole number*" },
        { HASWELL "-device vpmu,pebs=maybe", "*'pebs' expects 'on' or 'off'*" },
        { HASWELL "-device vpmu,ledger=/dev/null/x", "*ledger*/dev/null/x*" },
        { HASWELL "-device vpmu,ledger=/dev/full", "*ledger*No space*" },
        { HASWELL "-device vpmu,timeline=/dev/full", "*timeline*No space*" },
        { HASWELL "-device vpmu -device vpmu", "*only one*" },
        { HASWELL "-device vpmu,timeline=/dev/null/x", "*timeline*/dev/null*" },
        { HASWELL "-device vpmu,pebs-timing=late", "*accepts overflow, next*" },
        { HASWELL "-device vpmu,faults=pmi-delay", "*'pmi-delay'*insns=*" },
        { "-accel tcg -cpu n270 -device vpmu", "*'n270'*accepts *Intel*" },
        { "-accel tcg -cpu YongFeng,pmu=on", "*'YongFeng'*accepts *AMD*" },
        { "-accel tcg -cpu EPYC -device vpmu,counters=5", "*accepts 4 or 6*" },
        { "-accel tcg -device vpmu,counters=2", "*accepts 4 only*" },
        { HASWELL "-device vpmu,source=tcg", "*accepts auto, clock, perf*" },
        { HASWELL "-device vpmu,deny-events=cycles+tea", "*'tea'*cycles*" },
        { HASWELL "-device vpmu,profile-version=99", "*version=99*newest*" },
        { HASWELL "-device vpmu,x-as-kvm=on,profile=haswell",
          "*needs TCG*auto or kvm*" },
        { "-accel tcg -cpu qemu64 -device vpmu,profile=haswell",
          "*accepts a GenuineIntel CPU*AuthenticAMD*" },
        { "-accel qtest -cpu Haswell,check=off -device vpmu", "*-accel tcg*" },
        { "-accel tcg -machine none -device vpmu", "*no CPU*" },
    };

    g_assert_null(error_from_qemu(HASWELL "-device vpmu", ""));
    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        g_autofree char *error = error_from_qemu(cases[i][0], "");

        g_test_message("%s: %s", cases[i][0], error);
        g_assert_nonnull(error);
        g_assert_true(g_pattern_match_simple(cases[i][1], error));
        g_assert_cmpstr(strchr(error, '\n'), ==, "\n");
    }
}

static void assert_qmp_fails(QTestState *qts, const char *command,
                             const char *complaint)
{
    g_autoptr(QDict) reply =
        qtest_qmp(qts, "%p", qobject_from_json(command, NULL));
    QDict *error = qdict_get_qdict(reply, "error");

    g_assert_nonnull(error);
    g_assert_nonnull(strstr(qdict_get_str(error, "desc"), complaint));
}

static void test_without_device(void)
{
    QTestState *qts = start_machine(HASWELL);
    g_autofree char *info = qtest_hmp(qts, "info vpmu");

    g_assert_nonnull(strstr(info, "no vpmu device"));
    assert_qmp_fails(qts, "{'execute': 'vpmu-reset-ledger'}", "no vpmu device");
    assert_qmp_fails(qts, "{'execute': 'device_add',"
                     " 'arguments': {'driver': 'vpmu'}}", "hotplug");
    qtest_quit(qts);
}

static QTestState *run_records(const char *args)
{
    QTestState *qts = start_machine(HASWELL "%s", args);

    start_scenario(qts, "records", 0);
    g_free(finish_scenario(qts));
    return qts;
}

static void test_machine(const void *machine)
{
    g_autofree char *args = g_strconcat("-device vpmu -M ", machine, NULL);

    qtest_quit(run_records(args));
}

static void test_monitor(void)
{
    QTestState *qts = run_records("-device vpmu");
    g_autofree char *info = qtest_hmp(qts, "info vpmu");
    g_autoptr(QDict) before = query_ledger(qts);
    g_autoptr(QDict) after = NULL;
    QDict *event = qobject_to(QDict, ledger_item(before, "events.0"));

    g_assert_nonnull(strstr(info, "profile: haswell"));
    g_assert_nonnull(strstr(info, "triggered 15, injected 0, written 9"));
    g_assert_nonnull(strstr(info, "instructions:u (r00c0)"));
    g_assert_cmpstr(qdict_get_str(event, "name"), ==, "instructions");
    g_assert_true(qdict_get_bool(event, "user"));
    g_assert_false(qdict_get_bool(event, "kernel"));

    qtest_qmp_assert_success(qts, "{'execute': 'vpmu-reset-ledger'}");
    after = query_ledger(qts);
    g_assert_cmpuint(ledger_figure(after, "total.overflows"), ==, 0);
    g_assert_cmpuint(ledger_figure(after, "total.pebs.max-drain"), ==, 0);
    g_assert_null(ledger_item(after, "events.0"));
    qtest_quit(qts);
}

static void test_inject(void)
{
    QTestState *qts = start_machine(HASWELL "-device vpmu,faults=pmi-drop");
    g_autoptr(QDict) ledger = NULL;
    g_autofree char *info = NULL;

    start_scenario(qts, "rounds", 0);
    wait_for_guest(qts, MAILBOX(checkpoint), 1);
    qtest_qmp_assert_success(qts, "{'execute': 'vpmu-inject', 'arguments':"
                             " {'faults': 'pebs-drop:nth=2+pmi-drop:prob=0'}}");
    assert_qmp_fails(qts, "{'execute': 'vpmu-inject',"
                     " 'arguments': {'faults': 'pebs-dorp'}}", "'pebs-dorp'");
    wait_for_guest(qts, MAILBOX(measured),
                   qtest_readl(qts, MAILBOX(measured)) + 2);

    ledger = query_ledger(qts);
    info = qtest_hmp(qts, "info vpmu");
    g_assert_cmpuint(ledger_figure(ledger, "faults.0.fired"), ==, 1);
    g_assert_cmpuint(ledger_figure(ledger, "faults.1.fired"), ==, 0);
    g_assert_null(ledger_item(ledger, "faults.2"));
    g_assert_cmpuint(ledger_figure(ledger, "total.pebs.lost-injected"), ==, 1);
    g_assert_cmpuint(ledger_figure(ledger, "total.pmi.delivered"), >, 0);
    g_assert_nonnull(strstr(info, "fault pebs-drop:nth=2: fired 1 times"));
    qtest_quit(qts);
}

/* A monitor command must not wait for a vCPU that waits for the monitor. */
static void test_query_while_recording(void)
{
    /* The qtest protocol itself stalls while QEMU records. */
    g_autofree char *args = g_strdup_printf(
        HASWELL "-device vpmu -icount shift=0,rr=record,rrfile=%s",
        scratch_file("replay"));

    g_assert_null(error_from_qemu(args, "cont\ninfo vpmu\ninfo vpmu"));
}

static void test_ledger_file(void)
{
    const char *path = scratch_file("a ledger,json");
    g_auto(GStrv) parts = g_strsplit(path, ",", -1);
    g_autofree char *escaped = g_strjoinv(",,", parts);
    g_autofree char *args =
        g_strdup_printf("-device 'vpmu,ledger=%s'", escaped);
    QTestState *qts = run_records(args);
    g_autoptr(QDict) queried = query_ledger(qts);
    g_autoptr(QDict) written = NULL;
    g_autofree char *json = NULL;

    qtest_quit(qts);
    g_assert_true(g_file_get_contents(path, &json, NULL, NULL));
    written = qobject_to(QDict, qobject_from_json(json, NULL));
    g_assert_true(qobject_is_equal(QOBJECT(written), QOBJECT(queried)));
}

static unsigned count_matches(const char *path, const char *pattern)
{
    g_autofree char *text = NULL;
    g_auto(GStrv) lines = NULL;
    unsigned count = 0;

    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        count += g_pattern_match_simple(pattern, *line);
    }
    return count;
}

static void test_trace_points(void)
{
    const char *log = scratch_file("trace");
    g_autofree char *args =
        g_strdup_printf("-device vpmu -trace 'vpmu_*' -D %s", log);

    qtest_quit(run_records(args));
    g_assert_cmpuint(count_matches(log, "*vpmu_pebs_record *"), ==, 9);
    g_assert_cmpuint(count_matches(log, "*vpmu_pebs_lost *buffer-full"), ==, 4);
    g_assert_cmpuint(count_matches(log, "*vpmu_pebs_drain *"), ==, 3);
    g_assert_cmpuint(count_matches(log, "*vpmu_overflow *"), ==, 2 + 10 + 2);
    g_assert_cmpuint(count_matches(log, "*vpmu_pmi_delivered *"), ==, 1);
    g_assert_cmpuint(count_matches(log, "*vpmu_msr_write *msr 0x600 *"), ==, 3);
    g_assert_cmpuint(count_matches(log, "*vpmu_msr_read *msr 0xc3 *"), ==, 1);
}

static void test_timeline(void)
{
    const char *path = scratch_file("timeline");
    g_autofree char *args = g_strdup_printf("-device vpmu,timeline=%s", path);
    g_autofree char *json = NULL;
    g_autoptr(QDict) timeline = NULL;

    qtest_quit(run_records(args));
    g_assert_true(g_file_get_contents(path, &json, NULL, NULL));
    timeline = qobject_to(QDict, qobject_from_json(json, NULL));
    g_assert_cmpuint(qlist_size(qdict_get_qlist(timeline, "traceEvents")), ==,
                     1 + (9 + 3) + 3 + 4 + 1);
    g_assert_cmpuint(count_matches(path, "*PEBS buffer*"), ==, 9 + 3);
    g_assert_cmpuint(count_matches(path, "*drain*\"records\":6}*"), ==, 1);
    g_assert_cmpuint(count_matches(path, "*loss*buffer-full*"), ==, 4);
    g_assert_cmpuint(count_matches(path, "*interrupt*"), ==, 1);
}

static void test_warning_is_logged_once(void)
{
    const char *log = scratch_file("log");
    QTestState *qts =
        start_machine(HASWELL "-device vpmu -d guest_errors -D %s", log);

    start_scenario(qts, "hostile-ds", 0);
    g_free(finish_scenario(qts));
    qtest_quit(qts);
    g_assert_cmpuint(count_matches(log, "vpmu: CPU 0: pebs-unusable-ds: *"), ==,
                     1);
}

/* The scenario enables one such event, and the list outlives a migration. */
static void test_absent_event(void)
{
    const char *log = scratch_file("log");
    const char *machine = "-accel tcg -cpu Skylake-Client,check=off,pmu=on";
    QTestState *qts = start_machine("%s 2>%s", machine, log);
    g_autofree char *uri = scratch_uri();
    g_autoptr(QDict) ledger = NULL;

    start_scenario(qts, "leave-state", 0);
    g_free(finish_scenario(qts));
    save_machine(qts, uri);
    g_assert_cmpuint(count_matches(log, "*r7777, which counts nothing*"), ==,
                     1);
    qts = load_machine(machine, uri);
    ledger = query_ledger(qts);
    g_assert_cmpuint(ledger_figure(ledger, "absent-events.0"), ==, 0x7777);
    g_assert_null(ledger_item(ledger, "absent-events.1"));
    qtest_quit(qts);
}

void add_device_tests(void)
{
    qtest_add_func("vpmu/device/choice-of-profile", test_choice_of_profile);
    qtest_add_func("vpmu/device/refusals", test_refusals);
    qtest_add_func("vpmu/device/without-device", test_without_device);
    qtest_add_data_func("vpmu/device/machine/q35", "q35", test_machine);
    qtest_add_data_func("vpmu/device/machine/microvm", "microvm", test_machine);
    qtest_add_func("vpmu/device/monitor", test_monitor);
    qtest_add_func("vpmu/device/inject", test_inject);
    qtest_add_func("vpmu/device/query-while-recording",
                   test_query_while_recording);
    qtest_add_func("vpmu/device/absent-event", test_absent_event);
    qtest_add_func("vpmu/device/timeline", test_timeline);
    qtest_add_func("vpmu/device/ledger-file", test_ledger_file);
    qtest_add_func("vpmu/device/trace-points", test_trace_points);
    qtest_add_func("vpmu/device/warning-logged-once",
                   test_warning_is_logged_once);
}
