/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Perf events of the calling thread, and their rings.
 */

#ifndef GUEST_EVENT_H
#define GUEST_EVENT_H

#include <asm/perf_regs.h>
#include <glib.h>
#include <linux/perf_event.h>
#include <stdbool.h>

#include "workloads.h"

#define XMM_REGS (~UINT64_C(0) << PERF_REG_X86_XMM0)

typedef struct perf_event_attr Attr;

typedef enum Quantity {
    INSTRUCTIONS,
    CYCLES,
    BRANCHES,
    CONDITIONALS,
    LOADS,
    STORES,
    REF_CYCLES,
    QUANTITIES
} Quantity;

typedef struct Event {
    int fd;
    Attr attr;
    struct perf_event_mmap_page *header_page;
    size_t ring_size;
} Event;

typedef struct Totals {
    uint64_t count, time_enabled, time_running, lost;
} Totals;

typedef struct Sample {
    bool exact, user;
    uint64_t ip, address, period, weight;
    uint64_t regs_mask, regs[PERF_REG_X86_XMM_MAX];
} Sample;

/* What a ring held. */
typedef struct Records {
    GArray *samples;
    uint64_t of_type[PERF_RECORD_MAX];
    uint64_t total;
    uint64_t lost;          /* the sum over PERF_RECORD_LOST */
    uint64_t lost_samples;  /* the sum over PERF_RECORD_LOST_SAMPLES */
} Records;

uint64_t quantity_of(Cost cost, Quantity quantity);
bool quantity_is_modelled(Quantity quantity);
bool quantity_has_fixed_counter(Quantity quantity);

/* An event that counts in user mode, and is off until measure(). */
Attr counting_attr(Quantity quantity);
Attr software_attr(uint64_t config);

/* Returns the errno with which Linux refuses the event, or 0. */
int event_refusal(Attr attr, const Event *leader);
Event *event_open(Attr attr, const Event *leader);
Event *event_open_on_cpu(Attr attr, int cpu);
void event_switch(const Event *event, bool on);
void event_close(Event *event);
Totals event_read(const Event *event);

void event_map(Event *event, size_t ring_pages);

/* Takes all that the ring holds, and gives its room back. */
Records *event_take_records(Event *event);
void records_free(Records *records);

static inline const Sample *records_sample(const Records *records, size_t i)
{
    return &g_array_index(records->samples, Sample, i);
}

/* An array that closes its events. */
GPtrArray *events_new(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Event, event_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Records, records_free)

#endif
