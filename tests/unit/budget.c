/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The packed budget must be indistinguishable from counting one by one.
 */

#include "machine.h"

#define PICK(rand, array) \
    (array)[g_rand_int_range(rand, 0, G_N_ELEMENTS(array))]

static void program_at_random(Machine *m, guint32 seed)
{
    static const uint64_t events[] = {
        INSNS, CYCLES, BRANCHES, BRANCHES | INVERT | CMASK
    };
    static const uint64_t rings[] = { USR, OS, USR | OS };
    static const uint64_t periods[] = { 1, 2, 7, 100, 3000, 50000, 700000 };
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);

    m->config.skid = PICK(rand, periods) - 1;
    m->config.pebs_arms_first = seed % 2;
    drain(m);
    set_threshold(m, 5);
    set_precise_counter(m, 0, PICK(rand, events) | PICK(rand, rings),
                        PICK(rand, periods));
    set_counter(m, 1, PICK(rand, events) | PICK(rand, rings) | INT,
                PICK(rand, periods));
    wrmsr(m, FIXED0 + 1, WRAP(m) - PICK(rand, periods));
    wrmsr(m, FIXED_CTRL, 0x0b2);
}

static void run_random_block(GRand *rand, Machine *packed, Machine *plain)
{
    static const unsigned kinds[] = { 0, 0, 0, 2, 2, 4, 6, 8, 10, 24, 24 };
    static const unsigned contexts[] = { 0, 0, 1, 1, 1, 2, 5 };
    unsigned count = g_rand_int_range(rand, 1, VPMU_MAX_BLOCK_INSNS + 1);
    uint64_t costs[VPMU_MAX_BLOCK_INSNS];

    if (g_rand_int_range(rand, 0, 40) == 0) {
        packed->context = plain->context = PICK(rand, contexts);
    }
    for (unsigned i = 0; i < count; i++) {
        VPMUInsn insn = { .ip = plain->ip++, .context = plain->context };

        costs[i] = insn_cost(PICK(rand, kinds));
        for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
            insn.work[lane] = vpmu_lane_get(costs[i], lane);
        }
        vpmu_core_retire(&plain->core, &insn);
    }
    run_block(packed, costs, count);
}

static void test_equivalence(Machine *packed)
{
    Machine *plain = new_machine(packed->config.profile);
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);

    for (guint32 round = 0; round < 24; round++) {
        program_at_random(packed, round);
        program_at_random(plain, round);
        for (unsigned i = 0; i < 1500; i++) {
            run_random_block(rand, packed, plain);
            g_assert_cmpuint(packed->pmi_ip, ==, plain->pmi_ip);
        }
        vpmu_budget_settle(&packed->budget);
        g_assert_cmpmem(packed->core.state.counts,
                        sizeof(packed->core.state.counts),
                        plain->core.state.counts,
                        sizeof(plain->core.state.counts));
        g_assert_cmpmem(packed->ram, RAM_SIZE, plain->ram, RAM_SIZE);
    }
    g_assert_cmpuint(packed->pmis, ==, plain->pmis);
    g_assert_cmpuint(packed->pmis, >, 100);
}

static void test_refund(Machine *m)
{
    uint64_t cost = VPMU_MAX_BLOCK_INSNS * insn_cost(0x1f);

    set_counter(m, 0, BRANCHES | USR, 0);
    g_assert_true(vpmu_budget_refill(&m->budget, m->context, cost));
    m->words[m->context] += cost - insn_cost(0x1f);
    g_assert_cmpuint(rdmsr(m, PMC0), ==, 1);
}

/* Speed rests on refills being rare, even when rings and lanes must share. */
static void test_refills_are_rare(Machine *m)
{
    const uint64_t block[] = {
        insn_cost(0), insn_cost(2), insn_cost(0), insn_cost(4), insn_cost(24)
    };

    set_precise_counter(m, 0, INSNS | INVERT | 16 * CMASK | USR | OS, 100003);
    for (unsigned i = 0; i < 1000000; i++) {
        m->context = i % 100 < 70;
        run_block(m, block, G_N_ELEMENTS(block));
    }
    g_assert_cmpuint(total(m, VPMU_TALLY_WRITTEN), ==, 9000000 / 100003);
    g_assert_cmpuint(m->refills, <, 1000000 / 500);
}

void add_budget_tests(void)
{
    add_test("/budget/equivalence", test_equivalence, has_pebs);
    add_test("/budget/refund", test_refund, NULL);
    add_test("/budget/refills-are-rare", test_refills_are_rare, has_pebs);
}
