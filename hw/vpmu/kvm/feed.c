/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Feeding a core from the host's clock and counters, and ending KVM_RUN when
 * the core has a deadline.  All of it runs on the vCPU's thread.
 */

#include <time.h>

#include "hw/vpmu/kvm.h"

#define NS_PER_MS 1000000
#define NS_PER_SECOND 1000000000

/* How often the ring is sampled, and a masked LVTPC looked at. */
#define TICK NS_PER_MS
/* Linux's shortest timer. */
#define MIN_WAIT 10000
/* A timer that is this far off may be early: that costs one idle kick. */
#define FAR NS_PER_SECOND
#define NEVER INT64_MAX
/* The most of a handler's time that the guest is given back. */
#define MAX_HOLD (50 * NS_PER_MS)

#define RINGS (VPMU_RING_BOTH + 1)
#define METERS VPMU_METERS

G_STATIC_ASSERT(VPMU_BRANCH_MISSES < METERS / RINGS);

static int64_t thread_time(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

bool vpmu_feed_open(VPMUFeed *feed, VPMUCore *core, int signal, GError **error)
{
    *feed = (VPMUFeed) { .core = core, .signal = signal };
    return vpmu_meter_open_timer(&feed->timer, signal) ||
           vpmu_perf_explain("a timer of the vCPU's time", error);
}

void vpmu_feed_close(VPMUFeed *feed)
{
    vpmu_meter_close(&feed->timer);
    for (unsigned i = 0; i < METERS; i++) {
        vpmu_meter_close(&feed->meters[i]);
    }
}

/* Counters that measure the same share a meter.  -1 if the clock serves it. */
static int meter_of(const VPMUFeed *feed, unsigned counter)
{
    const VPMUCounterSetup *setup = &feed->core->derived.setups[counter];
    VPMUQuantityId quantity = setup->measure.quantity->id;

    return vpmu_is_metered(feed->core->config, quantity)
           ? (int)(quantity * RINGS + setup->rings) : -1;
}

bool vpmu_feed_is_clocked(const VPMUFeed *feed, bool by_ring)
{
    VPMU_FOR_EACH_BIT(counter, feed->core->derived.running) {
        unsigned rings = feed->core->derived.setups[counter].rings;

        if (meter_of(feed, counter) < 0 &&
            (!by_ring || rings != VPMU_RING_BOTH)) {
            return true;
        }
    }
    return false;
}

static void warn_of_loss(VPMUFeed *feed, unsigned meter)
{
    vpmu_warn(feed->core, VPMU_WARN_HOST_COUNTER_LOST, VPMU_BIT(meter / RINGS));
}

/* The least time between two kicks. */
static int64_t kick_gap(const VPMUFeed *feed)
{
    uint32_t rate = feed->core->config->max_pmi_rate;

    return rate ? MAX(NS_PER_SECOND / rate, MIN_WAIT) : MIN_WAIT;
}

/* When that many more cycles than the core knows of will have passed. */
static int64_t time_of(const VPMUFeed *feed, uint64_t cycles)
{
    /* The thread's clock can lag the timer's: rather late than kick twice. */
    double ns = cycles * (1.0 + 1.0 / 64) * NS_PER_MS / feed->khz;

    return feed->settled + (int64_t)MIN(ns, 1000.0 * FAR);
}

static int64_t pmi_time(const VPMUFeed *feed, unsigned n)
{
    VPMUCore *core = feed->core;

    switch (vpmu_pmi_state(core, n)) {
    case VPMU_PMI_SKIDDING:
        /* Looks at a slow handler grow rare, or it might never end. */
        return MAX(time_of(feed, vpmu_pmi_distance(core, n)),
                   feed->now + MAX(feed->handler_time, core->next_pmi_time -
                                   core->host->get_time(core)));
    case VPMU_PMI_MASKED:
        return feed->last_kick + TICK;
    default:
        return NEVER;
    }
}

/* Also gives each meter's least distance to a deadline, or leaves it at 0. */
static int64_t next_kick(const VPMUFeed *feed, uint64_t distances[METERS])
{
    const VPMUCore *core = feed->core;
    int64_t due =
        vpmu_feed_is_clocked(feed, true) ? feed->last_kick + TICK : NEVER;

    VPMU_FOR_EACH_BIT(counter, core->derived.running) {
        uint64_t distance = vpmu_counter_distance(core, counter);
        int meter = meter_of(feed, counter);

        if (meter < 0) {
            due = MIN(due, time_of(feed, distance));
        } else if (feed->resting) {
            due = 0;
        } else if (!distances[meter] || distance < distances[meter]) {
            distances[meter] = distance;
        }
    }
    for (unsigned i = 0; i < VPMU_PMIS; i++) {
        due = MIN(due, pmi_time(feed, i));
    }
    return MAX(due, feed->last_kick + kick_gap(feed));
}

/* They stay on while the global control is off, which spares system calls. */
static void set_meters(VPMUFeed *feed, const uint64_t distances[METERS])
{
    uint64_t wanted = 0;

    VPMU_FOR_EACH_BIT(counter, feed->core->derived.programmed) {
        int meter = meter_of(feed, counter);

        wanted |= meter < 0 ? 0 : VPMU_BIT(meter);
    }
    VPMU_FOR_EACH_BIT(i, feed->meters_on & ~wanted) {
        vpmu_meter_switch(&feed->meters[i], false);
    }
    feed->meters_on = 0;
    VPMU_FOR_EACH_BIT(i, wanted) {
        VPMUMeter *meter = &feed->meters[i];
        uint64_t alarm;

        if (!meter->open &&
            !vpmu_meter_open(meter, i / RINGS, i % RINGS, feed->signal)) {
            warn_of_loss(feed, i);
            continue;
        }
        vpmu_meter_switch(meter, true);
        feed->meters_on |= VPMU_BIT(i);
        alarm = distances[i] ? meter->value + distances[i] : 0;
        if (meter->alarm != alarm) {
            meter->alarm = alarm;
            vpmu_meter_set_period(meter, distances[i]);
        }
    }
}

static void set_timer(VPMUFeed *feed, int64_t due)
{
    int64_t now = thread_time(), wait;

    feed->entered = now;
    feed->serving = feed->timing ? now - feed->left : 0;
    if (due == NEVER) {
        vpmu_meter_switch(&feed->timer, false);
        return;
    }
    /* However slow exits are here, the guest must get the better part. */
    wait = MAX(due - feed->now, 2 * feed->serving);
    if (!feed->timer.enabled || wait < FAR || feed->timer_due < now + FAR ||
        feed->timer_due > now + wait) {
        wait -= wait < FAR ? 0 : wait / 4;
        feed->timer_due = now + wait;
        vpmu_meter_switch(&feed->timer, true);
        vpmu_meter_set_period(&feed->timer, MAX(wait, MIN_WAIT));
        feed->entered = thread_time();
    }
}

void vpmu_feed_enter(VPMUFeed *feed)
{
    uint64_t distances[METERS] = { };
    int64_t due;

    if (!feed->timing && !vpmu_core_needs_work(feed->core)) {
        return;
    }
    due = next_kick(feed, distances);
    set_meters(feed, distances);
    set_timer(feed, due);
    feed->timing = vpmu_core_needs_work(feed->core);
}

void vpmu_feed_leave(VPMUFeed *feed, bool in_nmi_handler)
{
    bool was_in_handler = feed->core->in_nmi_handler;
    int64_t left;

    feed->core->in_nmi_handler = in_nmi_handler;
    if (!feed->timing) {
        return;
    }
    left = thread_time();
    feed->now += left - feed->entered;
    feed->unsettled = true;
    /* The guest gets as long between two interrupts as the first one took. */
    if (in_nmi_handler) {
        /* The run that took the NMI was mostly the guest's own. */
        feed->handler_time += was_in_handler ? left - feed->left
                                             : 2 * feed->serving;
        feed->handler_time = MIN(feed->handler_time, MAX_HOLD);
        vpmu_core_hold_pmis(feed->core, feed->handler_time);
        feed->user = false;
    } else {
        feed->handler_time = 0;
    }
    feed->left = left;
}

static uint64_t take_cycles(VPMUFeed *feed)
{
    int64_t ns = feed->now - feed->settled;
    uint64_t rest = ns % NS_PER_MS * feed->khz + feed->cycles_rest;

    feed->settled = feed->now;
    feed->cycles_rest = rest % NS_PER_MS;
    return ns / NS_PER_MS * feed->khz + rest / NS_PER_MS;
}

void vpmu_feed_settle(VPMUFeed *feed, bool kicked)
{
    VPMUCore *core = feed->core;
    unsigned ring = feed->user ? VPMU_RING_USER : VPMU_RING_KERNEL;
    uint64_t metered[METERS], events[VPMU_COUNTERS], cycles;
    bool met;

    if (!feed->unsettled) {
        return;
    }
    feed->unsettled = false;
    cycles = take_cycles(feed);
    VPMU_FOR_EACH_BIT(i, feed->meters_on) {
        if (!vpmu_meter_take(&feed->meters[i], &metered[i])) {
            warn_of_loss(feed, i);
        }
    }
    VPMU_FOR_EACH_BIT(counter, core->derived.running) {
        int meter = meter_of(feed, counter);

        if (meter < 0) {
            events[counter] =
                core->derived.setups[counter].rings & ring ? cycles : 0;
        } else {
            events[counter] = feed->meters_on >> meter & 1 ? metered[meter] : 0;
        }
    }
    met = vpmu_core_catch_up(core, events, cycles);
    if (kicked) {
        feed->resting = met && (feed->resting ||
                                feed->now - feed->last_kick < kick_gap(feed));
        feed->last_kick = feed->now;
    }
}
