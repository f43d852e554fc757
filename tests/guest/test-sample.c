/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Overflow interrupts and PEBS records fall on the very instruction.
 */

#include "cases.h"
#include "ledger.h"
#include "sampling.h"
#include "system.h"

typedef struct Way {
    const char *name;
    Mode mode;
    uint64_t samples;
    bool next_ip;
} Way;

static const Way ways[] = {
    { "interrupt", MODE_INTERRUPT, 200 },
    { "software-reload", MODE_SOFTWARE_RELOAD, 200 },
    { "auto-reload", MODE_AUTO_RELOAD, 200 },
    { "multi-record", MODE_MULTI_RECORD, 1500 },
    { "multi-record-below-threshold", MODE_MULTI_RECORD, 20 },
    { "multi-record-next-ip", MODE_MULTI_RECORD, 400, true },
};

static bool skip_mode(Mode mode)
{
    return mode != MODE_INTERRUPT && skip_without_pebs();
}

static void test_way(const void *data)
{
    const Way *way = data;
    Attr attr = sampling_attr(INSTRUCTIONS, way->mode, PERIOD);

    if (skip_mode(way->mode) ||
        (way->next_ip && skip_before_format(FORMAT_WITH_EXACT_IP))) {
        return;
    }
    attr.precise_ip -= way->next_ip;
    check_sampling(attr, (Plan) { INSTRUCTIONS, way->mode, way->samples });
}

static void test_shortest_period(const void *unused)
{
    /* A shorter period would also end in the code around the ladder. */
    uint64_t period = MAX(facts.min_period, 23);
    Attr attr = sampling_attr(INSTRUCTIONS, MODE_INTERRUPT, period);

    if (skip_unless(!facts.skid, "the skid spans many periods")) {
        return;
    }
    check_sampling(attr, (Plan) { INSTRUCTIONS, MODE_INTERRUPT, 200 });
    if (facts.min_period > 1) {
        attr.sample_period = facts.min_period - 1;
        g_assert_cmpint(event_refusal(attr, NULL), ==, EINVAL);
    }
}

/* Ticks and context switches may drain the buffer, but lose no sample. */
static void test_disturbed(const void *data)
{
    enum { SAMPLES = 200, LONG_PERIOD = 100003 };
    Mode mode = GPOINTER_TO_INT(data);
    uint64_t turns = ladder_turns_past(SAMPLES * LONG_PERIOD + LONG_PERIOD / 2);
    g_autoptr(Event) event = NULL;
    g_autoptr(Records) records = NULL;

    if (skip_mode(mode) ||
        skip_unless(!facts.skid, "a tick would use up the skid")) {
        return;
    }
    event = sampler_open(sampling_attr(INSTRUCTIONS, mode, LONG_PERIOD));
    measure(ladder, turns, NULL);
    records = event_take_records(event);
    g_assert_cmpuint(records->samples->len, ==, SAMPLES);
    g_assert_cmpuint(ledger_of_cpu(0).overflows, ==, SAMPLES);
    g_assert_cmpuint(event_read(event).count, ==,
                     ladder_cost(turns).instructions);
}

/* Which periods Linux picks depends on time; that it picks some does not. */
static void test_frequency(const void *data)
{
    enum { TURNS = 2000000, HERTZ = 1000 };
    Mode mode = GPOINTER_TO_INT(data);
    Attr attr = sampling_attr(INSTRUCTIONS, mode, HERTZ);
    g_autoptr(Event) event = NULL;
    g_autoptr(Records) records = NULL;
    uint64_t longest = 0;
    Totals totals;

    if (skip_mode(mode) ||
        skip_unless(!facts.skid, "the skid spans the first periods")) {
        return;
    }
    attr.freq = true;
    event = sampler_open(attr);
    measure(ladder, TURNS, NULL);
    records = event_take_records(event);
    totals = event_read(event);
    g_assert_cmpuint(totals.count, ==, ladder_cost(TURNS).instructions);
    g_assert_cmpuint(records->samples->len + totals.lost, ==,
                     ledger_of_cpu(0).overflows);
    for (size_t i = 0; i < records->samples->len && !g_test_failed(); i++) {
        const Sample *sample = records_sample(records, i);

        g_assert_cmpint(sample->exact, ==, is_exact(&attr));
        longest = MAX(longest, sample->period);
    }
    /* Linux starts from a period of 1. */
    g_assert_cmpuint(longest, >, 1);
}

/*
 * Without full-width writes Linux would need two overflows for this period.
 * One event gets the fixed counter, and the other a general one.
 */
static void test_wide_period(const void *unused)
{
    enum { CALL_CYCLES = 4, DEC_CYCLES = 1, DEC_BYTES = 3, TURNS_LEFT = 9 };
    uint64_t turn = cost_cycles((Cost)SPIN_TURN);
    uint64_t whole_turns = (UINT64_C(1) << 31) / turn + 1000;
    Attr attr = sampling_attr(CYCLES, MODE_INTERRUPT,
                              CALL_CYCLES + whole_turns * turn + DEC_CYCLES);
    g_autoptr(GPtrArray) events = events_new();

    g_ptr_array_add(events, sampler_open(attr));
    g_ptr_array_add(events, sampler_open(attr));
    measure_undisturbed(spin, whole_turns + 1 + TURNS_LEFT, NULL);
    for (unsigned i = 0; i < events->len; i++) {
        g_autoptr(Records) records = event_take_records(events->pdata[i]);

        g_assert_cmpuint(records->samples->len, ==, 1);
        if (records->samples->len) {
            const Sample *sample = records_sample(records, 0);

            g_assert_cmphex(sample->ip, ==, (uintptr_t)spin + DEC_BYTES);
            g_assert_cmpuint(sample->regs[PERF_REG_X86_R8], ==, TURNS_LEFT);
        }
    }
    ledger_expect((Tallies) { .overflows = 2, .raised = 1, .delivered = 1 });
}

/* At max-pmi-rate=1, the event is closed while its second interrupt waits. */
static void test_close_under_rate_limit(const void *unused)
{
    for (unsigned round = 0; round < 2; round++) {
        Event *event =
            sampler_open(sampling_attr(INSTRUCTIONS, MODE_INTERRUPT, PERIOD));

        measure(spin, 100 * PERIOD, NULL);
        event_close(event);
        g_usleep(G_USEC_PER_SEC * 3 / 2);
    }
    g_assert_cmpuint(ledger_of_cpu(0).delivered, >, 0);
    g_assert_cmpuint(times_logged(UNKNOWN_NMI), ==, 0);
}

void add_sample_cases(void)
{
    ADD_CASES("sample", ways, test_way);
    add_case("sample", "shortest-period", test_shortest_period, NULL);
    add_case("sample", "interrupt-among-ticks", test_disturbed,
             GINT_TO_POINTER(MODE_INTERRUPT));
    add_case("sample", "multi-record-among-ticks", test_disturbed,
             GINT_TO_POINTER(MODE_MULTI_RECORD));
    add_case("sample", "frequency", test_frequency,
             GINT_TO_POINTER(MODE_INTERRUPT));
    add_case("sample", "precise-frequency", test_frequency,
             GINT_TO_POINTER(MODE_SOFTWARE_RELOAD));
    add_case("wide", "period", test_wide_period, NULL);
    add_case("rate", "close", test_close_under_rate_limit, NULL);
}
