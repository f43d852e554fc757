/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Under KVM, how often KVM_RUN returns.  The host counts, and tells on request.
 */

#include <stdio.h>

#include "cases.h"
#include "counting.h"
#include "sampling.h"
#include "system.h"

typedef struct Budget {
    const char *name;
    Mode mode;
    double exits_per_sample;
} Budget;

static const Budget budgets[] = {
    { "interrupt", MODE_INTERRUPT, 10 },
    { "multi-record", MODE_MULTI_RECORD, 1.5 },
};

/* tests/kvm/count-exits answers. */
static int64_t exits_so_far(void)
{
    char line[32];

    puts("# exits?");
    fflush(stdout);
    g_assert(fgets(line, sizeof(line), stdin));
    return g_ascii_strtoll(line, NULL, 10);
}

static void test_idle(const void *unused)
{
    int64_t before;
    Event *event;

    /* Having been used must leave no trace either. */
    event = sampler_open(sampling_attr(CYCLES, MODE_INTERRUPT, 10000000));
    measure(spin, 1000000, NULL);
    event_close(event);
    before = exits_so_far();
    spin_unmeasured(50000000);
    g_usleep(G_USEC_PER_SEC / 5);
    g_assert_cmpint(exits_so_far(), ==, before);
}

static int64_t exits_with(Attr attr, uint64_t turns)
{
    g_autoptr(Event) event = sampler_open(without_registers(attr));
    int64_t before = exits_so_far();

    measure_undisturbed(spin, turns, NULL);
    return exits_so_far() - before;
}

static void test_budget(const void *data)
{
    enum { TURNS = 300000000, LONG_PERIOD = 10000019 };
    const Budget *budget = data;
    Attr attr = sampling_attr(CYCLES, budget->mode, LONG_PERIOD);
    int64_t counting, sampling;
    Tallies tallies;
    uint64_t samples;
    double each;

    if (budget->mode != MODE_INTERRUPT && skip_without_pebs()) {
        return;
    }
    /* With no ring filter the clock needs no tick, whose number would vary. */
    attr.exclude_kernel = false;
    sampling = exits_with(attr, TURNS);
    /* While the emulated host is preempted, many periods end in one exit. */
    tallies = ledger_of_cpu(0);
    samples = tallies.overflows - tallies.lost_suppressed;
    attr.sample_period = attr.precise_ip = 0;
    counting = exits_with(attr, TURNS);
    each = (double)(sampling - counting) / samples;
    g_test_message("%.2f exits for each of %" G_GUINT64_FORMAT " samples", each,
                   samples);
    g_assert_cmpfloat(each, >=, 0.5);
    g_assert_cmpfloat(each, <=, budget->exits_per_sample);
}

void add_exit_cases(void)
{
    add_case("exits", "nothing-programmed", test_idle, NULL);
    ADD_CASES("exits", budgets, test_budget);
}
