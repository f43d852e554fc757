/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Faults that strike a group of two precise events.
 */

#include "cases.h"
#include "sampling.h"
#include "system.h"

enum { SHORT_PERIOD = 101, PERIODS = 20, TURNS = PERIODS * SHORT_PERIOD + 80 };

typedef struct Pair {
    Event *leader, *member;
} Pair;

static Pair pair_open(Mode mode, uint64_t leader_period, uint64_t member_period)
{
    Event *leader =
        sampler_open(sampling_attr(CONDITIONALS, mode, leader_period));
    Event *member =
        event_open(sampling_attr(CONDITIONALS, mode, member_period), leader);

    event_map(member, BIG_RING_PAGES);
    return (Pair) { leader, member };
}

static void pair_close(Pair *pair)
{
    event_close(pair->member);
    event_close(pair->leader);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_close)

/* Returns how often the ring says that the event was throttled. */
static uint64_t expect_ring(Event *event, uint64_t samples, uint64_t lost)
{
    g_autoptr(Records) records = event_take_records(event);

    g_assert_cmpuint(records->samples->len, ==, samples);
    g_assert_cmpuint(records->lost_samples, ==, lost);
    g_assert_cmpuint(records->lost + event_read(event).lost, ==, 0);
    return records->of_type[PERF_RECORD_THROTTLE];
}

/* A shared record is a sample of both events, or before format 3 of neither. */
static void expect_shared(const Pair *pair, uint64_t shared,
                          uint64_t leader_alone)
{
    uint64_t kept = has_pebs_format(FORMAT_WITH_OWN_STATUS) ? shared : 0;
    uint64_t throttles =
        expect_ring(pair->leader, kept + leader_alone, shared - kept) +
        expect_ring(pair->member, kept, shared - kept);

    g_assert_cmpuint(throttles, ==, 0);
    g_assert_cmpuint(ledger_of_cpu(0).collisions, ==, shared);
}

static void check_collision(void)
{
    g_auto(Pair) pair =
        pair_open(MODE_MULTI_RECORD, SHORT_PERIOD, ENDLESS_PERIOD);

    faults_arm("pebs-collision:every=5");
    measure_undisturbed(ladder, TURNS, NULL);
    faults_expect_fired(PERIODS / 5);
    expect_shared(&pair, PERIODS / 5, PERIODS - PERIODS / 5);
}

/* With two events Linux cannot guess whose they are, and says nothing. */
static void check_zero_status(void)
{
    g_auto(Pair) pair =
        pair_open(MODE_MULTI_RECORD, SHORT_PERIOD, SHORT_PERIOD + 2);

    faults_arm("pebs-zero-status");
    measure_undisturbed(ladder, TURNS, NULL);
    faults_expect_fired(2 * PERIODS);
    expect_shared(&pair, 0, 0);
    g_assert_cmpuint(ledger_of_cpu(0).written, ==, 2 * PERIODS);
}

/*
 * Before commit 5debf0213122 the drain in x86_pmu_stop() throttled the event
 * for its collision, and so stopped it a second time.
 */
static void check_collision_at_stop(void)
{
    g_auto(Pair) pair =
        pair_open(MODE_MULTI_RECORD, ENDLESS_PERIOD, ENDLESS_PERIOD);

    force_throttling(true);
    faults_arm("pebs-late-record:nth=1+pebs-collision");
    hold_interrupts();
    event_switch(pair.leader, true);
    event_switch(pair.member, false);
    event_switch(pair.leader, false);
    release_interrupts();
    faults_expect_fired(1);
    force_throttling(false);
    expect_shared(&pair, 1, 0);
}

/*
 * Before commit 7e772a93eb61, throttling the group for its first event took
 * the second from under the drain. No tick comes to start them again.
 */
static void check_throttle_in_drain(void)
{
    enum { BURST = 3 };
    g_auto(Pair) pair = pair_open(MODE_AUTO_RELOAD, SHORT_PERIOD, SHORT_PERIOD);
    bool kept = has_pebs_format(FORMAT_WITH_OWN_STATUS);
    uint64_t throttles = 0;

    force_throttling(true);
    faults_arm("pebs-burst:count=3");
    measure_undisturbed(ladder, TURNS, NULL);
    faults_expect_fired(1);
    force_throttling(false);
    throttles += expect_ring(pair.leader, kept * BURST, !kept * BURST);
    throttles += expect_ring(pair.member, kept * BURST, !kept * BURST);
    g_assert_cmpuint(throttles, ==, 2);
}

typedef struct Check {
    const char *name;
    void (*check)(void);
} Check;

static const Check checks[] = {
    { "pebs-collision", check_collision },
    { "zero-status-of-two-events", check_zero_status },
    { "collision-at-stop", check_collision_at_stop },
    { "throttle-in-drain", check_throttle_in_drain },
};

static void test_pair(const void *data)
{
    const Check *row = data;

    if (!skip_without_pebs_pair()) {
        row->check();
    }
}

void add_pair_cases(void)
{
    ADD_CASES("fault", checks, test_pair);
}
