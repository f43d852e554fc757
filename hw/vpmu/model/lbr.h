/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Writing the LBR.  It is inline, as the loop over branches is hot.
 */

#ifndef HW_VPMU_MODEL_LBR_H
#define HW_VPMU_MODEL_LBR_H

#include "internal.h"

/* Bits that a format keeps of each address, and those that it adds. */
typedef struct LbrLayout {
    uint64_t from_bits, from_if_wrong;
    uint64_t to_bits, to_flags;
    uint64_t info_if_wrong;
    bool has_types;
} LbrLayout;

typedef struct LbrWriter {
    LbrLayout layout;
    VPMULbrEntry *ring;
    uint64_t top, mask;
    bool call_stack;
    VPMULbrEntry spare;
} LbrWriter;

const LbrLayout *vpmu_lbr_layout(VPMULbrFormat format);

static inline LbrWriter lbr_open(VPMUCore *core)
{
    const VPMUProfile *profile = core->config->profile;

    return (LbrWriter) {
        .layout = *vpmu_lbr_layout(profile->lbr_format),
        .ring = core->state.lbr,
        .top = core->state.regs[VPMU_REG_LBR_TOS],
        .mask = MAX(profile->lbr_depth, 1) - 1,
        .call_stack = core->derived.call_stack,
    };
}

static inline void lbr_close(VPMUCore *core, const LbrWriter *lbr)
{
    core->state.regs[VPMU_REG_LBR_TOS] = lbr->top & lbr->mask;
}

/* Whether a branch is recorded is hard to predict, so it takes no branch. */
static inline void lbr_offer(LbrWriter *lbr, const VPMUTrace *t, bool recorded,
                             bool wrong)
{
    static const uint64_t types[16] = {
        [VPMU_OUT_INDIRECT_JUMP] = 1ull << 56, [VPMU_OUT_JUMP] = 2ull << 56,
        [VPMU_OUT_INDIRECT_CALL] = 3ull << 56, [VPMU_OUT_CALL] = 4ull << 56,
        [VPMU_OUT_RETURN] = 5ull << 56, [VPMU_OUT_FAR] = 8ull << 56,
    };
    enum { CALL_BYTES = 5 };
    const LbrLayout *layout = &lbr->layout;
    VPMUOutcome kind = vpmu_trace_kind(t);
    uint64_t to = vpmu_trace_target(t), if_wrong = -(uint64_t)wrong;
    VPMULbrEntry *places[2];

    if (lbr->call_stack && recorded) {
        if (kind == VPMU_OUT_RETURN) {
            lbr->ring[lbr->top-- & lbr->mask] = (VPMULbrEntry) { };
            return;
        }
        /* A call of the next instruction only asks where it is. */
        recorded = kind != VPMU_OUT_CALL || to != t->address + CALL_BYTES;
    }
    lbr->top += recorded;
    places[false] = &lbr->spare;
    places[true] = &lbr->ring[lbr->top & lbr->mask];
    *places[recorded] = (VPMULbrEntry) {
        (t->address & layout->from_bits) | (layout->from_if_wrong & if_wrong),
        (to & layout->to_bits) | layout->to_flags,
        (layout->info_if_wrong & if_wrong) |
        (layout->has_types ? types[kind] : 0),
    };
}

#endif
