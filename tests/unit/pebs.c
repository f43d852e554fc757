/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When PEBS records, drains, and each way to lose a record.
 */

#include "machine.h"

static void test_single_record(Machine *m)
{
    set_counter(m, 0, INSNS | USR, 10);
    enable_pebs(m, 0, 0);
    set_threshold(m, 1);
    run_nops(m, 100);
    g_assert_cmpuint(records_held(m), ==, 1);
    g_assert_cmpuint(m->pmi_ip, ==, 10);
    g_assert_cmpuint(rdmsr(m, PMC0), ==, 90);
    g_assert_cmphex(rdmsr(m, STATUS), ==, threshold_status(m));
}

static void test_drains(Machine *m)
{
    set_precise_counter(m, 0, INSNS | USR, 10);
    set_threshold(m, 30);
    run_nops(m, 305);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->pmi_ip, ==, 300);

    /* One drain is seen at the next record, one at a write, one on request. */
    for (unsigned drains = 1; drains <= 3; drains++) {
        drain(m);
        if (drains == 2) {
            wrmsr(m, STATUS_RESET, threshold_status(m));
        } else if (drains == 3) {
            vpmu_core_look_for_drain(&m->core);
        }
        g_assert_cmpuint(m->core.ledger.drains, ==, drains == 1 ? 0 : drains);
        run_nops(m, 20);
    }
    g_assert_cmpuint(m->core.ledger.drains, ==, 3);
    g_assert_cmpuint(m->core.ledger.max_drain, ==, 30);
}

/* The handler has unmasked LVTPC on entry, and has yet to read the status. */
static void test_record_in_handler(Machine *m)
{
    set_precise_counter(m, 0, INSNS | USR, 10);
    set_threshold(m, 1);
    run_nops(m, 10);
    m->are_nmis_blocked = true;
    run_nops(m, 20);
    g_assert_cmpuint(records_held(m), ==, 3);
    g_assert_cmpuint(m->pmis, ==, 1);

    /* A record after the acknowledgement is a new cause. */
    wrmsr(m, STATUS_RESET, threshold_status(m));
    drain(m);
    run_nops(m, 10);
    g_assert_cmpuint(m->pmis, ==, 2);

    /* So is one after a handler that ignored the status. */
    m->are_nmis_blocked = false;
    run_nops(m, 10);
    g_assert_cmpuint(m->pmis, ==, 3);
}

static void test_collisions(Machine *m)
{
    const VPMULedgerRow *rows = m->core.ledger.rows;

    set_precise_counter(m, 0, INSNS | USR, 7);
    set_precise_counter(m, 1, INSNS | USR | OS, 11);
    run_nops(m, 7 * 11 * 3);
    g_assert_cmpuint(total(m, VPMU_TALLY_TRIGGERED), ==, 33 + 21);
    g_assert_cmpuint(records_held(m), ==, 33 + 21 - 3);
    g_assert_cmphex(record_status(m, records_held(m) - 1), ==, 3);
    g_assert_cmpuint(rows[0].tallies[VPMU_TALLY_COLLISIONS], ==, 3);
    g_assert_cmpuint(rows[1].tallies[VPMU_TALLY_MERGED], ==, 3);
}

static void test_full_buffer(Machine *m)
{
    unsigned fit = shrink_buffer(m);

    m->config.skid = 85;
    set_threshold(m, fit - 3);
    set_precise_counter(m, 0, INSNS | USR, 10);
    run_nops(m, 10 * (fit - 3) + 85);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(records_held(m), ==, fit);
    g_assert_cmpuint(total(m, VPMU_TALLY_LOST_BUFFER_FULL), ==, 8 - 3);
    g_assert_cmphex(record_field(m, fit, 0), ==, 0);
    if (FORMAT(m) == ARCHITECTURAL) {
        g_assert_true(rdmsr(m, PEBS_INDEX) & BIT(31));
    }
}

static void test_no_buffer(Machine *m)
{
    wrmsr(m, FORMAT(m) == ARCHITECTURAL ? PEBS_BASE : DS_AREA, 0);
    set_precise_counter(m, 0, INSNS | USR, 10);
    g_assert_cmpuint(warnings(m, VPMU_WARN_PEBS_UNUSABLE_DS), ==, 1);
    run_nops(m, 35);
    g_assert_cmpuint(total(m, VPMU_TALLY_LOST_UNMAPPED), ==, 3);
    g_assert_cmpuint(warnings(m, VPMU_WARN_PEBS_UNUSABLE_DS), ==, 4);
}

static void test_smm(Machine *m)
{
    set_precise_counter(m, 0, INSNS | OS, 10);
    m->context = VPMU_CONTEXT_SMM;
    run_nops(m, 25);
    m->context = 0;
    run_nops(m, 5);
    g_assert_cmpuint(total(m, VPMU_TALLY_LOST_SUPPRESSED), ==, 2);
    g_assert_cmpuint(records_held(m), ==, 1);
}

/* A branch takes four cycles, so it can end several periods at once. */
static void test_cycles_carry_over(Machine *m)
{
    const uint64_t branch = insn_cost(BIT(VPMU_LANE_BRANCHES));

    for (unsigned period = 1; period < 12; period++) {
        drain(m);
        set_precise_counter(m, 0, INSNS | INVERT | 16 * CMASK | USR, period);
        for (unsigned i = 0; i < 25; i++) {
            run_block(m, &branch, 1);
        }
        g_assert_cmpuint(records_held(m), ==, 100 / period);
        g_assert_cmpuint(rdmsr(m, PMC0), ==, WRAP(m) - period + 100 % period);
    }
}

static bool has_pebs_on_fixed(const VPMUProfile *profile)
{
    return profile->pebs_counters & BIT(33);
}

static void test_fixed_counter(Machine *m)
{
    wrmsr(m, FIXED0 + 1, WRAP(m) - 5);
    wrmsr(m, FIXED_CTRL, 0x20);
    enable_pebs(m, 33, 10);
    run_nops(m, 37);
    g_assert_cmpuint(records_held(m), ==, 4);
    g_assert_cmphex(record_status(m, 3), ==, BIT(33));
    g_assert_cmpuint(rdmsr(m, FIXED0 + 1), ==, WRAP(m) - 8);
}

static void test_next_event_timing(Machine *m)
{
    unsigned span = m->config.profile->never_arming & 1 ? 10 : 11;

    m->config.pebs_arms_first = true;
    set_precise_counter(m, 0, INSNS | USR, 10);
    set_threshold(m, 3);
    run_nops(m, 3 * span + 9);
    g_assert_cmpuint(records_held(m), ==, 3);
    g_assert_cmpuint(m->pmi_ip, ==, 3 * span);
}

static bool names_armed_counters(const VPMUProfile *profile)
{
    return has_two_pebs_counters(profile) && profile->pebs_format < 3;
}

/* Counter 0 fires while counter 1 is armed: the record names both. */
static void test_collision_while_armed(Machine *m)
{
    const uint64_t branch = insn_cost(BIT(VPMU_LANE_BRANCHES));

    m->config.pebs_arms_first = true;
    set_precise_counter(m, 0, INSNS | USR, 4);
    set_precise_counter(m, 1, BRANCHES | USR, 1);
    run_block(m, &branch, 1);
    run_nops(m, 4);
    /* Linux turns PEBS off and on all the time; the record stays owed. */
    wrmsr(m, PEBS_ENABLE, 0);
    wrmsr(m, PEBS_ENABLE, 3);
    run_block(m, &branch, 1);
    g_assert_cmphex(record_status(m, 0), ==, 3);
    g_assert_cmphex(record_status(m, 1), ==, 2);
    g_assert_cmpuint(total(m, VPMU_TALLY_COLLISIONS), ==, 1);
    g_assert_cmpuint(total(m, VPMU_TALLY_MERGED), ==, 0);
}

void add_pebs_tests(void)
{
    add_test("/pebs/single-record", test_single_record, has_pebs);
    add_test("/pebs/drains", test_drains, has_pebs);
    add_test("/pebs/record-in-handler", test_record_in_handler, has_pebs);
    add_test("/pebs/collisions", test_collisions, has_two_pebs_counters);
    add_test("/pebs/full-buffer", test_full_buffer, has_pebs);
    add_test("/pebs/no-buffer", test_no_buffer, has_pebs);
    add_test("/pebs/smm", test_smm, has_pebs);
    add_test("/pebs/cycles-carry-over", test_cycles_carry_over, has_pebs);
    add_test("/pebs/fixed-counter", test_fixed_counter, has_pebs_on_fixed);
    add_test("/pebs/next-event-timing", test_next_event_timing, has_pebs);
    add_test("/pebs/collision-while-armed", test_collision_while_armed,
             names_armed_counters);
}
