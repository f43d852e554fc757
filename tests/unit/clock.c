/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What follows the TSC, and the TSC that an interrupt handler reads.
 */

#include "hw/vpmu/handler-clock.h"
#include "machine.h"

enum { MPERF = 0xe7, APERF = 0xe8, REF_CYCLES = 0x013c };

static void run_for_ticks(Machine *m, unsigned insns, uint64_t ticks)
{
    vpmu_core_start_clock(&m->core);
    run_nops(m, insns);
    m->tsc += ticks;
}

static void halt_for_ticks(Machine *m, uint64_t ticks)
{
    vpmu_core_stop_clock(&m->core);
    m->tsc += ticks;
}

static void test_frequency_counters(Machine *m)
{
    g_assert_cmphex(cpuid(m, 6, 2), ==, 1);
    run_for_ticks(m, 1, 1000);
    halt_for_ticks(m, 50000);
    run_for_ticks(m, 1, 200);
    g_assert_cmpuint(rdmsr(m, MPERF), ==, 1200);
    wrmsr(m, APERF, 7);
    run_for_ticks(m, 1, 30);
    g_assert_cmpuint(rdmsr(m, MPERF), ==, 1230);
    g_assert_cmpuint(rdmsr(m, APERF), ==, 37);
}

static void test_reference_cycles(Machine *m)
{
    run_for_ticks(m, 1, 50000);
    set_counter(m, 0, REF_CYCLES | USR, 0);
    run_for_ticks(m, 10, 1000);
    halt_for_ticks(m, 50000);
    run_for_ticks(m, 10, 200);
    wrmsr(m, GLOBAL_CTRL, 0);
    run_for_ticks(m, 10, 50000);
    wrmsr(m, GLOBAL_CTRL, 1);
    run_for_ticks(m, 0, 30);
    g_assert_cmpuint(rdpmc(m, 0), ==, 1230);
}

static void test_ring_shares(Machine *m)
{
    set_counter(m, 0, REF_CYCLES | USR, 0);
    set_counter(m, 1, REF_CYCLES | OS, 0);
    /* The budget learns of both contexts. */
    run_for_ticks(m, 30, 0);
    m->context = 0;
    run_for_ticks(m, 10, 0);
    g_assert_cmpuint(rdpmc(m, 0), ==, 0);

    run_for_ticks(m, 10, 0);
    m->context = VPMU_CONTEXT_USER;
    run_for_ticks(m, 30, 4000);
    g_assert_cmpuint(rdpmc(m, 0), ==, 3000);
    g_assert_cmpuint(rdpmc(m, 1), ==, 1000);
}

/* No access to a register reveals the overflow: the budget has to. */
static void test_overflow(Machine *m)
{
    set_counter(m, 0, REF_CYCLES | USR | INT, 1000000);
    run_for_ticks(m, 1, 999999);
    run_for_ticks(m, 20000, 501);
    g_assert_cmpuint(m->pmis, ==, 0);
    run_nops(m, 258);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(rdpmc(m, 0), ==, 500);
}

static void test_overflow_waits_for_ring(Machine *m)
{
    set_counter(m, 0, REF_CYCLES | USR | INT, 100);
    run_for_ticks(m, 1, 150);
    g_assert_cmpuint(rdpmc(m, 0), ==, WRAP(m) - 1);
    m->context = 0;
    run_nops(m, 1000);
    g_assert_cmpuint(m->pmis, ==, 0);
    m->context = VPMU_CONTEXT_USER;
    run_nops(m, 1);
    g_assert_cmpuint(m->pmis, ==, 1);
}

static void test_missed_records(Machine *m)
{
    set_precise_counter(m, 0, REF_CYCLES | USR, 100);
    run_for_ticks(m, 1, 100000000050);
    run_nops(m, 258);
    g_assert_cmpuint(records_held(m), ==, 1);
    g_assert_cmpuint(total(m, VPMU_TALLY_LOST_SUPPRESSED), ==, 999999999);
    g_assert_cmpuint(rdpmc(m, 0), ==, WRAP(m) - 50);
}

static void test_earlier_version(Machine *unused)
{
    VPMUSettings settings = VPMU_DEFAULT_SETTINGS;
    Machine *m;

    settings.profile_version = 2;
    m = new_machine_with(unused->config.profile, settings, VPMU_SOURCE_TCG);
    set_counter(m, 0, REF_CYCLES | USR, 0);
    wrmsr(m, APERF, 7);
    run_for_ticks(m, 10, 1000);
    g_assert_cmpuint(rdpmc(m, 0), ==, 10);
    g_assert_cmpuint(rdmsr(m, APERF), ==, 0);
    g_assert_cmphex(cpuid(m, 6, 2), ==, 0);
}

static uint64_t read_tsc(VPMUHandlerClock *clock, uint64_t tsc)
{
    return tsc - vpmu_handler_clock_read(clock, tsc, false);
}

static void test_handler_is_short(void)
{
    VPMUHandlerClock clock = { };

    g_assert_cmpuint(read_tsc(&clock, 500), ==, 500);
    vpmu_handler_clock_enter(&clock, 1000, 0x401000);
    g_assert_cmpuint(read_tsc(&clock, 1010), ==, 1010);
    g_assert_cmpuint(read_tsc(&clock, 9000), ==, 1010 + 128);
    /* Two interrupts are nested in this handler, one at the same address. */
    vpmu_handler_clock_enter(&clock, 80000, 0x401000);
    g_assert_false(vpmu_handler_clock_return(&clock, 0x401000, false));
    vpmu_handler_clock_enter(&clock, 90000, 0x802000);
    g_assert_false(vpmu_handler_clock_return(&clock, 0x802000, false));
    g_assert_cmpuint(read_tsc(&clock, 99000), ==, 1010 + 256);
    g_assert_true(vpmu_handler_clock_return(&clock, 0x401000, false));
    vpmu_handler_clock_leave(&clock, 99001);
    g_assert_cmpuint(read_tsc(&clock, 99002), ==, 99002);
}

static void test_handler_never_returns(void)
{
    VPMUHandlerClock clock = { };

    vpmu_handler_clock_enter(&clock, 1000, 0);
    g_assert_true(vpmu_handler_clock_return(&clock, 0x802000, true));
    g_assert_cmpuint(vpmu_handler_clock_read(&clock, 9000, true), ==, 0);
    g_assert_cmpuint(read_tsc(&clock, 20000), ==, 20000);
}

static void test_handler_inherits_lag(void)
{
    static const struct {
        uint64_t handler_ticks, gap, expected_lag;
    } cases[] = {
        { 10128, 8000, 17000 }, { 10128, 10000, 0 }, { BIT(26), 1, 0 },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        uint64_t next = cases[i].handler_ticks + cases[i].gap;
        VPMUHandlerClock clock = { };

        vpmu_handler_clock_enter(&clock, 0, 0);
        vpmu_handler_clock_leave(&clock, cases[i].handler_ticks);
        vpmu_handler_clock_enter(&clock, next, 0);
        g_assert_cmpuint(read_tsc(&clock, next), ==,
                         next - cases[i].expected_lag);
    }
}

static void test_handler_can_wait(void)
{
    VPMUHandlerClock clock = { };

    vpmu_handler_clock_enter(&clock, 0, 0);
    for (unsigned i = 1; i <= 256; i++) {
        g_assert_cmpuint(read_tsc(&clock, i * 1000), ==, i * 128);
    }
    g_assert_cmpuint(read_tsc(&clock, 257000), ==, 257000);
}

void add_clock_tests(void)
{
    add_test("/clock/frequency-counters", test_frequency_counters, is_any);
    add_test("/clock/reference-cycles", test_reference_cycles, NULL);
    add_test("/clock/ring-shares", test_ring_shares, NULL);
    add_test("/clock/overflow", test_overflow, NULL);
    add_test("/clock/overflow-waits-for-ring", test_overflow_waits_for_ring,
             NULL);
    add_test("/clock/missed-records", test_missed_records, has_adaptive_pebs);
    add_test("/clock/earlier-version", test_earlier_version, is_skylake);
    g_test_add_func("/clock/handler/is-short", test_handler_is_short);
    g_test_add_func("/clock/handler/never-returns", test_handler_never_returns);
    g_test_add_func("/clock/handler/inherits-lag", test_handler_inherits_lag);
    g_test_add_func("/clock/handler/can-wait", test_handler_can_wait);
}
