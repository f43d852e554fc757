/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Under KVM with the clock as the source.  No count is known beforehand, so the
 * cases check what holds at any speed of the host.
 */

#include <x86intrin.h>

#include "buffer.h"
#include "cases.h"
#include "counting.h"
#include "sampling.h"
#include "system.h"

/* Some milliseconds: much longer than an interrupt takes, even when nested. */
enum { CLOCK_PERIOD = 20000003, SHORT_PERIOD = 3000017, TURNS = 1000000 };

static Attr in_both_rings(Attr attr)
{
    attr.exclude_kernel = false;
    return attr;
}

static void spin_for(const Event *event, uint64_t cycles)
{
    event_switch(event, true);
    while (event_read(event).count < cycles) {
        spin_unmeasured(TURNS);
    }
    event_switch(event, false);
}

static void test_cycles(const void *unused)
{
    g_autoptr(Event) both =
        event_open(in_both_rings(counting_attr(CYCLES)), NULL);
    g_autoptr(Event) user = event_open(counting_attr(CYCLES), both);
    uint64_t start = __rdtsc();

    spin_for(both, 50 * CLOCK_PERIOD);
    g_assert_cmpuint(event_read(both).count, <, __rdtsc() - start);
    g_assert_cmpuint(event_read(user).count, >, 0);
    g_assert_cmpuint(event_read(user).count, <, event_read(both).count);
}

static void test_idle(const void *unused)
{
    g_autoptr(Event) event =
        event_open_on_cpu(in_both_rings(counting_attr(CYCLES)), 0);
    uint64_t start = __rdtsc();

    event_switch(event, true);
    g_usleep(G_USEC_PER_SEC);
    event_switch(event, false);
    g_assert_cmpuint(event_read(event).count, >, 0);
    g_assert_cmpuint(event_read(event).count, <, (__rdtsc() - start) / 2);
}

/* Intel's CPUID can say that an event is absent, and AMD's cannot. */
static void test_instructions(const void *unused)
{
    Attr attr = counting_attr(INSTRUCTIONS);
    g_autoptr(Event) event = NULL;

    g_assert_cmpint(event_refusal(attr, NULL), ==, facts.amd ? 0 : ENOENT);
    attr.type = PERF_TYPE_RAW;
    attr.config = 0xc0;
    event = event_open(attr, NULL);
    measure(spin, TURNS, NULL);
    g_assert_cmpuint(event_read(event).count, ==, 0);
    g_assert_true(ledger_has_warning("unmeasured-event", " instructions "));
    ledger_reset();
}

/* Returns how many of the samples are in the loop. */
static unsigned check_samples(Event *event, Tallies *tallies)
{
    g_autoptr(Records) records = event_take_records(event);
    unsigned in_loop = 0;

    *tallies = ledger_of_cpu(0);
    for (size_t i = 0; i < records->samples->len; i++) {
        const Sample *sample = records_sample(records, i);

        g_assert_false(sample->exact);
        in_loop += sample->ip - (uintptr_t)spin < 8;
    }
    if (event->attr.precise_ip) {
        g_assert_cmpuint(records->samples->len, ==, tallies->written);
    } else {
        /* The event may stop between an overflow and its interrupt. */
        g_assert_cmpuint(records->samples->len, <=, tallies->overflows);
    }
    return in_loop;
}

static void test_interrupts(const void *unused)
{
    enum { SAMPLES = 50 };
    g_autoptr(Event) event =
        sampler_open(sampling_attr(CYCLES, MODE_INTERRUPT, CLOCK_PERIOD));
    Tallies tallies;

    /* While the emulated host is preempted, many periods end as one. */
    for (uint64_t periods = SAMPLES; ledger_of_cpu(0).overflows < SAMPLES;
         periods += SAMPLES) {
        spin_for(event, periods * CLOCK_PERIOD);
    }
    g_assert_cmpuint(check_samples(event, &tallies), >, SAMPLES / 2);
    g_assert_cmpuint(tallies.overflows, <=,
                     event_read(event).count / CLOCK_PERIOD);
}

static void measure_spin(uint64_t turns)
{
    measure_undisturbed(spin, turns, NULL);
}

/*
 * A delayed interrupt arrives even if its cause has been served, and is then an
 * unknown NMI.  So none may outlast the measurement, and none may be raised
 * between the delivery of another and its handler.
 */
static void measure_with_delay(uint64_t turns)
{
    enum { DELAY = 300000000 };
    g_autofree char *fault = g_strdup_printf("pmi-delay:insns=%d:nth=1", DELAY);
    g_autoptr(Event) clock = NULL;

    faults_arm(fault);
    measure_spin(turns);
    faults_arm("");
    clock = event_open(in_both_rings(counting_attr(CYCLES)), NULL);
    spin_for(clock, 2 * DELAY);
}

static Tallies sample_until(Event *event, uint64_t records,
                            void (*run)(uint64_t turns))
{
    Tallies tallies;

    /* No read, and no context switch, may drain the buffer before it fills. */
    for (uint64_t turns = 100 * TURNS; ; turns *= 2) {
        ledger_reset();
        records_free(event_take_records(event));
        run(turns);
        if (check_samples(event, &tallies) >= records) {
            return tallies;
        }
    }
}

static void test_multi_record(const void *unused)
{
    Attr attr = without_registers(
        sampling_attr(CYCLES, MODE_MULTI_RECORD, SHORT_PERIOD));
    g_autoptr(Event) event = NULL;
    Tallies tallies;

    if (skip_without_pebs()) {
        return;
    }
    event = sampler_open(attr);
    tallies = sample_until(event, buffer_capacity(&attr) + 1, measure_spin);
    g_assert_cmpuint(tallies.max_drain, >=, buffer_threshold(&attr));
    g_assert_cmpuint(tallies.delivered, >, 0);
}

static void test_full_buffer(const void *unused)
{
    Attr attr = without_registers(
        sampling_attr(CYCLES, MODE_MULTI_RECORD, SHORT_PERIOD / 3));
    g_autoptr(Event) event = NULL;
    Tallies tallies;

    if (skip_without_pebs()) {
        return;
    }
    event = sampler_open(attr);
    tallies = sample_until(event, buffer_capacity(&attr) + 1,
                           measure_with_delay);
    g_assert_cmpuint(tallies.max_drain, ==, buffer_capacity(&attr));
    g_assert_cmpuint(tallies.lost_buffer_full, >, 0);
}

/* The workload must come to its end. */
static void test_shortest_period(const void *data)
{
    Mode mode = GPOINTER_TO_INT(data);
    g_autoptr(Event) event = NULL;

    if (mode != MODE_INTERRUPT && skip_without_pebs()) {
        return;
    }
    event = sampler_open(in_both_rings(without_registers(
        sampling_attr(CYCLES, mode, facts.min_period))));
    measure(spin, 20 * TURNS, NULL);
    g_assert_cmpuint(ledger_of_cpu(0).delivered, >, 0);
}

void add_clock_cases(void)
{
    add_case("clock", "cycles", test_cycles, NULL);
    add_case("clock", "idle", test_idle, NULL);
    add_case("clock", "instructions", test_instructions, NULL);
    add_case("clock", "interrupts", test_interrupts, NULL);
    add_case("clock", "multi-record", test_multi_record, NULL);
    add_case("clock", "full-buffer", test_full_buffer, NULL);
    add_case("clock", "shortest-period", test_shortest_period,
             GINT_TO_POINTER(MODE_INTERRUPT));
    add_case("clock", "shortest-precise-period", test_shortest_period,
             GINT_TO_POINTER(MODE_AUTO_RELOAD));
}
