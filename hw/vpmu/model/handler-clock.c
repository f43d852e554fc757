/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An emulated interrupt handler takes tens of times as long as a real one, and
 * guests measure that.  They lower their sample rate if a handler is slow, and
 * shorten the period if samples are far apart, which makes handlers more
 * frequent still.  So the TSC that a handler reads leaves most of its time out.
 * It never decreases, and the first read outside a handler is true again.
 */

#include "hw/vpmu/handler-clock.h"

#define TICKS_PER_READ 128
/* A handler that reads more often is waiting for time to pass. */
#define MAX_READS 256
/* The most that a handler inherits: about 10 ms. */
#define MAX_INHERITED_LAG VPMU_BIT(25)
/* Code between two close interrupts is slow too, as it is near a deadline. */
#define GAP_DIVISOR 8

void vpmu_handler_clock_enter(VPMUHandlerClock *clock, uint64_t tsc,
                              uint64_t ip)
{
    /* A nested NMI is part of the handler that it interrupts. */
    if (!clock->reads_left) {
        uint64_t gap = tsc - clock->last_tsc;
        /* Samples keep their true times unless handlers take most of it. */
        bool is_overloaded = gap < clock->hidden_ticks;

        *clock = (VPMUHandlerClock) {
            .last_tsc = tsc,
            .return_ip = ip,
            .lag = is_overloaded && clock->lag <= MAX_INHERITED_LAG
                   ? clock->lag + gap - gap / GAP_DIVISOR : 0,
        };
    }
    clock->return_count += ip == clock->return_ip;
    clock->reads_left = MAX_READS;
}

/* A fault in the handler has an IRET too, and lets a nested NMI in. */
bool vpmu_handler_clock_return(VPMUHandlerClock *clock, uint64_t ip,
                               bool is_interruptible)
{
    return clock->reads_left &&
           (is_interruptible ||
            (ip == clock->return_ip && !--clock->return_count));
}

void vpmu_handler_clock_leave(VPMUHandlerClock *clock, uint64_t tsc)
{
    vpmu_handler_clock_read(clock, tsc, false);
    clock->reads_left = 0;
}

uint64_t vpmu_handler_clock_read(VPMUHandlerClock *clock, uint64_t tsc,
                                 bool is_interruptible)
{
    uint64_t elapsed = tsc - clock->last_tsc;
    uint64_t hidden = elapsed - MIN(elapsed, TICKS_PER_READ);

    if (is_interruptible || !clock->reads_left) {
        *clock = (VPMUHandlerClock) { };
        return 0;
    }
    clock->reads_left--;
    clock->last_tsc = tsc;
    clock->hidden_ticks += hidden;
    clock->lag += hidden;
    return clock->lag;
}
