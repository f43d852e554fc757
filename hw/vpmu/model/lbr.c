/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The last branch records: their formats and filters, for both vendors.
 */

#include "lbr.h"
#include "msrs.h"

#define ALL VPMU_BITS(63, 0)
#define TOP VPMU_BIT(63)
#define AMD_VALID_AND_SPECULATIVE VPMU_BITS(63, 62)

#define SELECT_KERNEL VPMU_BIT(0)
#define SELECT_USER VPMU_BIT(1)
#define SELECT_KINDS_SHIFT 2

/* Elapsed cycles and the TSX flags are always zero. */
static const LbrLayout layouts[] = {
    [VPMU_LBR_PLAIN] = { ALL, 0, ALL },
    [VPMU_LBR_FLAGS] = { ~TOP, TOP, ALL },
    [VPMU_LBR_TSX_FLAGS] = { VPMU_BITS(60, 0), TOP, ALL },
    [VPMU_LBR_INFO] = { ALL, 0, ALL, 0, TOP },
    [VPMU_LBR_CYCLES_IN_TO] = { ~TOP, TOP, VPMU_BITS(47, 0) },
    [VPMU_LBR_INFO_WITHOUT_TSX] = { ALL, 0, ALL, 0, TOP },
    [VPMU_LBR_AMD_V2] = {
        ~TOP, TOP, VPMU_BITS(60, 0), AMD_VALID_AND_SPECULATIVE
    },
}, architectural = { ALL, 0, ALL, 0, TOP, true };

const LbrLayout *vpmu_lbr_layout(VPMULbrFormat format)
{
    return format == VPMU_LBR_ARCHITECTURAL ? &architectural : &layouts[format];
}

void vpmu_derive_lbr(VPMUCore *core, uint64_t select)
{
    uint32_t kinds = (~select >> SELECT_KINDS_SHIFT << VPMU_OUT_CONDITIONAL) &
                     (VPMU_OUT_NEAR_TAKEN | VPMU_OUT(FAR));

    core->derived.call_stack = select & LBR_SELECT_CALL_STACK;
    /* SMM has an address space of its own, and goes unrecorded. */
    VPMU_FOR_EACH_BIT(context, VPMU_ANYWHERE & ~VPMU_IN_SMM) {
        if (!(select & (context & VPMU_CONTEXT_USER ? SELECT_USER
                                                    : SELECT_KERNEL))) {
            core->derived.recorded[context] = kinds;
        }
    }
}

VPMULbrEntry *vpmu_lbr_entry(const VPMUCore *core, unsigned n)
{
    uint64_t place = (core->state.regs[VPMU_REG_LBR_TOS] - n) &
                     (core->config->profile->lbr_depth - 1);

    return (VPMULbrEntry *)&core->state.lbr[place % VPMU_MAX_LBR_DEPTH];
}

static uint64_t *register_of(const VPMUCore *core, unsigned n)
{
    unsigned place = n & LBR_ENTRY_BITS;
    VPMULbrEntry *entry = vpmu_lbr_entry(
        core, core->config->profile->lbr_format >= VPMU_LBR_AMD_V2
              ? place : core->state.regs[VPMU_REG_LBR_TOS] - place);

    return n >= LBR_INFO ? &entry->info : n >= LBR_TO ? &entry->to
                                                      : &entry->from;
}

uint64_t vpmu_read_lbr(const VPMUCore *core, unsigned n)
{
    return *register_of(core, n);
}

bool vpmu_write_lbr(VPMUCore *core, unsigned n, uint64_t value)
{
    *register_of(core, n) = value;
    return true;
}
