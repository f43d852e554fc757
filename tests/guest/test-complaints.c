/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Faults that make Linux complain, up to the point at which they do. The run
 * cannot fail on a warning of the kernel, so the cases count them.
 */

#include "cases.h"
#include "counting.h"
#include "sampling.h"
#include "system.h"

#define PMU_WIPED "clearing PMU state"

enum { PERIODS = 10, HANDLER_ROUNDS = 100 };

static unsigned unknown_nmis, wipes;

/* Linux warns of the first wipe only. */
static void expect_log(void)
{
    g_assert_cmpuint(times_logged(UNKNOWN_NMI), ==, unknown_nmis);
    g_assert_cmpuint(times_logged(PMU_WIPED), ==, wipes);
    g_assert_cmpuint(times_logged("irq loop stuck"), ==, wipes > 0);
    g_assert_cmpuint(times_logged("WARNING:"), ==, wipes > 0);
    g_assert_cmpuint(times_logged("unchecked MSR access"), ==, 0);
}

static void test_spurious(const void *unused)
{
    enum { TURNS = 100000 };
    g_autoptr(Event) event = event_open(counting_attr(BRANCHES), NULL);

    faults_arm("pmi-spurious:nth=1:insns=50000");
    measure_undisturbed(spin, TURNS, NULL);
    faults_expect_fired(1);
    unknown_nmis++;
    expect_log();
    g_assert_cmpuint(event_read(event).count, ==,
                     MEASURE_COST.branches + TURNS);
    ledger_expect((Tallies) { .raised = 1, .delivered = 1 });
}

static void check_reoverflow(unsigned times, uint64_t samples)
{
    g_autofree char *fault =
        g_strdup_printf("reoverflow:nth=1:count=%u", times);
    g_autoptr(Event) event =
        sampler_open(sampling_attr(CONDITIONALS, MODE_INTERRUPT, PERIOD));
    g_autoptr(Records) records = NULL;

    faults_arm(fault);
    measure_undisturbed(ladder, PERIODS * PERIOD + 1, NULL);
    faults_expect_fired(1);
    records = event_take_records(event);
    g_assert_cmpuint(records->samples->len, ==, samples);
    expect_log();
}

static void test_longest_loop(const void *unused)
{
    check_reoverflow(HANDLER_ROUNDS - 1, PERIODS + HANDLER_ROUNDS - 1);
}

/* The wipe stops the event for good, but not the next one. */
static void test_stuck_loop(const void *unused)
{
    for (int i = 0; i < 2; i++) {
        wipes++;
        check_reoverflow(HANDLER_ROUNDS, HANDLER_ROUNDS);
    }
    check_mode(MODE_INTERRUPT, PERIODS);
}

/*
 * At this frequency Linux starts from a period of 12, except where the floor of
 * commit 25dfc9e357af keeps Haswell from its errata HSW11 and HSW143.
 */
static void test_period_floor(const void *unused)
{
    bool jams = facts.min_period < 32;
    Attr attr = sampling_attr(CONDITIONALS, MODE_INTERRUPT, 20000);
    g_autoptr(Event) event = NULL;

    attr.freq = true;
    event = sampler_open(attr);
    faults_arm("reoverflow:period-below=32:count=100");
    measure_undisturbed(ladder, PERIOD, NULL);
    faults_expect_fired(jams);
    wipes += jams;
    expect_log();
    g_assert_cmpuint(ledger_of_cpu(0).overflows, >, 0);
}

void add_complaint_cases(void)
{
    add_case("complaint", "pmi-spurious", test_spurious, NULL);
    add_case("complaint", "longest-irq-loop", test_longest_loop, NULL);
    add_case("complaint", "irq-loop-stuck", test_stuck_loop, NULL);
    add_case("complaint", "period-floor", test_period_floor, NULL);
}
