/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each way to lose a sample, against a number known beforehand.
 */

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "buffer.h"
#include "cases.h"
#include "counting.h"
#include "ledger.h"
#include "sampling.h"
#include "system.h"

/* Two periods of conditional branches, and how often they end together. */
typedef struct Pair {
    uint64_t periods[2];
    uint64_t turns;
    uint64_t collisions;
} Pair;

static const Pair coprime_pair = { { 101, 103 }, 7 * 101 * 103 + 50, 7 };
static const Pair equal_pair = { { 101, 101 }, 500 * 101 + 50, 500 };

/* From format 3 Linux can trust a record that names two counters. */
static void test_collisions(const void *data)
{
    const Pair *pair = data;
    uint64_t lost =
        has_pebs_format(FORMAT_WITH_OWN_STATUS) ? 0 : pair->collisions;
    g_autoptr(GPtrArray) events = events_new();
    uint64_t triggers = 0;
    Tallies tallies;

    if (skip_without_pebs_pair() ||
        skip_unless(!facts.skid, "the skid would fill the buffer")) {
        return;
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(pair->periods); i++) {
        g_ptr_array_add(events, sampler_open(
            sampling_attr(CONDITIONALS, MODE_MULTI_RECORD, pair->periods[i])));
    }
    measure_undisturbed(ladder, pair->turns, NULL);
    for (unsigned i = 0; i < events->len; i++) {
        g_autoptr(Records) records = event_take_records(events->pdata[i]);
        uint64_t own = pair->turns / pair->periods[i];

        g_assert_cmpuint(records->samples->len, ==, own - lost);
        g_assert_cmpuint(records->lost_samples, ==, lost);
        g_assert_cmpuint(records->lost, ==, 0);
        g_assert_cmpuint(event_read(events->pdata[i]).lost, ==, 0);
        triggers += own;
    }
    tallies = ledger_of_cpu(0);
    g_assert_cmpuint(tallies.triggered, ==, triggers);
    g_assert_cmpuint(tallies.written, ==, triggers - pair->collisions);
    g_assert_cmpuint(tallies.merged, ==, pair->collisions);
    g_assert_cmpuint(tallies.collisions, ==, pair->collisions);
}

enum { SHORT_PERIOD = 101, FILLS = 3 };

/* Each interrupt comes that many instructions after the threshold. */
static void check_buffer_full(Attr attr, uint64_t lateness)
{
    enum { REST = 10 };
    uint64_t capacity = buffer_capacity(&attr);
    uint64_t each_fill = buffer_threshold(&attr) + lateness / SHORT_PERIOD;
    uint64_t triggers = FILLS * each_fill + REST;
    uint64_t kept = FILLS * capacity + REST;
    uint64_t turns = ladder_turns_past(triggers * SHORT_PERIOD);
    g_autoptr(Event) event = sampler_open(attr);
    g_autoptr(Records) records = NULL;

    g_assert_cmpuint(each_fill, >, capacity);
    measure_undisturbed(ladder, turns, NULL);
    records = event_take_records(event);
    g_assert_cmpuint(records->samples->len, ==, kept);
    for (size_t i = 0; i < records->samples->len && !g_test_failed(); i++) {
        uint64_t trigger = i / capacity * each_fill + i % capacity + 1;

        expect_ladder_sample(records_sample(records, i), turns,
                             trigger * SHORT_PERIOD, is_exact(&attr));
    }

    /* Linux reports no loss, and its count lacks the lost periods. */
    g_assert_cmpuint(records->total, ==, kept);
    g_assert_cmpuint(event_read(event).lost, ==, 0);
    g_assert_cmpuint(event_read(event).count + (triggers - kept) * SHORT_PERIOD,
                     ==, ladder_cost(turns).instructions);
    ledger_expect((Tallies) {
        .overflows = triggers, .raised = FILLS, .delivered = FILLS,
        .triggered = triggers, .written = kept,
        .lost_buffer_full = triggers - kept,
        .drains = FILLS + 1, .max_drain = capacity,
    });
}

static void test_buffer_full(const void *unused)
{
    if (!skip_without_pebs() && !skip_unless(facts.skid, "no skid")) {
        check_buffer_full(sampling_attr(INSTRUCTIONS, MODE_MULTI_RECORD,
                                        SHORT_PERIOD), facts.skid);
    }
}

static void test_delay_fills_buffer(const void *unused)
{
    if (!skip_without_pebs()) {
        faults_arm("pmi-delay:insns=3000");
        check_buffer_full(sampling_attr(INSTRUCTIONS, MODE_MULTI_RECORD,
                                        SHORT_PERIOD), facts.skid + 3000);
        faults_expect_fired(FILLS);
    }
}

enum { ROUND_TURNS = 500 };

/* A sample of 16 bytes, a comm record of 24 and an mmap record of 48. */
static void write_three_records(const Event *side_band)
{
    measure_undisturbed(ladder, ROUND_TURNS, NULL);
    event_switch(side_band, true);
    must(prctl(PR_SET_NAME, "cases"), "prctl");
    munmap(must_map(PAGE_BYTES, PROT_READ | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE_BYTES);
}

static void expect_records(Event *event, uint64_t samples_and_comms,
                           uint64_t mmaps, uint64_t lost)
{
    g_autoptr(Records) records = event_take_records(event);

    g_assert_cmpuint(records->samples->len, ==, samples_and_comms);
    g_assert_cmpuint(records->of_type[PERF_RECORD_COMM], ==, samples_and_comms);
    g_assert_cmpuint(records->of_type[PERF_RECORD_MMAP], ==, mmaps);
    g_assert_cmpuint(records->of_type[PERF_RECORD_LOST], ==, lost > 0);
    g_assert_cmpuint(records->lost, ==, lost);
    g_assert_cmpuint(records->lost_samples, ==, 0);
}

static void test_ring_full(const void *unused)
{
    /* A page holds 46 rounds, then a sample and a comm record, and 8 bytes. */
    enum { ROUNDS = 100, SAMPLES_KEPT = 47, MMAPS_KEPT = 46 };
    uint64_t lost_samples = ROUNDS - SAMPLES_KEPT;
    uint64_t lost_side_band = lost_samples + ROUNDS - MMAPS_KEPT;
    /* One period ends in each round, a little earlier each time. */
    Attr attr = sampling_attr(INSTRUCTIONS, MODE_MULTI_RECORD,
                              ladder_cost(ROUND_TURNS).instructions - 7);
    Attr dummy = software_attr(PERF_COUNT_SW_DUMMY);
    g_autoptr(Event) sampler = NULL;
    g_autoptr(Event) side_band = NULL;

    if (skip_without_pebs()) {
        return;
    }
    attr.sample_type = PERF_SAMPLE_IP;
    sampler = event_open(attr, NULL);
    event_map(sampler, 1);
    dummy.mmap = dummy.comm = true;
    side_band = event_open(dummy, NULL);
    must(ioctl(side_band->fd, PERF_EVENT_IOC_SET_OUTPUT, sampler->fd), "share");

    for (int round = 0; round < ROUNDS; round++) {
        write_three_records(side_band);
    }
    /* The ring tells of the loss only with the next record that fits. */
    expect_records(sampler, SAMPLES_KEPT, MMAPS_KEPT, 0);
    write_three_records(side_band);
    expect_records(sampler, 1, 1, lost_samples + lost_side_band);
    write_three_records(side_band);
    expect_records(sampler, 1, 1, 0);

    g_assert_cmpuint(event_read(sampler).lost, ==, lost_samples);
    g_assert_cmpuint(event_read(side_band).lost, ==, lost_side_band);
    g_assert_cmpuint(ledger_of_cpu(0).written, ==, ROUNDS + 2);
}

static void test_header_page_alone(const void *unused)
{
    /* The loop outlasts the skid of the last interrupt. */
    enum { SAMPLES = 200, TURNS = SAMPLES * PERIOD / 2 + 900 };
    /* After the loop, RDPMC and its bookkeeping take 8 instructions. */
    uint64_t instructions =
        cost_add(MEASURE_COST, TURNS, (Cost)SPIN_TURN).instructions + 8;
    g_autoptr(Event) event = NULL;
    Totals totals;

    if (skip_without_pebs()) {
        return;
    }
    event = event_open(sampling_attr(INSTRUCTIONS, MODE_AUTO_RELOAD, PERIOD),
                       NULL);
    event_map(event, 0);
    check_rdpmc(event, INSTRUCTIONS, TURNS);
    totals = event_read(event);
    g_assert_cmpuint(totals.count, ==, instructions);
    g_assert_cmpuint(totals.lost, ==, 0);
    g_assert_cmpuint(event->header_page->data_head, ==, 0);
    ledger_expect(sampling_tallies(&event->attr, MODE_AUTO_RELOAD, SAMPLES));
}

void add_loss_cases(void)
{
    add_case("loss", "some-collide", test_collisions, &coprime_pair);
    add_case("loss", "all-collide", test_collisions, &equal_pair);
    add_case("loss", "buffer-full", test_buffer_full, NULL);
    add_case("loss", "delay-fills-buffer", test_delay_fills_buffer, NULL);
    add_case("loss", "ring-full", test_ring_full, NULL);
    add_case("loss", "header-page-alone", test_header_page_alone, NULL);
}
