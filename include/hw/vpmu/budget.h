/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The work that a vCPU may do before the core must hear of it.
 *
 * Each context has one 64-bit word that packs a lane for each kind of work,
 * every lane topped by a guard bit.  A block of instructions subtracts its
 * cost; if that sets a guard it stores nothing and asks for a refill.  The top
 * bit of a grant is always set, so that a test against all ones cannot pass.
 */

#ifndef HW_VPMU_BUDGET_H
#define HW_VPMU_BUDGET_H

#include "hw/vpmu/core.h"

/* Lanes are as wide as ordinary code needs to empty them at the same pace. */
static inline unsigned vpmu_lane_shift(unsigned lane)
{
    static const uint8_t shifts[VPMU_LANES + 1] = { 0, 15, 28, 39, 51, 63 };

    return shifts[lane];
}

static inline uint64_t vpmu_lane_max(unsigned lane)
{
    return (1ull << (vpmu_lane_shift(lane + 1) - vpmu_lane_shift(lane) - 1)) -
           1;
}

static inline uint64_t vpmu_lane_get(uint64_t word, unsigned lane)
{
    return (word >> vpmu_lane_shift(lane)) & vpmu_lane_max(lane);
}

static inline uint64_t vpmu_lane_cost(unsigned lane, uint64_t amount)
{
    return amount << vpmu_lane_shift(lane);
}

static inline uint64_t vpmu_budget_guards(void)
{
    uint64_t guards = 0;

    for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
        guards |= vpmu_lane_cost(lane, vpmu_lane_max(lane) + 1);
    }
    return guards;
}

/* The most that one block may cost in any lane. */
#define VPMU_MAX_BLOCK_INSNS 64

typedef struct VPMUBudget {
    VPMUCore *core;
    uint64_t *words;            /* by context, where generated code has them */
    uint64_t granted[VPMU_CONTEXTS];
    uint64_t spent[VPMU_CONTEXTS][VPMU_LANES];  /* from earlier grants */
    uint64_t recent[VPMU_CONTEXTS][VPMU_LANES];
    uint8_t seen_contexts;      /* a bitmap; most guests use two */
    uint32_t free_refills;      /* whole words that fit before any deadline */
    uint64_t full[VPMU_LANES];  /* the largest grant */
    bool limited;
    /*
     * Each instruction with a trace must go to vpmu_budget_retire().  Only a
     * refill that returns false sets this.
     */
    bool is_checking;

    /* The last division.  As locals, hardening would clear them each time. */
    VPMUDeadline deadlines[VPMU_MAX_DEADLINES];
    unsigned deadline_count;
    uint64_t allowed[VPMU_CONTEXTS][VPMU_LANES];
} VPMUBudget;

/* A @lane_limit other than 0 caps every grant, to test the slow paths. */
void vpmu_budget_init(VPMUBudget *budget, VPMUCore *core, uint64_t *words,
                      uint32_t lane_limit);

/*
 * Tell the core what was spent and empty the words.  No charge may be
 * outstanding that could still be refunded.
 */
void vpmu_budget_settle(VPMUBudget *budget);

/*
 * Charge a block that its word refused, and refill the words.  Returns false,
 * with nothing charged, if a deadline lies inside the block.
 */
bool vpmu_budget_refill(VPMUBudget *budget, unsigned context, uint64_t cost);

/* After that: how many of its instructions surely come before the deadline. */
unsigned vpmu_budget_safe_insns(const VPMUBudget *budget, unsigned context,
                                uint64_t cost);

/*
 * Charge a completed instruction as if it were a block, whose traces the caller
 * must then log.  Returns false, with nothing charged, if the word has no room.
 */
bool vpmu_budget_charge(VPMUBudget *budget, unsigned context, uint64_t cost);

/* The same after a refill, which fails only at a deadline. */
bool vpmu_budget_recharge(VPMUBudget *budget, unsigned context, uint64_t cost);

/* For one that had no room, or is checked.  True if it met a deadline. */
bool vpmu_budget_retire(VPMUBudget *budget, uint64_t cost, VPMUInsn *insn);

#endif
