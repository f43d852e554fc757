/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What Intel's registers ask of the LBR and of BTS.
 */

#include "intel.h"

/* For each bit of MSR_LBR_SELECT, its inverse in IA32_LBR_CTL. */
static const uint8_t enabled_by[] = { 1, 2, 16, 19, 20, 21, 18, 17, 22 };

#define LBR_CTL_CALL_STACK VPMU_BIT(3)

static uint64_t select_of(uint64_t ctl)
{
    uint64_t select = ctl & LBR_CTL_CALL_STACK ? LBR_SELECT_CALL_STACK : 0;

    for (unsigned bit = 0; bit < G_N_ELEMENTS(enabled_by); bit++) {
        select |= (~ctl >> enabled_by[bit] & 1) << bit;
    }
    return select;
}

static void derive_lbr(VPMUCore *core)
{
    const uint64_t *regs = core->state.regs;

    if (regs[VPMU_REG_GLOBAL_STATUS] & GLOBAL_STATUS_LBR_FRZ) {
        return;
    }
    if (!vpmu_has_architectural_lbr(core->config)) {
        if (regs[VPMU_REG_DEBUGCTL] & DEBUGCTL_LBR) {
            vpmu_derive_lbr(core, regs[VPMU_REG_LBR_SELECT]);
        }
    } else if (regs[VPMU_REG_LBR_CTL] & LBR_CTL_ENABLE) {
        vpmu_derive_lbr(core, select_of(regs[VPMU_REG_LBR_CTL]));
    }
}

static void derive_bts(VPMUCore *core, uint64_t debugctl)
{
    VPMUCounterSetup *setup = &core->derived.setups[VPMU_BTS_CAUSE];
    bool user = !(debugctl & DEBUGCTL_BTS_OFF_USR);
    bool kernel = !(debugctl & DEBUGCTL_BTS_OFF_OS);

    core->derived.bts_contexts =
        user * VPMU_BIT(VPMU_CONTEXT_USER) | kernel * VPMU_BIT(0);
    /* The ledger has its interrupts under the event of all branches. */
    setup->measure.code = 0x00c4;
    setup->rings = user * VPMU_RING_USER | kernel * VPMU_RING_KERNEL;
}

bool vpmu_core_take_single_step(VPMUCore *core, bool has_branched)
{
    uint64_t *debugctl = &core->state.regs[VPMU_REG_DEBUGCTL];

    if ((*debugctl & DEBUGCTL_BTF) && !has_branched) {
        return false;
    }
    *debugctl &= ~DEBUGCTL_BTF;
    return true;
}

void vpmu_intel_derive_branches(VPMUCore *core)
{
    uint64_t debugctl = core->state.regs[VPMU_REG_DEBUGCTL];

    if (core->config->lbr) {
        derive_lbr(core);
    }
    if (core->config->bts && (debugctl & DEBUGCTL_TR) &&
        (debugctl & DEBUGCTL_BTS)) {
        derive_bts(core, debugctl);
    }
}
