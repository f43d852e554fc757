/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A second event widens the adaptive record while the buffer holds narrow ones
 * of a CPU-wide event. Since commits b752ea0c28e3 and 9f3de72a0c37 Linux
 * drains them first. Without those it reads them at the new stride.
 */

#include "cases.h"
#include "sampling.h"
#include "system.h"

typedef struct Outcome {
    uint64_t samples;
    bool warns;
} Outcome;

typedef struct Change {
    const char *name;
    const char *fault;
    uint64_t periods;           /* that end before the change */
    Outcome fixed, unfixed;
} Change;

static const Change changes[] = {
    /* Two strides of 176 bytes; the second finds no status in its place. */
    { "layout-change", NULL, 11, { 11 }, { 1, true } },
    /* A lone record lies at the start of the buffer at any stride. */
    { "late-record-before-layout-change", "pebs-late-record:nth=1", 0,
      { 1 }, { 1, true } },
    /* It comes after the drain, and a fixed kernel skips it for its size. */
    { "stale-record-at-layout-change", "pebs-stale-config", 0, { 0 }, { 1 } },
};

static void widen_after(const Event *narrow, uint64_t periods)
{
    g_autoptr(Event) wide = sampler_open(
        sampling_attr(CONDITIONALS, MODE_MULTI_RECORD, ENDLESS_PERIOD));

    hold_interrupts();
    event_switch(narrow, true);
    /* The code around the loop has far fewer branches than half a period. */
    spin_unmeasured(periods * PERIOD + PERIOD / 4);
    event_switch(wide, true);
    event_switch(wide, false);
    event_switch(narrow, false);
    release_interrupts();
}

static void test_change(const void *data)
{
    const Change *change = data;
    Outcome outcome =
        facts.drains_before_layout_change ? change->fixed : change->unfixed;
    Attr attr = sampling_attr(CONDITIONALS, MODE_MULTI_RECORD, PERIOD);
    g_autoptr(Event) narrow = NULL;
    g_autoptr(Records) records = NULL;

    if (skip_before_format(FORMAT_ADAPTIVE) ||
        skip_unless(!has_pebs_format(FORMAT_ARCHITECTURAL),
                    "each counter has its own layout")) {
        return;
    }
    narrow = event_open_on_cpu(without_registers(attr), 0);
    event_map(narrow, 1);
    faults_arm(change->fault ?: "");
    widen_after(narrow, change->periods);
    if (change->fault) {
        faults_expect_fired(1);
    }
    records = event_take_records(narrow);
    g_assert_cmpuint(records->samples->len, ==, outcome.samples);
    g_assert_cmpuint(records->total, ==, outcome.samples);
    g_assert_cmpuint(ledger_of_cpu(0).written, ==,
                     change->periods + (change->fault != NULL));
    if (outcome.warns) {
        ledger_expect_warning("pebs-layout-change");
    }
}

void add_layout_cases(void)
{
    ADD_CASES("fault", changes, test_change);
}
