/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Code whose cost is known to the instruction.
 */

#ifndef GUEST_WORKLOADS_H
#define GUEST_WORKLOADS_H

#include <stdint.h>

typedef struct Cost {
    uint64_t instructions, loads, stores, branches, conditionals;
} Cost;

/* A loop in workloads.S. It does not follow the C calling convention. */
typedef const char Workload[];

extern Workload spin, ladder, shuttle, mixed, touch_pages, copy_pages,
    call_kernel, raise_signals, fault_and_skip, await_alarms, patch_self,
    lock_misaligned, change_cpu, spin_then_rdpmc;

/* Signal handlers, and the code that they return to. */
extern const char handler_return[], handler_skip[], handler_flag[],
    signal_restorer[];

/* Runs a workload with all events of this thread on, then turns them off. */
void measure(Workload workload, uint64_t turns, void *memory);

/* What measure() puts in the XMM registers. */
extern const uint64_t xmm_marks[32];

/* Leaves the events as they are. */
void spin_unmeasured(uint64_t turns);

/* What measure() adds in user mode: CALL; then RET, MOV, MOV and SYSCALL. */
#define MEASURE_COST ((Cost) { 5, 1, 1, 3, 0 })
#define SPIN_TURN { 2, 0, 0, 1, 1 }
#define CALL_KERNEL_TURN { 4, 0, 0, 2, 1 }
#define MIXED_TURN { 14, 5, 4, 5, 2 }

static inline Cost cost_add(Cost sum, uint64_t times, Cost each)
{
    sum.instructions += times * each.instructions;
    sum.loads += times * each.loads;
    sum.stores += times * each.stores;
    sum.branches += times * each.branches;
    sum.conditionals += times * each.conditionals;
    return sum;
}

static inline uint64_t cost_cycles(Cost cost)
{
    return cost.instructions + cost.loads + 3 * cost.branches;
}

/* The operand of await_alarms. */
typedef struct Alarms {
    uint64_t itimerval[4];
    uint64_t rang, polls;
} Alarms;

/* The operand of spin_then_rdpmc, which fills in the last two. */
typedef struct Reading {
    const void *header_page;
    uint64_t offset, counter;
} Reading;

/* From the start of measure() to that RDPMC, without the turns. */
#define READING_COST ((Cost) { 6, 3, 2, 1, 0 })

#endif
