/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PERF_METRICS: how the slots of fixed counter 3 divide.
 *
 * It follows from the formula for cycles.  An instruction retires in one slot,
 * a load's extra cycle is memory bound, and the front end has the rest, a
 * branch's cycles being its fetch latency.  Nothing is speculated.
 */

#include "intel.h"

#define SLOTS (VPMU_FIRST_FIXED + 3)
#define WHOLE 0xff

enum {
    RETIRING, BAD_SPECULATION, FRONTEND_BOUND, BACKEND_BOUND,
    HEAVY_OPERATIONS, MISPREDICTS, FETCH_LATENCY, MEMORY_BOUND
};

/* The work is kept in counters that these profiles do not show the guest. */
static const struct {
    unsigned counter;
    uint64_t code;
    VPMULane lane;
    unsigned metric;
} parts[] = {
    { SLOTS + 1, 0x00c0, VPMU_LANE_INSNS, RETIRING },
    { SLOTS + 2, 0x81d0, VPMU_LANE_LOADS, BACKEND_BOUND },
    { SLOTS + 3, 0x00c4, VPMU_LANE_BRANCHES, FETCH_LATENCY },
};

/* The slots that one event of a part stands for. */
static unsigned slots_per_event(const VPMUCore *core, unsigned part)
{
    const VPMUEvent *slots = vpmu_profile_event(
        core->config->profile, vpmu_intel_fixed_code(SLOTS - VPMU_FIRST_FIXED));

    return parts[part].metric == RETIRING
           ? 1 : slots->quantity->weights[parts[part].lane];
}

void vpmu_intel_derive_topdown(VPMUCore *core)
{
    VPMUDerived *derived = &core->derived;

    if (!(derived->running & VPMU_BIT(SLOTS)) ||
        !(core->state.regs[VPMU_REG_GLOBAL_CTRL] & GLOBAL_PERF_METRICS)) {
        return;
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(parts); i++) {
        VPMUCounterSetup *setup = &derived->setups[parts[i].counter];

        *setup = derived->setups[SLOTS];
        if (vpmu_config_measure(core->config, parts[i].code, &setup->measure)) {
            derived->running |= VPMU_BIT(parts[i].counter);
        }
    }
}

uint64_t vpmu_intel_read_metrics(const VPMUCore *core, unsigned unused)
{
    uint64_t slots = core->state.counts[SLOTS];
    uint8_t metrics[8] = { };
    unsigned left = WHOLE;
    uint64_t value = 0;

    if (!slots) {
        return 0;
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(parts); i++) {
        uint64_t part =
            core->state.counts[parts[i].counter] * slots_per_event(core, i);

        metrics[parts[i].metric] =
            MIN((part * WHOLE + slots / 2) / slots, left);
        left -= metrics[parts[i].metric];
    }
    metrics[FRONTEND_BOUND] = metrics[FETCH_LATENCY] + left;
    metrics[MEMORY_BOUND] = metrics[BACKEND_BOUND];
    for (unsigned i = 0; i < core->config->profile->topdown_metrics; i++) {
        value |= (uint64_t)metrics[i] << (8 * i);
    }
    return value;
}

/* A guest restores the slots first, and these are fractions of them. */
bool vpmu_intel_write_metrics(VPMUCore *core, unsigned unused, uint64_t value)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(parts); i++) {
        uint8_t fraction = value >> (8 * parts[i].metric);

        vpmu_counter_set(core, parts[i].counter,
                         core->state.counts[SLOTS] * fraction /
                         (WHOLE * slots_per_event(core, i)));
    }
    return true;
}
