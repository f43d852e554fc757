/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counting, overflow and the interrupt.
 */

#include "machine.h"

/* 7 instructions, 17 cycles, 1 load, 2 stores, 3 branches, 2 conditional. */
static uint64_t count_block(Machine *m, uint64_t code)
{
    const uint64_t block[] = {
        insn_cost(0), insn_cost(2), insn_cost(4), insn_cost(4), insn_cost(8),
        insn_cost(24), insn_cost(24),
    };

    set_counter(m, 0, code | USR, 0);
    run_block(m, block, G_N_ELEMENTS(block));
    return rdpmc(m, 0);
}

static void test_events(Machine *m)
{
    unsigned width = g_str_equal(m->config.profile->name, "icelake") ? 5 : 6;
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {
        { "instructions", 7 }, { "loads", 1 }, { "stores", 2 },
        { "branches", 3 }, { "conditional-branches", 2 },
        { "cycles", 17 }, { "ref-cycles", 17 }, { "slots", width * 17 },
        { "loads-and-stores", 3 },
    };

    m->config.timed_ref_cycles = false;
    for (const VPMUEvent *e = m->config.profile->events; e->quantity; e++) {
        unsigned i = 0;

        if (e->quantity->outcomes) {
            continue;           /* outcomes.c has these */
        }
        while (!g_str_equal(counts[i].name, e->quantity->name)) {
            g_assert_cmpuint(++i, <, G_N_ELEMENTS(counts));
        }
        g_assert_cmpuint(count_block(m, e->code), ==, counts[i].count);
        if (!e->quantity->modelled) {
            g_assert_cmpuint(count_block(m, e->code | INVERT | CMASK), ==,
                             17 - counts[i].count);
        }
    }
}

static void test_modifiers(Machine *m)
{
    static const uint64_t cases[][2] = {
        { BRANCHES | INVERT, 3 },
        { BRANCHES | CMASK, 3 },
        { BRANCHES | EDGE | CMASK, 3 },
        { BRANCHES | EDGE | INVERT | CMASK, 3 },
        { BRANCHES | 2 * CMASK, 0 },
        { BRANCHES | INVERT | 2 * CMASK, 17 },
        { BRANCHES | EDGE | INVERT | 2 * CMASK, 0 },
        { CYCLES | CMASK, 17 },
        { CYCLES | INVERT | CMASK, 0 },
        { CYCLES | EDGE | CMASK, 0 },
        { CYCLES | INVERT | 2 * CMASK, 17 },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpuint(count_block(m, cases[i][0]), ==, cases[i][1]);
    }
    g_assert_cmpuint(warnings(m, VPMU_WARN_UNKNOWN_EVENT), ==, 0);
}

static bool has_metrics(const VPMUProfile *profile)
{
    return profile->topdown_metrics;
}

static void test_topdown(Machine *m)
{
    /* Of 5 * 17 slots, 7 retire and 5 are the load's; of 6 * 17, 7 and 6. */
    uint64_t want = m->config.profile->topdown_metrics == 4
                    ? 0x0fdb0015 : 0x0f8700000fde0012;
    uint64_t slots, value;

    wrmsr(m, FIXED_CTRL, 0x2000);
    wrmsr(m, GLOBAL_CTRL, BIT(48) | BIT(35));
    g_assert_cmphex(rdmsr(m, PERF_METRICS), ==, 0);
    for (unsigned i = 0; i < 1000; i++) {
        count_block(m, INSNS);
    }
    g_assert_cmpint(vpmu_core_rdpmc(&m->core, BIT(29), &value), ==,
                    VPMU_ACCESS_DONE);
    g_assert_cmphex(value, ==, want);

    /* As at a context switch: another task's turn, and then ours again. */
    slots = rdmsr(m, FIXED0 + 3);
    wrmsr(m, FIXED0 + 3, 0);
    wrmsr(m, PERF_METRICS, 0);
    run_nops(m, 100);
    g_assert_cmphex(rdmsr(m, PERF_METRICS) >> 24, ==, 0);
    wrmsr(m, FIXED0 + 3, slots);
    wrmsr(m, PERF_METRICS, want);
    g_assert_cmphex(rdmsr(m, PERF_METRICS), ==, want);
}

/* The hidden count of retiring slots wraps, with fixed counter 3 restarted. */
static void test_topdown_wraps(Machine *m)
{
    wrmsr(m, FIXED_CTRL, 0xa000);
    wrmsr(m, FIXED0 + 3, WRAP(m) - 10);
    wrmsr(m, PERF_METRICS, 0xff);
    wrmsr(m, FIXED0 + 3, 0);
    wrmsr(m, GLOBAL_CTRL, BIT(48) | BIT(35));
    run_nops(m, 20);
    g_assert_cmphex(rdmsr(m, STATUS), ==, 0);
    g_assert_cmpuint(total(m, VPMU_TALLY_OVERFLOWS), ==, 0);
    g_assert_cmpuint(m->pmis, ==, 0);
}

static void test_filters(Machine *m)
{
    set_counter(m, 0, INSNS | USR, 0);
    set_counter(m, 1, INSNS | OS, 0);
    wrmsr(m, FIXED_CTRL, 0x023);
    run_nops(m, 1);
    m->context = 0;
    run_nops(m, 10);
    m->context = VPMU_CONTEXT_SMM;
    run_nops(m, 100);
    wrmsr(m, DEBUGCTL, BIT(14));
    run_nops(m, 1000);
    m->context = 0;
    wrmsr(m, GLOBAL_CTRL, BIT(32));
    run_nops(m, 10000);

    g_assert_cmpuint(rdmsr(m, PMC0), ==, 1);
    g_assert_cmpuint(rdmsr(m, PMC0 + 1), ==, 110);
    g_assert_cmpuint(rdmsr(m, FIXED0), ==, 10111);
    g_assert_cmpuint(rdmsr(m, FIXED0 + 1), ==, 1);
    g_assert_cmpuint(rdmsr(m, FIXED0 + 2), ==, 0);
}

static void test_overflow(Machine *m)
{
    set_counter(m, 0, INSNS | USR, 5);
    set_counter(m, 1, INSNS | USR | INT, 9);
    run_nops(m, 8);
    g_assert_cmphex(rdmsr(m, STATUS), ==, 1);
    g_assert_cmpuint(m->pmis, ==, 0);
    run_nops(m, 8);
    g_assert_cmphex(rdmsr(m, STATUS), ==, 3);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->pmi_ip, ==, 9);
    g_assert_cmpuint(rdmsr(m, PMC0), ==, 11);
    g_assert_cmpuint(total(m, VPMU_TALLY_OVERFLOWS), ==, 2);
}

static void test_skid(Machine *m)
{
    m->config.skid = 100000;
    set_counter(m, 0, INSNS | USR | INT, 5);
    set_counter(m, 1, INSNS | USR | INT, 50);
    run_nops(m, 60);
    /* Neither another ring nor stopped counters hold the interrupt up. */
    m->context = 0;
    wrmsr(m, EVTSEL0, 0);
    wrmsr(m, EVTSEL0 + 1, 0);
    g_assert_true(vpmu_core_needs_work(&m->core));
    run_nops(m, 200000);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->pmi_ip, ==, 100005);
    g_assert_cmpuint(total(m, VPMU_TALLY_PMI_RAISED), ==, 1);
    g_assert_false(vpmu_core_needs_work(&m->core));
}

static void test_halt_ends_skid(Machine *m)
{
    m->config.skid = 100;
    set_counter(m, 0, INSNS | USR | INT, 5);
    run_nops(m, 7);
    vpmu_core_halt(&m->core);
    run_nops(m, 200);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->pmi_ip, ==, 7);
}

static void test_masked(Machine *m)
{
    m->lvtpc_masked = true;
    set_counter(m, 0, INSNS | USR | INT, 1);
    set_counter(m, 1, INSNS | USR | INT, 2);
    run_nops(m, 5);
    vpmu_core_lvtpc_written(&m->core);
    wrmsr(m, STATUS_RESET, 1);
    g_assert_cmpuint(total(m, VPMU_TALLY_PMI_DELIVERED), ==, 0);

    m->lvtpc_masked = false;
    vpmu_core_lvtpc_written(&m->core);
    vpmu_core_lvtpc_written(&m->core);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(total(m, VPMU_TALLY_PMI_DELIVERED), ==, 1);
}

static void test_served_before_it_lands(Machine *m)
{
    m->config.skid = 10;
    set_counter(m, 0, INSNS | USR | INT, 1);
    run_nops(m, 5);
    wrmsr(m, STATUS_RESET, 1);
    run_nops(m, 50);
    g_assert_cmpuint(m->pmis, ==, 0);
    g_assert_cmpuint(total(m, VPMU_TALLY_PMI_RAISED), ==, 1);
}

static void test_freeze_on_pmi(Machine *m)
{
    wrmsr(m, DEBUGCTL, BIT(12) | BIT(11) | 1);
    set_counter(m, 0, INSNS | USR | INT, 3);
    set_counter(m, 1, INSNS | USR, 0);
    run_nops(m, 10);
    g_assert_cmpuint(rdmsr(m, PMC0 + 1), ==, 3);

    if (m->config.profile->perfmon_version >= 4) {
        g_assert_cmphex(rdmsr(m, STATUS), ==, BIT(59) | BIT(58) | 1);
        g_assert_true(rdmsr(m, DEBUGCTL) & 1);
        wrmsr(m, STATUS_RESET, BIT(59));
    } else {
        g_assert_cmphex(rdmsr(m, GLOBAL_CTRL), ==, 0);
        g_assert_false(rdmsr(m, DEBUGCTL) & 1);
        wrmsr(m, GLOBAL_CTRL, 2);
    }
    run_nops(m, 10);
    g_assert_cmpuint(rdmsr(m, PMC0 + 1), ==, 13);
}

void add_counter_tests(void)
{
    add_test("/counters/events", test_events, is_any);
    add_test("/counters/modifiers", test_modifiers, NULL);
    add_test("/counters/topdown", test_topdown, has_metrics);
    add_test("/counters/topdown-wraps", test_topdown_wraps, has_metrics);
    add_test("/counters/filters", test_filters, NULL);
    add_test("/counters/overflow", test_overflow, NULL);
    add_test("/counters/skid", test_skid, NULL);
    add_test("/counters/halt-ends-skid", test_halt_ends_skid, NULL);
    add_test("/counters/masked", test_masked, NULL);
    add_test("/counters/served-before-it-lands", test_served_before_it_lands,
             NULL);
    add_test("/counters/freeze-on-pmi", test_freeze_on_pmi, NULL);
}
