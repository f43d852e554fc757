/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "counting.h"

#include "facts.h"
#include "system.h"

/* Returns the batch of a quantity that needs a general counter. */
static unsigned batch_of(Quantity quantity)
{
    unsigned earlier = 0;

    for (Quantity other = 0; other < quantity; other++) {
        earlier += quantity_is_modelled(other) &&
                   !quantity_has_fixed_counter(other);
    }
    return earlier / facts.counters;
}

static bool is_in_batch(Quantity quantity, unsigned number)
{
    return quantity_is_modelled(quantity) &&
           (quantity_has_fixed_counter(quantity) ||
            batch_of(quantity) == number);
}

unsigned batch_count(void)
{
    unsigned last = 0;

    for (Quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        last += !is_in_batch(quantity, last) && is_in_batch(quantity, last + 1);
    }
    return last + 1;
}

Batch *batch_open(unsigned number)
{
    Batch *batch = g_new0(Batch, 1);

    for (Quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        if (is_in_batch(quantity, number)) {
            batch->events[quantity] = event_open(counting_attr(quantity), NULL);
        }
    }
    return batch;
}

void batch_close(Batch *batch)
{
    for (Quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        g_clear_pointer(&batch->events[quantity], event_close);
    }
    g_free(batch);
}

void expect_counts(const Batch *batch, Cost cost)
{
    for (Quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        if (batch->events[quantity]) {
            g_assert_cmpuint(event_read(batch->events[quantity]).count, ==,
                             quantity_of(cost, quantity));
        }
    }
}

void check_batch(unsigned number, Workload workload, Cost turn, uint64_t turns,
                 void *memory)
{
    g_autoptr(Batch) batch = batch_open(number);

    for (unsigned runs = 1; runs <= 2; runs++) {
        measure(workload, turns, memory);
        expect_counts(batch, cost_add((Cost) { }, runs,
                                      cost_add(MEASURE_COST, turns, turn)));
    }
}

void check_counts(Workload workload, Cost turn, uint64_t turns, void *memory)
{
    for (unsigned number = 0; number < batch_count(); number++) {
        check_batch(number, workload, turn, turns, memory);
    }
}

GPtrArray *occupy_counters(int counters)
{
    GPtrArray *events = events_new();
    Attr attr = counting_attr(BRANCHES);

    /* Linux places pinned events first, and from the lowest counter up. */
    attr.pinned = true;
    for (int i = 0; i < counters; i++) {
        g_ptr_array_add(events, event_open(attr, NULL));
    }
    return events;
}

void check_rdpmc(const Event *event, Quantity quantity, uint64_t turns)
{
    static const Cost turn = SPIN_TURN;
    Reading reading = { event->header_page };
    uint64_t mask = (UINT64_C(1) << facts.counter_width) - 1;

    measure_undisturbed(spin_then_rdpmc, turns, &reading);
    g_assert_true(event->header_page->cap_user_rdpmc);
    g_assert_cmpuint(event->header_page->pmc_width, ==, facts.counter_width);
    g_assert_cmphex(reading.counter, <=, mask);
    g_assert_cmpuint((reading.offset + reading.counter) & mask, ==,
                     quantity_of(cost_add(READING_COST, turns, turn),
                                 quantity));
}
