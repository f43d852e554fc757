/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The overflow interrupt, from its cause to the local APIC.  A vCPU has one in
 * flight for each LVT entry, LVTPC and IBS's: later causes merge into it, and
 * the first deadline stands.  Faults have another, so that a delayed interrupt
 * can be overtaken.
 */

#include "internal.h"

/* Far longer than a handler keeps LVTPC masked with a cause outstanding. */
#define MASKED_TOO_LONG 1000000

/* How soon one that the rate limit has held back is tried again. */
#define RETRY_INSNS 10000

#define NS_PER_SECOND 1000000000

static void launch(VPMUCore *core, VPMUPmi *pmi, uint64_t causes,
                   uint64_t counters, uint32_t delay)
{
    if (pmi->state == VPMU_PMI_NONE) {
        VPMULedgerRow *row = vpmu_counter_row(core, __builtin_ctzll(counters));

        row->tallies[VPMU_TALLY_PMI_RAISED]++;
        *pmi = (VPMUPmi) {
            .state = VPMU_PMI_SKIDDING,
            .insns_left = delay,
            .ledger_row = row - core->ledger.rows,
        };
        vpmu_note(core, VPMU_NOTE_PMI_RAISED, causes, 0);
    }
    pmi->causes |= causes;
}

static void launch_with_faults(VPMUCore *core, VPMUPmi *pmi, uint64_t causes,
                               uint64_t counters)
{
    uint32_t skid = core->config->skid;
    const VPMUFault *fault;

    if (vpmu_fault_fires(core, VPMU_FAULT_PMI_DROP, counters)) {
        vpmu_tally(core, vpmu_lowest(counters), VPMU_TALLY_PMI_RAISED);
        return;
    }
    fault = vpmu_fault_fires(core, VPMU_FAULT_PMI_EXTRA_STATUS, counters);
    if (fault) {
        core->state.regs[VPMU_REG_GLOBAL_STATUS] |= fault->mask;
        vpmu_core_update(core);
    }
    fault = vpmu_fault_fires(core, VPMU_FAULT_PMI_DELAY, counters);
    if (fault) {
        launch(core, &core->state.pmis[VPMU_PMI_FAULTY], causes, counters,
               skid + fault->insns);
    } else {
        launch(core, pmi, causes, counters, skid);
    }
}

static void launch_or_merge(VPMUCore *core, unsigned n, uint64_t causes,
                            uint64_t counters)
{
    VPMUPmi *pmi = &core->state.pmis[n];

    causes &= ~core->state.pmis[VPMU_PMI_FAULTY].causes;
    if (causes && pmi->state == VPMU_PMI_NONE) {
        launch_with_faults(core, pmi, causes, counters);
    } else {
        pmi->causes |= causes;
    }
}

void vpmu_pmi_raise(VPMUCore *core, uint64_t causes, uint64_t counters)
{
    uint64_t ibs = vpmu_ibs_counters(core->config);

    launch_or_merge(core, VPMU_PMI_USUAL, causes & ~ibs, counters & ~ibs);
    launch_or_merge(core, VPMU_PMI_IBS, causes & ibs, counters & ibs);
    core->config->profile->vendor->pmi_raised(core);
}

void vpmu_pmi_offer_spurious(VPMUCore *core, uint64_t counters)
{
    VPMUPmi *pmi = &core->state.pmis[VPMU_PMI_FAULTY];
    const VPMUFault *fault = pmi->state == VPMU_PMI_NONE
        ? vpmu_fault_fires(core, VPMU_FAULT_PMI_SPURIOUS, counters) : NULL;

    if (fault) {
        launch(core, pmi, 0, counters, fault->insns);
    }
}

void vpmu_core_hold_pmis(VPMUCore *core, int64_t ns)
{
    int64_t rate = core->config->max_pmi_rate;

    if (rate) {
        core->next_pmi_time = core->host->get_time(core) +
                              MAX((NS_PER_SECOND + rate - 1) / rate, ns);
    }
}

/*
 * The rate limit can hold a PMI until its event is closed, and Linux would then
 * disown it.  Yet dropping it would stall a counter that was only paused.  So
 * it is shelved until that counter can interrupt again.
 */
void vpmu_derive_awaited(VPMUCore *core)
{
    VPMUDerived *derived = &core->derived;
    uint64_t of_no_counter = VPMU_BITS(63, VPMU_IBS_FETCH);
    bool active = derived->programmed || derived->bts_contexts;

    derived->awaited = core->config->max_pmi_rate
                       ? derived->interrupting | (active ? of_no_counter : 0)
                       : UINT64_MAX;
}

static bool must_wait(VPMUCore *core)
{
    return core->in_nmi_handler ||
           (core->config->max_pmi_rate &&
            core->host->get_time(core) < core->next_pmi_time);
}

/*
 * Linux restarts its counters a few instructions before it unmasks LVTPC.  A
 * PMI dropped in between would stall the event, so a masked one waits.
 */
static void deliver(VPMUCore *core, VPMUPmi *pmi)
{
    /* A masked one has had its turn. */
    if (pmi->state == VPMU_PMI_SKIDDING && must_wait(core)) {
        pmi->insns_left = RETRY_INSNS;
    } else if (core->config->profile->vendor->interrupt(core, &pmi->causes)) {
        vpmu_core_hold_pmis(core, 0);
        core->ledger.rows[pmi->ledger_row].tallies[VPMU_TALLY_PMI_DELIVERED]++;
        vpmu_note(core, VPMU_NOTE_PMI_DELIVERED, pmi->causes, 0);
        *pmi = (VPMUPmi) { };
    } else if (pmi->state == VPMU_PMI_SKIDDING) {
        pmi->state = VPMU_PMI_MASKED;
        pmi->insns_left = MASKED_TOO_LONG;
        vpmu_note(core, VPMU_NOTE_PMI_MASKED, pmi->causes, 0);
    }
}

uint32_t vpmu_pmi_distance(const VPMUCore *core, unsigned n)
{
    VPMUPmiState state = vpmu_pmi_state(core, n);
    uint32_t left = state == VPMU_PMI_NONE ? 0 : core->state.pmis[n].insns_left;

    /* No skid is left while an interrupt shadow holds the PMI back. */
    return state == VPMU_PMI_SKIDDING ? MAX(left, 1) : left;
}

bool vpmu_pmi_advance(VPMUCore *core, uint64_t insns, bool may_deliver)
{
    bool attended = false;

    for (unsigned i = 0; i < VPMU_PMIS; i++) {
        VPMUPmi *pmi = &core->state.pmis[i];

        if (!vpmu_pmi_distance(core, i)) {
            continue;
        }
        pmi->insns_left -= MIN(pmi->insns_left, insns);
        if (pmi->insns_left) {
            continue;
        }
        if (pmi->state == VPMU_PMI_MASKED) {
            /* One that a fault made up is not the driver's doing. */
            if (pmi->causes) {
                vpmu_warn(core, VPMU_WARN_PMI_LEFT_MASKED, pmi->causes);
            }
            attended = true;
        } else if (may_deliver) {
            deliver(core, pmi);
            attended = true;
        }
    }
    return attended;
}

void vpmu_pmi_acknowledge(VPMUCore *core, uint64_t causes)
{
    for (unsigned i = 0; i < VPMU_PMIS; i++) {
        VPMUPmi *pmi = &core->state.pmis[i];

        pmi->causes &= ~causes;
        if (!pmi->causes && i != VPMU_PMI_FAULTY) {
            /* The guest would take it for an NMI of unknown origin. */
            *pmi = (VPMUPmi) { };
        }
    }
}

bool vpmu_core_halt(VPMUCore *core)
{
    bool is_held_back = false;

    for (unsigned i = 0; i < VPMU_PMIS; i++) {
        if (vpmu_pmi_distance(core, i)) {
            core->host->settle(core);
            vpmu_pmi_advance(core, UINT32_MAX, true);
            break;
        }
    }
    for (unsigned i = 0; i < VPMU_PMIS; i++) {
        is_held_back |= vpmu_pmi_state(core, i) == VPMU_PMI_SKIDDING;
    }
    return !is_held_back;
}

void vpmu_core_lvtpc_written(VPMUCore *core)
{
    for (unsigned i = 0; i < VPMU_PMIS; i++) {
        VPMUPmi *pmi = &core->state.pmis[i];

        if (pmi->state == VPMU_PMI_MASKED) {
            deliver(core, pmi);
        }
    }
}
