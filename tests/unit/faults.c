/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What each fault does, and when the triggers let it.
 */

#include "machine.h"

static uint64_t fired(const Machine *m, unsigned slot)
{
    return m->core.ledger.faults_fired[slot];
}

/* Which of 64 records the fault drops, the first as bit 0. */
static uint64_t dropped_by(Machine *m, const char *spec, uint64_t seed)
{
    uint64_t dropped = 0;

    arm_faults(m, spec, seed);
    set_precise_counter(m, 0, INSNS | USR, 20);
    for (unsigned i = 0; i < 64; i++) {
        drain(m);
        run_nops(m, 20);
        dropped |= records_held(m) ? 0 : BIT(i);
    }
    g_assert_cmpuint(fired(m, 0), ==, __builtin_popcountll(dropped));
    return dropped;
}

static void test_triggers(Machine *m)
{
    static const struct {
        const char *spec;
        uint64_t dropped;
    } cases[] = {
        { "pebs-drop", UINT64_MAX },
        { "pebs-drop:nth=5", 0x10 },
        { "pebs-drop:every=4", 0x8888888888888888 },
        { "pebs-drop:nth=9:every=8", 0x0101010101010100 },
        { "pebs-drop:counter=0:nth=1", 1 },
        { "pebs-drop:counter=1", 0 },
        { "pebs-drop:period-below=21", UINT64_MAX },
        { "pebs-drop:period-below=20", 0 },
        { "pebs-drop:prob=0", 0 },
        { "pebs-drop:prob=1", UINT64_MAX },
    };
    uint64_t lost = 0;

    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmphex(dropped_by(m, cases[i].spec, 0), ==, cases[i].dropped);
        lost += __builtin_popcountll(cases[i].dropped);
    }
    g_assert_cmpuint(total(m, VPMU_TALLY_LOST_INJECTED), ==, lost);
}

static void test_seed(Machine *m)
{
    const char *spec = "pebs-drop:prob=0.25";
    unsigned dropped = 0;

    g_assert_cmphex(dropped_by(m, spec, 1), ==, dropped_by(m, spec, 1));
    g_assert_cmphex(dropped_by(m, spec, 1), !=, dropped_by(m, spec, 2));
    for (unsigned seed = 0; seed < 64; seed++) {
        dropped += __builtin_popcountll(dropped_by(m, spec, seed));
    }
    /* A quarter of 4096, within three standard deviations. */
    g_assert_cmpfloat_with_epsilon(dropped, 1024, 84);
}

static void test_pmi_delay(Machine *m)
{
    arm_faults(m, "pmi-delay:insns=100:counter=0", 0);
    m->config.skid = 3;
    set_counter(m, 0, INSNS | USR | INT, 10);
    set_counter(m, 1, INSNS | USR | INT, 20);
    run_nops(m, 50);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->pmi_ip, ==, 23);
    wrmsr(m, STATUS_RESET, 3);
    run_nops(m, 100);
    g_assert_cmpuint(m->pmis, ==, 2);
    g_assert_cmpuint(m->pmi_ip, ==, 113);
}

/* Records past the threshold must not bring the interrupt forward. */
static void test_pmi_delay_of_buffer(Machine *m)
{
    arm_faults(m, "pmi-delay:insns=55:nth=1", 0);
    set_threshold(m, 2);
    set_precise_counter(m, 0, INSNS | USR, 10);
    run_nops(m, 79);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->pmi_ip, ==, 75);
}

static void test_pmi_drop(Machine *m)
{
    arm_faults(m, "pmi-drop", 0);
    set_counter(m, 0, INSNS | USR | INT, 10);
    run_nops(m, 50);
    g_assert_cmphex(rdmsr(m, STATUS), ==, 1);
    g_assert_cmpuint(m->pmis, ==, 0);
    g_assert_cmpuint(total(m, VPMU_TALLY_PMI_RAISED), ==, 1);
}

static void test_pmi_spurious(Machine *m)
{
    arm_faults(m, "pmi-spurious:insns=7", 0);
    set_counter(m, 0, INSNS | USR, 20);
    run_nops(m, 10);
    g_assert_cmpuint(m->pmi_ip, ==, 7);
    g_assert_cmphex(rdmsr(m, STATUS), ==, 0);
    run_nops(m, 50);
    g_assert_cmpuint(m->pmi_ip, ==, 27);
    g_assert_cmpuint(fired(m, 0), ==, 2);
}

static void test_pmi_extra_status(Machine *m)
{
    arm_faults(m, "pmi-extra-status:mask=0x2000000000000", 0);
    g_assert_true(write_faults(m, STATUS_RESET, BIT(49)));
    set_counter(m, 0, INSNS | USR | INT, 10);
    run_nops(m, 10);
    g_assert_cmphex(rdmsr(m, STATUS), ==, BIT(49) | 1);
    wrmsr(m, STATUS_RESET, BIT(49) | 1);
    g_assert_cmphex(rdmsr(m, STATUS), ==, 0);
}

static void test_pebs_collision(Machine *m)
{
    arm_faults(m, "pebs-collision", 0);
    set_precise_counter(m, 1, INSNS | USR, 10);
    run_nops(m, 10);
    g_assert_cmpuint(fired(m, 0), ==, 0);
    set_precise_counter(m, 0, INSNS | USR, 1000);
    run_nops(m, 10);
    g_assert_cmphex(record_status(m, 1), ==, 3);
    g_assert_cmpuint(total(m, VPMU_TALLY_COLLISIONS), ==, 1);
    g_assert_cmpuint(total(m, VPMU_TALLY_INJECTED), ==, 1);
    g_assert_cmpuint(rdmsr(m, PMC0), ==, WRAP(m) - 990);
}

static bool has_status_field(const VPMUProfile *profile)
{
    return has_pebs(profile) && profile->pebs_format > 0;
}

static void test_record_status(Machine *m)
{
    arm_faults(m, "pebs-zero-status:nth=1+pebs-extra-status:nth=2:mask=0x101+"
               "pebs-extra-status:nth=2", 0);
    set_precise_counter(m, 0, INSNS | USR, 10);
    run_nops(m, 40);
    g_assert_cmphex(record_status(m, 0), ==, 0);
    g_assert_cmphex(record_status(m, 1), ==, 0x101);
    /* The second fault was not asked when the first took the chance. */
    g_assert_cmphex(record_status(m, 2), ==, rdmsr(m, GLOBAL_CTRL));
    g_assert_cmphex(record_status(m, 3), ==, 1);
    g_assert_cmpuint(total(m, VPMU_TALLY_COLLISIONS), ==, 0);
}

static void test_pebs_burst(Machine *m)
{
    unsigned fit = shrink_buffer(m);

    arm_faults(m, "pebs-burst:count=200", 0);
    set_threshold(m, 1);
    set_precise_counter(m, 0, INSNS | USR, 10);
    run_nops(m, 10);
    g_assert_cmpuint(records_held(m), ==, fit);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(total(m, VPMU_TALLY_INJECTED), ==, 199);
    g_assert_cmpuint(total(m, VPMU_TALLY_LOST_BUFFER_FULL), ==, 200 - fit);
}

static void test_pebs_stale_config(Machine *m)
{
    arm_faults(m, "pebs-stale-config", 0);
    wrmsr(m, DATA_CFG, 1);
    set_counter(m, 2, INSNS | USR | ADAPTIVE, 1000);
    wrmsr(m, DATA_CFG, 1);
    g_assert_cmpuint(bytes_held(m), ==, 0);
    wrmsr(m, DATA_CFG, 3);
    g_assert_cmpuint(bytes_held(m), ==, 64);
    g_assert_cmphex(record_status(m, 0), ==, 4);
    g_assert_cmpuint(warnings(m, VPMU_WARN_PEBS_LAYOUT_CHANGE), ==, 0);
}

static void test_pebs_late_record(Machine *m)
{
    arm_faults(m, "pebs-late-record", 0);
    set_precise_counter(m, 0, INSNS | USR, 1000);
    set_counter(m, 1, INSNS | USR, 1000);
    wrmsr(m, GLOBAL_CTRL, 1);
    g_assert_cmpuint(records_held(m), ==, 0);
    wrmsr(m, GLOBAL_CTRL, 0);
    g_assert_cmpuint(records_held(m), ==, 1);
    wrmsr(m, GLOBAL_CTRL, 1);
    wrmsr(m, EVTSEL0, 0);
    g_assert_cmpuint(records_held(m), ==, 2);
    g_assert_cmpuint(total(m, VPMU_TALLY_INJECTED), ==, 2);
}

static void test_reoverflow(Machine *m)
{
    unsigned rounds = 0;

    arm_faults(m, "reoverflow:count=5:period-below=32", 0);
    set_counter(m, 0, INSNS | USR | INT, 31);
    run_nops(m, 31);
    while (rdmsr(m, STATUS)) {
        wrmsr(m, STATUS_RESET, 1);
        wrmsr(m, PMC0, -32);
        rounds++;
    }
    g_assert_cmpuint(rounds, ==, 6);
    g_assert_cmpuint(total(m, VPMU_TALLY_OVERFLOWS), ==, 6);
    run_nops(m, 32);
    g_assert_cmpuint(fired(m, 0), ==, 1);
}

static void test_bios_owns_counter(Machine *m)
{
    const char *spec = "bios-owns-counter:counter=1";

    arm_faults(m, "bios-owns-counter:counter=fixed1+bios-owns-counter:count=99",
               0);
    vpmu_core_reset(&m->core);
    g_assert_cmphex(rdmsr(m, FIXED_CTRL), ==, 0x30);
    g_assert_cmphex(rdmsr(m, EVTSEL0 + m->config.counters - 1), ==, 0x43003c);

    arm_faults(m, spec, 0);
    vpmu_core_reset(&m->core);
    run_nops(m, 5);
    g_assert_cmphex(rdmsr(m, EVTSEL0), ==, 0);
    g_assert_cmpuint(rdmsr(m, PMC0 + 1), ==, 5);

    arm_faults(m, "pmi-drop+bios-owns-counter:counter=1", 0);
    m->core.ledger.faults_fired[0] = 9;
    vpmu_core_clear_ledger(&m->core);
    g_assert_cmpuint(fired(m, 0), ==, 0);
    g_assert_cmpuint(fired(m, 1), ==, 1);
}

void add_fault_tests(void)
{
    add_test("/faults/triggers", test_triggers, has_pebs);
    add_test("/faults/seed", test_seed, has_adaptive_pebs);
    add_test("/faults/pmi-delay", test_pmi_delay, NULL);
    add_test("/faults/pmi-delay-of-buffer", test_pmi_delay_of_buffer, has_pebs);
    add_test("/faults/pmi-drop", test_pmi_drop, NULL);
    add_test("/faults/pmi-spurious", test_pmi_spurious, NULL);
    add_test("/faults/pmi-extra-status", test_pmi_extra_status, NULL);
    add_test("/faults/pebs-collision", test_pebs_collision,
             has_two_pebs_counters);
    add_test("/faults/record-status", test_record_status, has_status_field);
    add_test("/faults/pebs-burst", test_pebs_burst, has_pebs);
    add_test("/faults/pebs-stale-config", test_pebs_stale_config,
             has_adaptive_pebs);
    add_test("/faults/pebs-late-record", test_pebs_late_record, has_pebs);
    add_test("/faults/reoverflow", test_reoverflow, NULL);
    add_test("/faults/bios-owns-counter", test_bios_owns_counter, NULL);
}
