/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What instructions did, for the events that no lane can tell: misses, and
 * branches by their kind and direction.
 */

#ifndef HW_VPMU_OUTCOME_H
#define HW_VPMU_OUTCOME_H

#include "hw/vpmu/util.h"

/* Kinds of trace entry.  Each is also an outcome that an event can count. */
typedef enum VPMUOutcome {
    VPMU_OUT_LOAD,
    VPMU_OUT_STORE,
    VPMU_OUT_NOT_TAKEN,
    /* Taken branches, in the order of the bits of MSR_LBR_SELECT: */
    VPMU_OUT_CONDITIONAL,
    VPMU_OUT_CALL,
    VPMU_OUT_INDIRECT_CALL,
    VPMU_OUT_RETURN,
    VPMU_OUT_INDIRECT_JUMP,
    VPMU_OUT_JUMP,
    VPMU_OUT_FAR,

    /* From the models.  The first seven are a load's, and then a store's. */
    VPMU_OUT_L1_MISS,
    VPMU_OUT_L2_MISS = VPMU_OUT_L1_MISS + 2,
    VPMU_OUT_L3_MISS = VPMU_OUT_L2_MISS + 2,
    VPMU_OUT_L2_HIT = VPMU_OUT_L3_MISS + 2,
    VPMU_OUT_L3_HIT = VPMU_OUT_L2_HIT + 2,
    VPMU_OUT_DTLB_MISS = VPMU_OUT_L3_HIT + 2,
    VPMU_OUT_L1_HIT = VPMU_OUT_DTLB_MISS + 2,
    VPMU_OUT_FETCH = VPMU_OUT_L1_HIT + 2,
    VPMU_OUT_ICACHE_MISS,
    VPMU_OUT_ITLB_MISS,
    VPMU_OUT_MISPREDICT,
    VPMU_OUT_NEVER,
    VPMU_OUTCOMES
} VPMUOutcome;

#define VPMU_OUT(name) (1u << VPMU_OUT_##name)
#define VPMU_OUT_STORES(name) (VPMU_OUT(name) << 1)
#define VPMU_OUT_BOTH(name) (VPMU_OUT(name) | VPMU_OUT_STORES(name))
#define VPMU_OUT_NEAR_TAKEN \
    ((uint32_t)VPMU_BITS(VPMU_OUT_JUMP, VPMU_OUT_CONDITIONAL))

/* The most lines that one branch fetches, for the code that led up to it. */
#define VPMU_MAX_FETCH_LINES 16

/*
 * A branch has its own address, and in its tag the distance to its target.
 * Generated code writes these, so most tags fit a 32-bit immediate.
 */
typedef struct VPMUTrace {
    uint64_t address;           /* linear */
    int64_t tag;                /* 0 for none */
} VPMUTrace;

/* This leaves 57 bits, the width of an address under five-level paging. */
#define VPMU_TRACE_DISTANCE_SHIFT 7

static inline int64_t vpmu_trace_tag(VPMUOutcome kind, unsigned context,
                                     uint64_t distance)
{
    /* A load's kind is 0, so a dummy distance keeps its tag from being 0. */
    distance |= kind == VPMU_OUT_LOAD;
    return distance << VPMU_TRACE_DISTANCE_SHIFT | context << 4 | kind;
}

static inline VPMUOutcome vpmu_trace_kind(const VPMUTrace *trace)
{
    return trace->tag & 0xf;
}

static inline unsigned vpmu_trace_context(const VPMUTrace *trace)
{
    return trace->tag >> 4 & 0x7;
}

/* Cheaper than comparing the above, in a loop. */
static inline bool vpmu_trace_has_context(const VPMUTrace *trace,
                                          unsigned context)
{
    return (trace->tag & 0x70) == context << 4;
}

/* The sum is modulo 2^57, and sign-extended to a canonical address. */
static inline uint64_t vpmu_trace_target(const VPMUTrace *trace)
{
    int64_t sum = (trace->address << VPMU_TRACE_DISTANCE_SHIFT) + trace->tag;

    return sum >> VPMU_TRACE_DISTANCE_SHIFT;
}

/* An instruction has one entry of each at most. */
enum { VPMU_SLOT_LOAD, VPMU_SLOT_STORE, VPMU_SLOT_BRANCH, VPMU_SLOTS_PER_INSN };

/* The streams are independent, and each costs nothing until it is wanted. */
enum { VPMU_STREAM_DATA, VPMU_STREAM_BRANCHES, VPMU_STREAMS };

static inline unsigned vpmu_stream_of(unsigned slot)
{
    return slot == VPMU_SLOT_BRANCH ? VPMU_STREAM_BRANCHES : VPMU_STREAM_DATA;
}

typedef enum VPMUCacheId {
    VPMU_L1D, VPMU_L1I, VPMU_L2, VPMU_L3, VPMU_DTLB, VPMU_ITLB, VPMU_CACHES
} VPMUCacheId;

/* Of 64-byte lines.  A cache with no sets is not there. */
typedef struct VPMUGeometry {
    uint32_t sets, ways;
} VPMUGeometry;

typedef struct VPMUCache {
    uint32_t *tags;             /* in each set, the last used comes first */
    uint32_t set_mask, ways;
} VPMUCache;

#define VPMU_PREDICTOR_BITS 14

/* Any bytes are a valid state of it, and of the tags that follow. */
typedef struct VPMUHistory {
    uint8_t directions[1 << VPMU_PREDICTOR_BITS];
    uint32_t targets[1024];
    uint32_t calls[32];
    uint32_t depth, path;
    uint64_t fetched[2];        /* where each ring's straight run began */
    uint32_t tags[];
} VPMUHistory;

typedef struct VPMUModels {
    VPMUGeometry geometry[VPMU_DTLB];   /* from the host, as CPUID has it */
    VPMUHistory *history;       /* NULL until a guest needs it */
    uint32_t history_size;
    VPMUCache caches[VPMU_CACHES];
} VPMUModels;

/* Give the models their memory, if they have none. */
void vpmu_models_start(VPMUModels *models);
void vpmu_models_stop(VPMUModels *models);

#endif
