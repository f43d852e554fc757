/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The TSC as the handler of an overflow interrupt reads it.
 */

#ifndef HW_VPMU_HANDLER_CLOCK_H
#define HW_VPMU_HANDLER_CLOCK_H

#include "hw/vpmu/util.h"

/* Zeroing it is always safe, as that only moves the TSC forward. */
typedef struct VPMUHandlerClock {
    uint64_t last_tsc;          /* the true one, at the last call */
    uint64_t lag;               /* behind the true TSC */
    uint64_t hidden_ticks;      /* of the latest handler */
    uint64_t return_ip;
    unsigned return_count;      /* NMIs that have yet to return to that IP */
    unsigned reads_left;        /* 0 outside a handler */
} VPMUHandlerClock;

/* The vCPU has taken the NMI of an overflow, at the linear address @ip. */
void vpmu_handler_clock_enter(VPMUHandlerClock *clock, uint64_t tsc,
                              uint64_t ip);

/*
 * An IRET has gone to @ip.  True if that ends the handler.  Here and below,
 * code that @is_interruptible is outside the handler in any case.
 */
bool vpmu_handler_clock_return(VPMUHandlerClock *clock, uint64_t ip,
                               bool is_interruptible);

void vpmu_handler_clock_leave(VPMUHandlerClock *clock, uint64_t tsc);

/* The guest reads @tsc.  Returns how many ticks to subtract from it. */
uint64_t vpmu_handler_clock_read(VPMUHandlerClock *clock, uint64_t tsc,
                                 bool is_interruptible);

#endif
