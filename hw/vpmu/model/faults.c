/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When a fault fires, and the faults that belong to no other file's path.
 *
 * Each vCPU counts its own chances, so that a run repeats however the vCPUs
 * interleave.
 */

#include "internal.h"

/* SplitMix64's finaliser: dice with no state to save. */
static uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static uint64_t matching_counters(const VPMUCore *core, const VPMUFault *fault,
                                  uint64_t counters)
{
    uint64_t wrap = vpmu_count_mask(core->config) + 1;

    if (fault->counter) {
        counters &= fault->counter;
    }
    VPMU_FOR_EACH_BIT(counter, fault->period_below ? counters : 0) {
        if (wrap - core->state.reloads[counter] >= fault->period_below) {
            counters &= ~VPMU_BIT(counter);
        }
    }
    return counters;
}

static bool takes_chance(const VPMUCore *core, unsigned slot, uint64_t chance)
{
    const VPMUFault *fault = &core->faults.faults[slot];
    uint64_t dice = mix(mix(mix(core->seed) + slot + 1) + chance) >> 32;

    if (dice < fault->skip_below || chance < fault->nth) {
        return false;
    }
    if (fault->every) {
        return (chance - fault->nth) % fault->every == 0;
    }
    return !fault->nth || chance == fault->nth;
}

static bool offer_chance(VPMUCore *core, unsigned slot, uint64_t counters)
{
    const VPMUFault *fault = &core->faults.faults[slot];

    counters = matching_counters(core, fault, counters);
    if (!counters || !takes_chance(core, slot, ++core->fault_chances[slot])) {
        return false;
    }
    core->ledger.faults_fired[slot]++;
    vpmu_note(core, VPMU_NOTE_FAULT, fault->kind, counters);
    return true;
}

const VPMUFault *vpmu_fault_offer(VPMUCore *core, VPMUFaultKind kind,
                                  uint64_t counters)
{
    for (unsigned slot = 0; slot < core->faults.count; slot++) {
        if (core->faults.faults[slot].kind == kind &&
            offer_chance(core, slot, counters)) {
            return &core->faults.faults[slot];
        }
    }
    return NULL;
}

/* How often the same fault has fired at boot, under the present set. */
static uint64_t fired_at_boot(const VPMUCore *core, const VPMUFault *fault)
{
    for (unsigned slot = 0; slot < core->faults.count; slot++) {
        if (vpmu_fault_acts_at_boot(fault) &&
            g_str_equal(core->faults.faults[slot].spec, fault->spec)) {
            return core->ledger.faults_fired[slot];
        }
    }
    return 0;
}

void vpmu_core_arm_faults(VPMUCore *core, const VPMUFaultSet *set,
                          uint64_t seed)
{
    uint64_t fired[VPMU_MAX_FAULTS] = { };

    for (unsigned slot = 0; slot < set->count; slot++) {
        fired[slot] = fired_at_boot(core, &set->faults[slot]);
    }
    memcpy(core->ledger.faults_fired, fired, sizeof(fired));
    memset(core->fault_chances, 0, sizeof(core->fault_chances));
    core->faults = *set;
    core->seed = seed;
}

void vpmu_core_clear_ledger(VPMUCore *core)
{
    vpmu_ledger_clear(&core->ledger);
    /* What a fault did at boot is still in force. */
    for (unsigned slot = 0; slot < core->faults.count; slot++) {
        if (!vpmu_fault_acts_at_boot(&core->faults.faults[slot])) {
            core->ledger.faults_fired[slot] = 0;
        }
    }
}

void vpmu_faults_at_reset(VPMUCore *core)
{
    for (unsigned slot = 0; slot < core->faults.count; slot++) {
        const VPMUFault *fault = &core->faults.faults[slot];
        uint64_t counters;

        if (!vpmu_fault_acts_at_boot(fault)) {
            continue;
        }
        counters = (fault->counter | fault->mask) ?:
                   VPMU_BITS(MIN(fault->count, core->config->counters) - 1, 0);
        counters &= vpmu_all_counters(core->config);
        if (offer_chance(core, slot, counters)) {
            core->config->profile->vendor->leave_running(core, counters);
        }
    }
}

void vpmu_faults_after_overflow(VPMUCore *core, uint64_t overflowed)
{
    VPMU_FOR_EACH_BIT(counter, overflowed & core->derived.interrupting &
                               ~core->derived.tagging) {
        const VPMUFault *fault =
            vpmu_fault_fires(core, VPMU_FAULT_REOVERFLOW, VPMU_BIT(counter));

        if (fault) {
            core->state.reoverflows_left[counter] = fault->count;
        }
    }
    vpmu_pmi_offer_spurious(core, overflowed);
}

/*
 * Before the handler's acknowledgement a second overflow would vanish in the
 * status bit of the first, and its reload of the counter would undo one.  So
 * this comes after whichever of the two the vendor's handlers do last.
 */
void vpmu_faults_after_service(VPMUCore *core, unsigned counter)
{
    VPMUCoreState *state = &core->state;
    uint64_t bit = VPMU_BIT(counter);

    if (!(core->derived.programmed & bit)) {
        state->reoverflows_left[counter] = 0;
    }
    if (state->reoverflows_left[counter] &&
        !(state->regs[VPMU_REG_GLOBAL_STATUS] & bit)) {
        state->reoverflows_left[counter]--;
        state->counts[counter] = 0;
        vpmu_counter_overflow(core, bit, 0);
        vpmu_pmi_raise(core, bit, bit);
    }
}
