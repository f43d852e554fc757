/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "event.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "facts.h"
#include "system.h"

uint64_t quantity_of(Cost cost, Quantity quantity)
{
    const uint64_t amounts[QUANTITIES] = {
        [INSTRUCTIONS] = cost.instructions,
        [CYCLES] = cost_cycles(cost),
        [BRANCHES] = cost.branches,
        [CONDITIONALS] = cost.conditionals,
        [LOADS] = cost.loads,
        [STORES] = cost.stores,
        [REF_CYCLES] = cost_cycles(cost),
    };

    return amounts[quantity];
}

Attr software_attr(uint64_t config)
{
    return (Attr) {
        .size = sizeof(Attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .disabled = true,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                       PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_LOST,
    };
}

Attr counting_attr(Quantity quantity)
{
    const struct {
        uint32_t type;
        uint64_t config;
    } codes[QUANTITIES] = {
        [INSTRUCTIONS] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
        [CYCLES] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
        [BRANCHES] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
        [CONDITIONALS] = { PERF_TYPE_RAW, facts.conditional_code },
        [LOADS] = { PERF_TYPE_RAW, facts.load_code },
        [STORES] = { PERF_TYPE_RAW, facts.store_code },
        [REF_CYCLES] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
    };
    Attr attr = software_attr(codes[quantity].config);

    attr.type = codes[quantity].type;
    attr.exclude_kernel = true;
    return attr;
}

bool quantity_is_modelled(Quantity quantity)
{
    Attr attr = counting_attr(quantity);

    return quantity == REF_CYCLES ? facts.ref_cycles
                                  : attr.type != PERF_TYPE_RAW || attr.config;
}

bool quantity_has_fixed_counter(Quantity quantity)
{
    return facts.fixed_counters && (quantity == INSTRUCTIONS ||
                                    quantity == CYCLES ||
                                    quantity == REF_CYCLES);
}

/* A CPU of -1 stands for the calling thread. */
static int try_open(Attr attr, const Event *leader, int cpu)
{
    /* Members that are on start together with their leader. */
    attr.disabled = !leader;
    return syscall(SYS_perf_event_open, &attr, cpu < 0 ? 0 : -1, cpu,
                   leader ? leader->fd : -1, 0);
}

int event_refusal(Attr attr, const Event *leader)
{
    int fd = try_open(attr, leader, -1);

    return fd < 0 ? errno : close(fd);
}

static Event *event_new(Attr attr, const Event *leader, int cpu)
{
    Event *event = g_new0(Event, 1);

    event->fd = must(try_open(attr, leader, cpu), "perf_event_open");
    event->attr = attr;
    return event;
}

Event *event_open(Attr attr, const Event *leader)
{
    return event_new(attr, leader, -1);
}

Event *event_open_on_cpu(Attr attr, int cpu)
{
    return event_new(attr, NULL, cpu);
}

void event_switch(const Event *event, bool on)
{
    must(ioctl(event->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
               0), "ioctl");
}

void event_map(Event *event, size_t ring_pages)
{
    event->ring_size = ring_pages * PAGE_BYTES;
    event->header_page = must_map(PAGE_BYTES + event->ring_size,
                                  PROT_READ | PROT_WRITE, MAP_SHARED,
                                  event->fd, 0);
}

void event_close(Event *event)
{
    if (event->header_page) {
        munmap(event->header_page, PAGE_BYTES + event->ring_size);
    }
    close(event->fd);
    g_free(event);
}

Totals event_read(const Event *event)
{
    Totals totals;

    must(read(event->fd, &totals, sizeof(totals)), "read");
    return totals;
}

GPtrArray *events_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)event_close);
}
