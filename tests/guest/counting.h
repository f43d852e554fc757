/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checks of exact counts.
 */

#ifndef GUEST_COUNTING_H
#define GUEST_COUNTING_H

#include "event.h"

/* The events that fit on the counters at once. The others are NULL. */
typedef struct Batch {
    Event *events[QUANTITIES];
} Batch;

/* How many batches it takes to cover every quantity that is modelled. */
unsigned batch_count(void);
Batch *batch_open(unsigned number);
void batch_close(Batch *batch);
void expect_counts(const Batch *batch, Cost cost);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_close)

/* Measures the workload twice, as the second run finds its code translated. */
void check_batch(unsigned number, Workload workload, Cost turn, uint64_t turns,
                 void *memory);
void check_counts(Workload workload, Cost turn, uint64_t turns, void *memory);

/* Events that hold the first so many general counters during measure(). */
GPtrArray *occupy_counters(int counters);

/* Measures spin_then_rdpmc, and checks the count that it read. */
void check_rdpmc(const Event *event, Quantity quantity, uint64_t turns);

#endif
