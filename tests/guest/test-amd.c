/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The faults that reach the error paths of Linux's AMD driver.
 */

#include "cases.h"
#include "counting.h"
#include "sampling.h"
#include "system.h"

#define RESERVED_BITS "Reserved PerfCntrGlobalStatus bits are set"

/* Linux claims every NMI for 100 ms after one that had a cause. */
static void outwait_nmi_window(void)
{
    g_usleep(G_USEC_PER_SEC / 5);
}

/*
 * The second event's NMI serves the first one's overflow, whose own then has
 * no cause. Before commits 6d3edaae16c6 and df4d29732fda, Linux logged that.
 * Ticks are held, so the window cannot close however slow the host is.
 */
static void test_overtaken(const void *unused)
{
    enum { FIRST = 10000, SECOND = FIRST + 100, END = FIRST + 5000 };
    unsigned before = times_logged(UNKNOWN_NMI);
    g_autoptr(Event) first =
        sampler_open(sampling_attr(INSTRUCTIONS, MODE_INTERRUPT, FIRST));
    g_autoptr(Event) second =
        sampler_open(sampling_attr(INSTRUCTIONS, MODE_INTERRUPT, SECOND));
    g_autoptr(Records) records = NULL;

    outwait_nmi_window();
    faults_arm("pmi-delay:insns=4000:nth=1");
    measure_undisturbed(ladder, ladder_turns_past(END), NULL);
    faults_expect_fired(1);
    ledger_expect((Tallies) { .overflows = 2, .raised = 2, .delivered = 2 });
    records = event_take_records(first);
    g_assert_cmpuint(records->samples->len, ==, 1);
    if (records->samples->len) {
        expect_ladder_sample(records_sample(records, 0), ladder_turns_past(END),
                             SECOND, false);
    }
    g_assert_cmpuint(times_logged(UNKNOWN_NMI), ==, before);
}

static void test_spurious(const void *unused)
{
    unsigned before = times_logged(UNKNOWN_NMI);
    g_autoptr(Event) event = NULL;

    check_mode(MODE_INTERRUPT, 1);
    outwait_nmi_window();
    event = event_open(counting_attr(BRANCHES), NULL);
    faults_arm("pmi-spurious:nth=1:insns=50000");
    measure_undisturbed(spin, 100000, NULL);
    faults_expect_fired(1);
    g_assert_cmpuint(times_logged(UNKNOWN_NMI), ==, before + 1);
}

/* Before commit 599522d9d2e1, Linux warned at every such interrupt. */
static void test_reserved_status(const void *unused)
{
    enum { SAMPLES = 5 };

    faults_arm("pmi-extra-status:mask=0x100000");
    check_mode(MODE_INTERRUPT, SAMPLES);
    faults_expect_fired(SAMPLES);
    g_assert_cmpuint(times_logged(RESERVED_BITS), ==, 1);
    g_assert_cmpuint(times_logged("cut here"), ==, 0);
}

void add_amd_cases(void)
{
    add_case("amd", "overtaken-interrupt", test_overtaken, NULL);
    add_case("amd", "spurious-interrupt", test_spurious, NULL);
    add_case("perfmon-v2", "reserved-status", test_reserved_status, NULL);
}
