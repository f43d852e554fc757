/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A core's life, and the guest's way to its registers.
 */

#include "pebs.h"

static const VPMUVendor *vendor_of(const VPMUCore *core)
{
    return core->config->profile->vendor;
}

void vpmu_core_update(VPMUCore *core)
{
    VPMUDerived *derived = &core->derived;
    bool was_timed = derived->timed;

    derived->programmed = 0;
    derived->running = 0;
    derived->interrupting = 0;
    derived->timed = 0;
    derived->pebs_asked = 0;
    derived->precise = 0;
    derived->adaptive = 0;
    derived->tagging = 0;
    derived->bts_contexts = 0;
    memset(derived->recorded, 0, sizeof(derived->recorded));
    vendor_of(core)->derive(core);
    vpmu_derive_watch(core);
    vpmu_derive_awaited(core);
    if (derived->timed && !was_timed) {
        /* The time so far is no counter's. */
        vpmu_clock_advance(core);
    }
}

static void start_afresh(VPMUCore *core)
{
    core->derived = (VPMUDerived) { };
    core->clock = (VPMUClock) { };
    core->next_pmi_time = 0;
    memset(core->outcomes, 0, sizeof(core->outcomes));
    vpmu_core_update(core);
}

void vpmu_core_init(VPMUCore *core, const VPMUConfig *config,
                    const VPMUHostOps *host)
{
    core->config = config;
    core->host = host;
    vpmu_core_reset(core);
}

void vpmu_core_reset(VPMUCore *core)
{
    core->host->settle(core);
    core->state = (VPMUCoreState) {
        /* Software that predates the global control must find it open. */
        .regs[VPMU_REG_GLOBAL_CTRL] = VPMU_BITS(core->config->counters - 1, 0),
    };
    vpmu_models_stop(&core->models);
    vpmu_faults_at_reset(core);
    start_afresh(core);
}

const char *vpmu_core_load(VPMUCore *core, const VPMUCoreState *state,
                           const VPMULedger *ledger)
{
    for (unsigned n = 0; n < VPMU_COUNTERS; n++) {
        if ((state->counts[n] | state->reloads[n]) &
            ~vpmu_count_mask(core->config)) {
            return "a count is wider than its counter";
        }
    }
    if (!vendor_of(core)->registers_are_valid(core->config, state)) {
        return "a register has reserved bits set";
    }
    if (!vpmu_ledger_is_valid(ledger, core->config->profile)) {
        return "the ledger's events are not the profile's";
    }
    for (const VPMUPmi *pmi = state->pmis; pmi < state->pmis + VPMU_PMIS;
         pmi++) {
        if (pmi->state == VPMU_PMI_NONE
            ? pmi->insns_left || pmi->causes
            : pmi->state >= VPMU_PMI_STATES ||
              pmi->ledger_row >= ledger->row_count) {
            return "a pending interrupt is malformed";
        }
    }

    core->host->settle(core);
    core->state = *state;
    core->ledger = *ledger;
    start_afresh(core);
    return NULL;
}

uint32_t vpmu_last_cpuid_leaf(const VPMUConfig *config)
{
    return config->profile->vendor->last_cpuid_leaf(config);
}

void vpmu_cpuid(const VPMUConfig *config, uint32_t leaf, uint32_t subleaf,
                uint32_t regs[4])
{
    config->profile->vendor->cpuid(config, leaf, subleaf, regs);
    vpmu_clock_cpuid(config, leaf, regs);
}

static const VPMUMsr *find_msr(const VPMUConfig *config, uint32_t index,
                               unsigned *n)
{
    const VPMUVendor *vendor = config->profile->vendor;

    for (const VPMUMsr *msr = vendor->msrs; msr->count; msr++) {
        uint32_t offset = index - msr->index;
        uint32_t place = offset >> msr->stride_shift;

        if (place < msr->count && place << msr->stride_shift == offset) {
            *n = msr->base + place;
            return msr->stays_with_kvm && config->source != VPMU_SOURCE_TCG
                   ? NULL : msr;
        }
    }
    return NULL;
}

bool vpmu_claims_msr(const VPMUConfig *config, uint32_t index)
{
    unsigned n;

    return find_msr(config, index, &n);
}

/* Linux goes through a hundred branch records at each sample or task switch. */
static void bring_up_to_date(VPMUCore *core, const VPMUMsr *msr)
{
    (msr->is_branch_record ? core->host->replay : core->host->settle)(core);
}

VPMUAccess vpmu_core_rdmsr(VPMUCore *core, uint32_t index, uint64_t *value)
{
    unsigned n;
    const VPMUMsr *msr = find_msr(core->config, index, &n);

    if (!msr) {
        return VPMU_ACCESS_NOT_OURS;
    }
    if (!msr->exists(core->config, n)) {
        vpmu_note(core, VPMU_NOTE_MSR_READ_FAULT, index, 0);
        return VPMU_ACCESS_FAULT;
    }
    bring_up_to_date(core, msr);
    *value = msr->read(core, n);
    vpmu_note(core, VPMU_NOTE_MSR_READ, index, *value);
    return VPMU_ACCESS_DONE;
}

static uint64_t sampling(const VPMUDerived *derived)
{
    return derived->running & derived->pebs_asked;
}

/* Take in a write, and let the checker and the faults see what it changed. */
static void update_after_write(VPMUCore *core, bool moved_buffer)
{
    VPMUDerived *derived = &core->derived;
    uint64_t programmed = derived->programmed;
    uint64_t was_sampling = sampling(derived);

    if (vpmu_fault_is_armed(core, VPMU_FAULT_PEBS_LATE_RECORD)) {
        VPMUDerived before = *derived;
        uint64_t stopped;

        vpmu_core_update(core);
        stopped = was_sampling & before.precise & ~sampling(derived);
        *derived = before;
        vpmu_pebs_offer_record(core, VPMU_FAULT_PEBS_LATE_RECORD, stopped);
    }
    vpmu_core_update(core);
    vpmu_check_pebs_start(core, sampling(derived) &
                                ~(moved_buffer ? 0 : was_sampling));
    vpmu_pmi_offer_spurious(core, derived->programmed & ~programmed);
}

static bool write_msr(VPMUCore *core, const VPMUMsr *msr, unsigned n,
                      uint64_t value)
{
    if (!msr->exists(core->config, n) || !msr->write) {
        return false;
    }
    bring_up_to_date(core, msr);
    vpmu_core_look_for_drain(core);
    return msr->write(core, n, value);
}

VPMUAccess vpmu_core_wrmsr(VPMUCore *core, uint32_t index, uint64_t value)
{
    uint64_t origin = vpmu_buffer_origin(core);
    unsigned n;
    const VPMUMsr *msr = find_msr(core->config, index, &n);

    if (!msr) {
        return VPMU_ACCESS_NOT_OURS;
    }
    if (!write_msr(core, msr, n, value)) {
        vpmu_note(core, VPMU_NOTE_MSR_WRITE_FAULT, index, value);
        return VPMU_ACCESS_FAULT;
    }
    vpmu_note(core, VPMU_NOTE_MSR_WRITE, index, value);
    if (!msr->is_branch_record) {
        update_after_write(core, origin != vpmu_buffer_origin(core));
    }
    return VPMU_ACCESS_DONE;
}

VPMUAccess vpmu_core_rdpmc(VPMUCore *core, uint32_t index, uint64_t *value)
{
    core->host->settle(core);
    if (!vendor_of(core)->rdpmc(core, index, value)) {
        return VPMU_ACCESS_FAULT;
    }
    vpmu_note(core, VPMU_NOTE_RDPMC, index, *value);
    return VPMU_ACCESS_DONE;
}
