/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reset, loading a saved state, and adding up ledgers.
 */

#include "machine.h"

static void sample_with_pmi_in_flight(Machine *m)
{
    m->config.skid = 100;
    set_counter(m, 0, INSNS | USR | INT, 10);
    run_nops(m, 30);
    vpmu_budget_settle(&m->budget);
}

static void test_reset(Machine *m)
{
    sample_with_pmi_in_flight(m);
    run_nops(m, 5);
    vpmu_core_reset(&m->core);
    run_nops(m, 200);
    g_assert_cmpuint(rdmsr(m, PMC0), ==, 0);
    g_assert_cmphex(rdmsr(m, EVTSEL0), ==, 0);
    g_assert_cmphex(rdmsr(m, GLOBAL_CTRL), ==, BIT(m->config.counters) - 1);
    g_assert_cmpuint(m->pmis, ==, 0);
    g_assert_cmpuint(total(m, VPMU_TALLY_OVERFLOWS), ==, 1);
}

static void test_load(Machine *source)
{
    Machine *m = new_machine(source->config.profile);

    sample_with_pmi_in_flight(source);
    set_counter(m, 0, INSNS | USR, 0);
    run_nops(m, 3);
    g_assert_null(vpmu_core_load(&m->core, &source->core.state,
                                 &source->core.ledger));
    run_nops(m, 200);
    g_assert_cmpuint(rdmsr(m, PMC0), ==, 220);
    g_assert_cmpuint(m->pmi_ip, ==, 3 + 80);
    g_assert_cmpuint(total(m, VPMU_TALLY_PMI_DELIVERED), ==, 1);
}

#define ASSERT_REFUSED(damage) do {                                         \
    VPMUCoreState state = m->core.state;                                    \
    g_autofree VPMULedger *ledger =                                         \
        g_memdup2(&m->core.ledger, sizeof(VPMULedger));                     \
                                                                            \
    damage;                                                                 \
    g_assert_nonnull(vpmu_core_load(&m->core, &state, ledger));             \
} while (0)

static void test_corrupt_load(Machine *m)
{
    sample_with_pmi_in_flight(m);
    ASSERT_REFUSED(state.counts[1] = WRAP(m));
    ASSERT_REFUSED(state.reloads[33] = WRAP(m));
    ASSERT_REFUSED(state.selects[1] = BIT(63));
    ASSERT_REFUSED(state.regs[VPMU_REG_GLOBAL_CTRL] = BIT(20));
    ASSERT_REFUSED(state.regs[VPMU_REG_PEBS_ENABLE] = BIT(20));
    ASSERT_REFUSED(state.pmis[0].state = 99);
    ASSERT_REFUSED(state.pmis[0].ledger_row = 1);
    ASSERT_REFUSED(state.pmis[1].insns_left = 1);
    ASSERT_REFUSED(state.pebs_configs[0] = BIT(42));
    ASSERT_REFUSED(state.regs[VPMU_REG_PEBS_DATA_CFG] = 0xff000008);
    ASSERT_REFUSED(ledger->row_count = VPMU_LEDGER_ROWS + 1);
    ASSERT_REFUSED(ledger->rows[0].code = 0x7777);
    ASSERT_REFUSED(ledger->rows[0].rings = 4);
    ASSERT_REFUSED(ledger->rows[ledger->row_count++] = ledger->rows[0]);

    run_nops(m, 200);
    g_assert_cmpuint(m->pmi_ip, ==, 110);
}

static void test_ledger_sum(Machine *m)
{
    Machine *other = new_machine(m->config.profile);
    VPMULedger *sum = &m->core.ledger;

    set_counter(m, 0, INSNS | USR, 1);
    set_counter(other, 0, CYCLES | USR, 1);
    set_counter(other, 1, INSNS | USR, 2);
    run_nops(m, 5);
    run_nops(other, 5);
    sum->max_drain = 3;
    other->core.ledger.max_drain = 2;
    sum->warnings[0] = (VPMULedgerWarning) { .count = 2, .tsc = 9, .ip = 1 };
    other->core.ledger.warnings[0] =
        (VPMULedgerWarning) { .count = 5, .tsc = 8, .ip = 2 };

    vpmu_ledger_add(sum, &other->core.ledger);
    g_assert_cmpuint(sum->row_count, ==, 2);
    g_assert_cmpuint(sum->rows[0].tallies[VPMU_TALLY_OVERFLOWS], ==, 2);
    g_assert_cmpuint(sum->max_drain, ==, 3);
    g_assert_cmpuint(sum->warnings[0].count, ==, 7);
    g_assert_cmpuint(sum->warnings[0].ip, ==, 2);

    vpmu_ledger_clear(sum);
    g_assert_cmpuint(total(m, VPMU_TALLY_OVERFLOWS), ==, 0);
    g_assert_cmpuint(sum->warnings[0].count, ==, 0);
}

/* This also shows that the fuzzers' guest gets as far as records. */
static void test_random_guest(Machine *m)
{
    static uint8_t bytes[1500000];
    g_autoptr(GRand) rand = g_rand_new_with_seed(7);
    Script script = { bytes, bytes + sizeof(bytes) };

    for (size_t i = 1; i < sizeof(bytes); i++) {
        bytes[i] = g_rand_int(rand);
    }
    m = hostile_machine(m->config.profile, &script);
    hostile_run(m, &script);
    assert_sum_rule(m);
    g_assert_cmpuint(total(m, VPMU_TALLY_PMI_DELIVERED), >, 0);
    g_assert_cmpint(total(m, VPMU_TALLY_WRITTEN) > 0, ==, m->config.pebs);
}

void add_state_tests(void)
{
    add_test("/state/random-guest", test_random_guest, is_any);
    add_test("/state/reset", test_reset, NULL);
    add_test("/state/load", test_load, NULL);
    add_test("/state/corrupt-load", test_corrupt_load, NULL);
    add_test("/state/ledger-sum", test_ledger_sum, NULL);
}
