/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What an operator can keep from a guest: events, and interrupts.
 */

#include "machine.h"

#define MS 1000000

static Machine *with_lists(const Machine *m, const char *allow,
                           const char *deny)
{
    VPMUSettings settings = VPMU_DEFAULT_SETTINGS;

    settings.allow_events = (char *)allow;
    settings.deny_events = (char *)deny;
    return new_machine_with(m->config.profile, settings, VPMU_SOURCE_TCG);
}

/* Each quantity has another total here, and so has cycles less each. */
static uint64_t count(Machine *m, uint64_t select)
{
    const uint64_t block[] = {
        insn_cost(2), insn_cost(4), insn_cost(4), insn_cost(8), insn_cost(24),
        insn_cost(24), insn_cost(24), insn_cost(24), insn_cost(24),
        insn_cost(0), insn_cost(0),
    };

    set_counter(m, 0, select | USR, 0);
    run_block(m, block, G_N_ELEMENTS(block));
    return rdpmc(m, 0);
}

/* Whichever code names it, no code and no modifier gives its count away. */
static void test_no_way_round(Machine *open)
{
    static const uint64_t modifiers[] = {
        0, CMASK, EDGE | CMASK, INVERT, INVERT | CMASK, INVERT | 16 * CMASK
    };
    const VPMUEvent *events = open->config.profile->events;
    uint64_t cycles = count(open, INSNS | INVERT | 16 * CMASK);

    for (const VPMUEvent *denied = events; denied->quantity; denied++) {
        g_autofree char *code = g_strdup_printf("R%lX", denied->code);
        Machine *m = with_lists(open, NULL, code);
        bool timed = denied->quantity->in_every_cycle;

        for (const VPMUEvent *e = events; e->quantity; e++) {
            bool same = e->quantity->id == denied->quantity->id;

            for (unsigned i = 0; same && i < G_N_ELEMENTS(modifiers); i++) {
                uint64_t found = count(m, e->code | modifiers[i]);

                /* A bound that is never reached counts plain cycles. */
                if (found && modifiers[i] == (INVERT | 16 * CMASK) &&
                    denied->quantity->id != VPMU_CYCLES) {
                    g_assert_cmpuint(found, ==, cycles);
                } else {
                    g_assert_cmpuint(found, ==, 0);
                }
            }
        }
        g_assert_cmpuint(count(m, timed ? INSNS : INSNS | INVERT | 16 * CMASK),
                         ==, timed ? 11 : cycles);
    }
}

static void test_denied_cycles(Machine *m)
{
    m = with_lists(m, NULL, " CPU-Cycles + 0x7777 ");
    g_assert_cmpuint(count(m, INSNS | INVERT | 16 * CMASK), ==, 0);
    g_assert_cmpuint(count(m, INSNS | INVERT | CMASK), ==, 0);
    g_assert_cmpuint(count(m, INSNS), ==, 11);
    g_assert_cmpuint(warnings(m, VPMU_WARN_DENIED_EVENT), ==, 2);
}

static void test_fixed_counters(Machine *m)
{
    const VPMULedgerWarning *warning;
    g_autofree char *text = NULL;

    m = with_lists(m, "cycles+branches", "r00c4");
    wrmsr(m, FIXED_CTRL, 0x222);
    count(m, BRANCHES);
    g_assert_cmpuint(rdmsr(m, FIXED0), ==, 0);
    g_assert_cmpuint(rdmsr(m, FIXED0 + 1), ==, 30);
    g_assert_cmpuint(rdmsr(m, FIXED0 + 2), ==, 0);
    g_assert_cmphex(cpuid(m, 0xa, 1), ==, 0x7e);

    warning = &m->core.ledger.warnings[VPMU_WARN_DENIED_EVENT];
    text = vpmu_warning_describe(VPMU_WARN_DENIED_EVENT, warning->value, 0);
    g_assert_nonnull(strstr(text, " instructions, ref-cycles, branches ("));
}

static bool has_metrics(const VPMUProfile *profile)
{
    return profile->topdown_metrics;
}

/* The retiring share of the slots is the number of instructions. */
static void test_topdown(Machine *m)
{
    m = with_lists(m, NULL, "instructions");
    wrmsr(m, FIXED_CTRL, 0x2000);
    wrmsr(m, GLOBAL_CTRL, BIT(35) | BIT(48));
    run_nops(m, 100);
    g_assert_cmpuint(rdmsr(m, FIXED0 + 3), >, 0);
    g_assert_cmphex(rdmsr(m, PERF_METRICS) & 0xff, ==, 0);
}

static void overflow(Machine *m)
{
    if (is_intel(m->config.profile)) {
        wrmsr(m, STATUS_RESET, 1);
    }
    set_counter(m, 0, INSNS | USR | INT, 1);
    run_nops(m, 1);
}

static void test_rate(Machine *m)
{
    m->config.max_pmi_rate = 1000;
    overflow(m);
    m->time += MS - 1;
    overflow(m);
    run_nops(m, 30000);
    g_assert_false(vpmu_core_halt(&m->core));
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(rdpmc(m, 0), ==, 30000);

    m->time++;
    run_nops(m, 10000);
    g_assert_cmpuint(m->pmis, ==, 2);

    overflow(m);
    vpmu_core_hold_pmis(&m->core, 5 * MS);
    m->time += 5 * MS - 1;
    g_assert_false(vpmu_core_halt(&m->core));
    m->time++;
    g_assert_true(vpmu_core_halt(&m->core));
    g_assert_cmpuint(m->pmis, ==, 3);
}

static void test_rate_shelves(Machine *m)
{
    uint32_t select = is_intel(m->config.profile) ? EVTSEL0 : AMD_CTL0;

    m->config.max_pmi_rate = 1000;
    overflow(m);
    overflow(m);
    wrmsr(m, select, 0);
    m->time += MS;
    run_nops(m, 30000);
    g_assert_true(vpmu_core_halt(&m->core));
    g_assert_false(vpmu_core_needs_work(&m->core));
    g_assert_cmpuint(m->pmis, ==, 1);

    wrmsr(m, select, INSNS | USR | INT | ENABLE);
    run_nops(m, 10000);
    g_assert_cmpuint(m->pmis, ==, 2);
}

/* Linux ignores the status bit of a counter that now writes records. */
static void test_rate_shelves_for_precise(Machine *m)
{
    m->config.max_pmi_rate = 1000;
    overflow(m);
    overflow(m);
    set_precise_counter(m, 0, INSNS | USR, 1000000);
    m->time += MS;
    run_nops(m, 30000);
    g_assert_cmpuint(m->pmis, ==, 1);
}

/* Its NMI would be latched, and come when its cause has been served. */
static void test_none_in_a_handler(Machine *m)
{
    m->core.in_nmi_handler = true;
    overflow(m);
    run_nops(m, 30000);
    g_assert_cmpuint(m->pmis, ==, 0);
    m->core.in_nmi_handler = false;
    run_nops(m, 10000);
    g_assert_cmpuint(m->pmis, ==, 1);
}

void add_policy_tests(void)
{
    add_test("/policy/no-way-round", test_no_way_round, is_any);
    add_test("/policy/denied-cycles", test_denied_cycles, is_any);
    add_test("/policy/fixed-counters", test_fixed_counters, NULL);
    add_test("/policy/topdown", test_topdown, has_metrics);
    add_test("/policy/rate", test_rate, is_any);
    add_test("/policy/rate-shelves", test_rate_shelves, is_any);
    add_test("/policy/rate-shelves-for-precise", test_rate_shelves_for_precise,
             is_skylake);
    add_test("/policy/none-in-a-handler", test_none_in_a_handler, is_any);
}
