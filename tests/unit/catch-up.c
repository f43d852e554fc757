/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model under a host that looks only now and then, as KVM does.
 */

#include "machine.h"

static bool is_kvm(const VPMUProfile *profile)
{
    return g_str_equal(profile->name, "kvm");
}

static Machine *clocked(const Machine *m)
{
    return new_machine_with(m->config.profile, VPMU_DEFAULT_SETTINGS,
                            VPMU_SOURCE_CLOCK);
}

static bool pass(Machine *m, uint64_t cycles)
{
    const uint64_t events[VPMU_COUNTERS] = { cycles, cycles };

    return vpmu_core_catch_up(&m->core, events, cycles);
}

static void test_overflow(Machine *m)
{
    m = clocked(m);
    m->config.skid = 500;
    set_counter(m, 0, CYCLES | USR | INT, 100);
    g_assert_false(pass(m, 99));
    g_assert_true(pass(m, 1000001));
    g_assert_cmpuint(rdpmc(m, 0), ==, 1000000);
    g_assert_false(pass(m, 499));
    g_assert_cmpuint(m->pmis, ==, 0);
    g_assert_true(pass(m, 1));
    g_assert_cmpuint(m->pmis, ==, 1);
}

static void test_missed_records(Machine *m)
{
    m = clocked(m);
    set_precise_counter(m, 0, INSNS | INVERT | 16 * CMASK | USR, 100);
    set_precise_counter(m, 1, INSNS | INVERT | 16 * CMASK | USR, 1);
    pass(m, BIT(40) * 100 + 30);
    g_assert_cmpuint(records_held(m), ==, 2);
    g_assert_cmphex(record_status(m, 0), ==, 1);
    g_assert_cmphex(record_status(m, 1), ==, 2);
    g_assert_cmpuint(rdpmc(m, 0), ==, WRAP(m) - 70);
    g_assert_cmpuint(total(m, VPMU_TALLY_LOST_SUPPRESSED), ==,
                     BIT(40) * 101 + 30 - 2);
    assert_sum_rule(m);
}

static void test_wrong_ring(Machine *m)
{
    m = clocked(m);
    set_precise_counter(m, 0, INSNS | INVERT | 16 * CMASK | USR, 100);
    m->context = 0;
    pass(m, 100);
    g_assert_cmpuint(records_held(m), ==, 0);
    g_assert_cmpuint(total(m, VPMU_TALLY_LOST_SUPPRESSED), ==, 1);
}

static void test_unmeasured(Machine *m)
{
    m = clocked(m);
    g_assert_cmphex(cpuid(m, 0xa, 1), ==, 0x7a);
    g_assert_false(vpmu_claims_msr(&m->config, DEBUGCTL));
    set_counter(m, 0, INSNS | USR, 0);
    set_counter(m, 1, CYCLES | INVERT | 2 * CMASK | USR, 0);
    pass(m, 100);
    g_assert_cmpuint(rdpmc(m, 0) + rdpmc(m, 1), ==, 0);
    g_assert_cmpuint(warnings(m, VPMU_WARN_UNMEASURED_EVENT), ==, 1);
    g_assert_cmpuint(warnings(m, VPMU_WARN_UNKNOWN_EVENT), ==, 1);
}

void add_catch_up_tests(void)
{
    add_test("/catch-up/overflow", test_overflow, is_kvm);
    add_test("/catch-up/missed-records", test_missed_records, is_kvm);
    add_test("/catch-up/wrong-ring", test_wrong_ring, is_kvm);
    add_test("/catch-up/unmeasured", test_unmeasured, is_kvm);
}
