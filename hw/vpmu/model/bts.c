/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The branch trace store, and the ledger's account of it.
 */

#include "pebs.h"

static VPMUBtsTally append(VPMUCore *core, const VPMUTrace *branch,
                           bool *wants_pmi)
{
    bool wraps = !(core->state.regs[VPMU_REG_DEBUGCTL] & DEBUGCTL_BTINT);
    const uint64_t record[] = {
        GUINT64_TO_LE(branch->address),
        GUINT64_TO_LE(vpmu_trace_target(branch)), 0
    };
    VPMUBuffer buffer;

    if (!vpmu_buffer_open_ds(core, DS_BTS_BASE, &buffer) ||
        !vpmu_buffer_is_sane(&buffer)) {
        return VPMU_BTS_LOST_UNMAPPED;
    }
    if (wraps && buffer.maximum - buffer.index < sizeof(record)) {
        buffer.index = buffer.base;
    }
    /* Its interrupt was raised at the threshold, and is no more due now. */
    if (buffer.maximum - buffer.index < sizeof(record)) {
        return VPMU_BTS_LOST_BUFFER_FULL;
    }
    if (!vpmu_buffer_append_ds(core, DS_BTS_BASE, &buffer, record,
                               sizeof(record))) {
        return VPMU_BTS_LOST_UNMAPPED;
    }
    core->ledger.bts[VPMU_BTS_KERNEL] +=
        (branch->address | vpmu_trace_target(branch)) >> 63;
    *wants_pmi = !wraps && buffer.index >= buffer.threshold;
    return VPMU_BTS_WRITTEN;
}

void vpmu_bts_store(VPMUCore *core, const VPMUTrace *branch)
{
    uint64_t cause = VPMU_BIT(VPMU_BTS_CAUSE);
    bool wants_pmi = false;

    if (!branch->tag || vpmu_trace_kind(branch) == VPMU_OUT_NOT_TAKEN ||
        !(core->derived.bts_contexts >> vpmu_trace_context(branch) & 1)) {
        return;
    }
    core->ledger.bts[append(core, branch, &wants_pmi)]++;
    /* With no status bit: a driver without PEBS would not survive bit 62. */
    if (wants_pmi) {
        vpmu_pmi_raise(core, cause, cause);
    }
}
