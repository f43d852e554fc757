/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each mistake of a driver gets its warning, and a sound driver none.
 */

#include "machine.h"

#define DRIVER_IP 0x1234

static void expect_only(const Machine *m, VPMUWarning want, uint64_t value)
{
    for (unsigned warning = 0; warning < VPMU_WARNINGS; warning++) {
        g_assert_cmpuint(warnings(m, warning), ==, warning == want);
    }
    if (want < VPMU_WARNINGS) {
        g_assert_cmphex(m->core.ledger.warnings[want].value, ==, value);
        g_assert_cmphex(m->core.ledger.warnings[want].ip, ==, DRIVER_IP);
    }
}

static void test_sound_driver(Machine *m)
{
    set_threshold(m, 2);
    set_precise_counter(m, 0, INSNS | USR, 10);
    set_counter(m, 1, CYCLES | USR | INT, 15);
    run_nops(m, 25);
    wrmsr(m, GLOBAL_CTRL, 0);
    drain(m);
    if (has_adaptive_pebs(m->config.profile)) {
        wrmsr(m, DATA_CFG, 3);
    }
    wrmsr(m, GLOBAL_CTRL, 3);
    run_nops(m, 25);
    g_assert_cmpuint(total(m, VPMU_TALLY_WRITTEN), ==, 5);
    expect_only(m, VPMU_WARNINGS, 0);
}

static void test_unknown_event(Machine *m)
{
    m->ip = DRIVER_IP;
    wrmsr(m, EVTSEL0, 0x77aa | USR);
    set_counter(m, 0, 0x77bb | USR, 0);
    run_nops(m, 10);
    g_assert_cmpuint(rdmsr(m, PMC0), ==, 0);
    expect_only(m, VPMU_WARN_UNKNOWN_EVENT, 0x77bb);
}

static void test_erratum_workaround(Machine *m)
{
    wrmsr(m, EVTSEL0, 0x4300b5);
    g_assert_cmpuint(warnings(m, VPMU_WARN_UNKNOWN_EVENT), ==,
                     FORMAT(m) != 1 || m->config.profile->precise_store);
}

static void test_ds_area_taken_away(Machine *m)
{
    set_precise_counter(m, 0, INSNS | USR, 10);
    m->ip = DRIVER_IP;
    wrmsr(m, DS_AREA, RAM_START + 0x800);
    expect_only(m, VPMU_WARN_PEBS_UNUSABLE_DS, RAM_START + 0x800);
}

static void test_bad_threshold(Machine *m)
{
    unsigned fit = shrink_buffer(m);

    set_threshold(m, fit + 1);
    m->ip = DRIVER_IP;
    set_precise_counter(m, 0, INSNS | USR, 10);
    expect_only(m, VPMU_WARN_PEBS_BAD_THRESHOLD,
                RAM_START + BUFFER_OFFSET + (fit + 1) * record_size(m));
}

static void test_layout_change(Machine *m)
{
    set_precise_counter(m, 0, INSNS | USR | ADAPTIVE, 10);
    run_nops(m, 10);
    m->ip = DRIVER_IP;
    wrmsr(m, DATA_CFG, 0);
    wrmsr(m, DATA_CFG, 2);
    expect_only(m, VPMU_WARN_PEBS_LAYOUT_CHANGE, 2);
}

static bool has_counter_without_pebs(const VPMUProfile *profile)
{
    return has_pebs(profile) &&
           !(profile->pebs_counters & BIT(profile->max_counters - 1));
}

static void test_wrong_counter(Machine *m)
{
    unsigned last = m->config.profile->max_counters - 1;

    m->config.counters = last + 1;
    wrmsr(m, GLOBAL_CTRL, BIT(last));
    m->ip = DRIVER_IP;
    set_precise_counter(m, last, INSNS | USR, 10);
    run_nops(m, 30);
    g_assert_cmpuint(records_held(m), ==, 0);
    g_assert_cmphex(rdmsr(m, STATUS), ==, BIT(last));
    expect_only(m, VPMU_WARN_PEBS_WRONG_COUNTER, last);
}

static void test_wrong_event(Machine *m)
{
    bool capable = m->config.profile->pebs_on_any_event;

    m->ip = DRIVER_IP;
    set_precise_counter(m, 0, CYCLES | USR, 10);
    run_nops(m, 30);
    g_assert_cmpuint(records_held(m), ==, capable ? 3 : 0);
    expect_only(m, capable ? VPMU_WARNINGS : VPMU_WARN_PEBS_WRONG_EVENT,
                CYCLES);
}

static void test_left_masked(Machine *m)
{
    m->lvtpc_masked = true;
    m->ip = DRIVER_IP - 1 - 1000000ull;
    set_counter(m, 1, INSNS | USR | INT, 1);
    run_nops(m, 1000000);
    expect_only(m, VPMU_WARNINGS, 0);
    run_nops(m, 1100000);
    expect_only(m, VPMU_WARN_PMI_LEFT_MASKED, 2);
}

static void test_halt_while_masked(Machine *m)
{
    m->lvtpc_masked = true;
    m->ip = DRIVER_IP - 5;
    set_counter(m, 0, INSNS | USR | INT, 1);
    run_nops(m, 5);
    vpmu_core_halt(&m->core);
    vpmu_core_halt(&m->core);
    expect_only(m, VPMU_WARN_PMI_LEFT_MASKED, 1);
}

static bool is_haswell(const VPMUProfile *profile)
{
    return g_str_equal(profile->name, "haswell");
}

void add_checker_tests(void)
{
    add_test("/checker/sound-driver", test_sound_driver, has_pebs);
    add_test("/checker/unknown-event", test_unknown_event, NULL);
    add_test("/checker/erratum-workaround", test_erratum_workaround, NULL);
    add_test("/checker/ds-area-taken-away", test_ds_area_taken_away,
             has_ds_pebs);
    add_test("/checker/bad-threshold", test_bad_threshold, has_pebs);
    add_test("/checker/layout-change", test_layout_change, has_adaptive_pebs);
    add_test("/checker/wrong-counter", test_wrong_counter,
             has_counter_without_pebs);
    add_test("/checker/wrong-event", test_wrong_event, has_pebs);
    add_test("/checker/left-masked", test_left_masked, is_haswell);
    add_test("/checker/halt-while-masked", test_halt_while_masked, NULL);
}
