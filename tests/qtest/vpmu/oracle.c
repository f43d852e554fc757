/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The equivalence oracle.  Each scenario must give its hand-counted results in
 * every way that TCG can run it, and the same records and ledger in all.
 */

#include "qemu/osdep.h"
#include "harness.h"
#include "qobject/qjson.h"

static const char *const modes[] = {
    "-accel tcg,thread=multi -smp 2",
    "-accel tcg,thread=single",
    "-accel tcg,thread=multi -smp 2 -global vpmu.x-force-step=on",
    "-accel tcg,one-insn-per-tb=on",
    "-accel tcg -icount shift=0",
    "-accel tcg -global vpmu.x-lane-limit=1",
    "-accel tcg -smp 2 -global vpmu.x-lane-limit=7",
};

typedef struct Scenario {
    const char *name;
    unsigned skid;
    struct {
        const char *path;
        uint64_t value;
    } figures[8];
    /* The figure that must equal what the guest measured. */
    const char *measured;
    const char *cpu;            /* NULL for both Haswell and Skylake */
    const char *properties;
} Scenario;

static const Scenario scenarios[] = {
    { "counts", .figures = { { "total.pmi.raised", 0 } } },
    { "kernel-counts", .figures = { { "total.overflows", 0 } } },
    { "registers", .figures = { { "total.overflows", 0 } } },
    /* 139 positions and 8 more cases, of which one cancels its interrupt. */
    { "interrupts", 0, { { "total.pmi.raised", 147 },
                         { "total.pmi.delivered", 146 },
                         { "total.overflows", 149 } } },
    { "interrupts", 1, { { "total.pmi.delivered", 146 } } },
    { "interrupts", 70, { { "total.pmi.delivered", 146 } } },
    { "records", .figures = { { "total.pebs.triggered", 1 + 10 + 4 },
                              { "total.pebs.written", 1 + 6 + 2 },
                              { "total.pebs.lost-buffer-full", 4 },
                              { "total.pebs.merged", 2 },
                              { "total.pebs.collisions", 2 },
                              { "total.pebs.drains", 3 },
                              { "total.pebs.max-drain", 6 } } },
    { "early-unmask", .figures = { { "total.pmi.raised", 1 } } },
    { "operands" },
    { "branch-step" },
    { "hostile-ds", .figures = { { "total.pebs.written", 3 },
                                 { "total.pebs.lost-unmapped", 9 },
                                 { "total.pebs.lost-buffer-full", 1 },
                                 { "warnings.0.count", 9 + 2 } } },
    { "architectural", .cpu = "ClearwaterForest",
      .figures = { { "total.pebs.written", 1 },
                   { "total.pebs.lost-unmapped", 3 } } },
    { "amd", .cpu = "EPYC-Genoa" },
    { "traces", .figures = { { "total.bts.lost-buffer-full", 100 } } },
    { "amd-traces", .cpu = "EPYC-Genoa" },
    { "xsaves", .cpu = "SapphireRapids" },
    { "no-xsaves", .cpu = "SapphireRapids", .properties = "profile-version=2" },
    { "smm", .measured = "total.pebs.lost-suppressed" },
    { "rounds", 0, { { "events.0.pebs.triggered", 36002 / 101 } } },
    { "rounds", 150, { { "events.0.pebs.triggered", 36002 / 101 } } },
    { "rounds", 1, .properties = "pebs-timing=next,seed=5,faults="
      "pmi-delay:insns=333:prob=.3+pmi-spurious:every=50:insns=9+"
      "pebs-collision:prob=.1+pebs-burst:every=40+pebs-late-record:every=3",
      .figures = { { "events.0.pebs.triggered", 36002 / 102 } } },
};

static char *run_in_mode(const Scenario *scenario, const char *cpu,
                         const char *mode)
{
    QTestState *qts = start_machine("-cpu %s,svm=on,cmpccxadd=on,check=off "
                                    "%s -device vpmu,timed-ref-cycles=off,"
                                    "skid=%u,%s",
                                    cpu, mode, scenario->skid,
                                    scenario->properties ?: "");
    g_autofree char *results = NULL;
    g_autoptr(QDict) ledger = NULL;
    g_autoptr(GString) total = NULL;

    g_test_message("%s, %s", cpu, mode);
    qtest_writel(qts, MAILBOX(proceed), UINT32_MAX);
    start_scenario(qts, scenario->name, scenario->skid);
    results = finish_scenario(qts);

    ledger = query_ledger(qts);
    for (unsigned i = 0; scenario->figures[i].path; i++) {
        g_assert_cmpuint(ledger_figure(ledger, scenario->figures[i].path), ==,
                         scenario->figures[i].value);
    }
    if (scenario->measured) {
        g_assert_cmpuint(ledger_figure(ledger, scenario->measured), ==,
                         qtest_readl(qts, MAILBOX(measured)));
    }
    qtest_quit(qts);
    total = qobject_to_json_pretty(qdict_get(ledger, "total"), true);
    return g_strconcat(results, total->str, NULL);
}

static void assert_same_lines(const char *got, const char *want)
{
    g_auto(GStrv) got_lines = g_strsplit(got, "\n", -1);
    g_auto(GStrv) want_lines = g_strsplit(want, "\n", -1);
    unsigned i = 0;

    do {
        g_assert_cmpstr(got_lines[i], ==, want_lines[i]);
    } while (want_lines[i++]);
}

static void compare_modes(const Scenario *scenario, const char *cpu)
{
    g_autofree char *first = run_in_mode(scenario, cpu, modes[0]);

    for (unsigned mode = 1; mode < ARRAY_SIZE(modes); mode++) {
        g_autofree char *next = run_in_mode(scenario, cpu, modes[mode]);

        assert_same_lines(next, first);
    }
}

static void test_scenario(const void *data)
{
    const Scenario *scenario = data;

    compare_modes(scenario, scenario->cpu ?: "Haswell");
    if (!scenario->cpu) {
        compare_modes(scenario, "Skylake-Client");
    }
}

void add_oracle_tests(void)
{
    for (unsigned i = 0; i < ARRAY_SIZE(scenarios); i++) {
        g_autofree char *path = g_strdup_printf(
            "vpmu/oracle/%s/skid-%u", scenarios[i].name, scenarios[i].skid);

        qtest_add_data_func(path, &scenarios[i], test_scenario);
    }
}
