/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What Intel's PMU registers mean.
 */

#include "intel.h"

static bool intel_rdpmc(const VPMUCore *core, uint32_t index, uint64_t *value)
{
    uint32_t n = index & ~RDPMC_FIXED;
    unsigned counter = index & RDPMC_FIXED ? VPMU_FIRST_FIXED + n : n;

    if (index == RDPMC_METRICS && core->config->profile->topdown_metrics) {
        *value = vpmu_intel_read_metrics(core, 0);
        return true;
    }
    if (n >= VPMU_FIRST_FIXED || !has_counter(core->config, counter)) {
        return false;
    }
    *value = core->state.counts[counter];
    return true;
}

/* With fewer than two, Linux finds no PMU at all. */
static uint32_t intel_counter_choices(const VPMUProfile *profile)
{
    return VPMU_BITS(profile->max_counters, 2);
}

static void intel_leave_running(VPMUCore *core, uint64_t counters)
{
    VPMU_FOR_EACH_BIT(n, (uint32_t)counters) {
        core->state.selects[n] =
            CORE_CYCLES | PERFEVTSEL_USR | PERFEVTSEL_OS | PERFEVTSEL_EN;
    }
    VPMU_FOR_EACH_BIT(n, counters >> VPMU_FIRST_FIXED) {
        core->state.regs[VPMU_REG_FIXED_CTR_CTRL] |=
            (FIXED_CTRL_OS | FIXED_CTRL_USR) << (n * FIXED_CTRL_FIELD_BITS);
    }
    core->state.regs[VPMU_REG_GLOBAL_CTRL] |= counters;
}

/* The event select that would do what a fixed counter's control does. */
static uint64_t fixed_select(const VPMUCore *core, unsigned n)
{
    uint64_t ctrl = vpmu_intel_fixed_ctrl(core, n);

    return vpmu_intel_fixed_code(n) | (ctrl ? PERFEVTSEL_EN : 0) |
           (ctrl & FIXED_CTRL_OS ? PERFEVTSEL_OS : 0) |
           (ctrl & FIXED_CTRL_USR ? PERFEVTSEL_USR : 0) |
           (ctrl & FIXED_CTRL_PMI ? PERFEVTSEL_INT : 0) |
           (ctrl & FIXED_CTRL_ADAPTIVE ? PERFEVTSEL_ADAPTIVE : 0);
}

static bool pebs_is_asked(const VPMUCore *core, unsigned counter)
{
    return vpmu_has_architectural_pebs(core->config)
           ? core->state.pebs_configs[counter] & PEBS_CFG_ENABLE
           : core->state.regs[VPMU_REG_PEBS_ENABLE] & VPMU_BIT(counter) &
             vpmu_intel_pebs_enable_counters(core->config);
}

/*
 * Bit 0 asks for loads and bit 1 for stores.  Of the responses, only whether
 * hits in the L3 are among them matters here.
 */
static uint32_t offcore_outcomes(const VPMUProfile *profile, uint64_t value)
{
    bool narrow = profile->extra_bits[VPMU_EXTRA_OFFCORE_RSP_0] <= UINT16_MAX;
    uint64_t hits =
        narrow ? VPMU_BITS(10, 8) : VPMU_BIT(16) | VPMU_BITS(21, 18);

    return (value & 3) << (value & hits ? VPMU_OUT_L2_MISS : VPMU_OUT_L3_MISS) |
           VPMU_OUT(NEVER);
}

static void refine(VPMUCore *core, VPMUCounterSetup *setup)
{
    uint64_t value = core->state.extra_regs[setup->measure.extra_register];

    if (setup->measure.quantity->id == VPMU_LLC_REQUESTS) {
        setup->outcomes = offcore_outcomes(core->config->profile, value);
    } else if (setup->measure.quantity->id == VPMU_SLOW_LOADS) {
        setup->outcomes = vpmu_loads_slower_than(value);
    }
}

static void derive_counter(VPMUCore *core, unsigned counter, uint64_t select)
{
    VPMUDerived *derived = &core->derived;
    bool frozen_in_smm =
        core->state.regs[VPMU_REG_DEBUGCTL] & DEBUGCTL_FREEZE_WHILE_SMM;
    uint64_t bit;

    vpmu_counter_program(core, counter, select & PERFEVTSEL_CODE, select,
                         VPMU_ANYWHERE & ~(frozen_in_smm ? VPMU_IN_SMM : 0));
    bit = derived->programmed & VPMU_BIT(counter);
    if (bit) {
        refine(core, &derived->setups[counter]);
    }
    derived->adaptive |= select & PERFEVTSEL_ADAPTIVE ? bit : 0;
    if (pebs_is_asked(core, counter)) {
        derived->pebs_asked |= bit;
        if (derived->setups[counter].measure.has_pebs) {
            derived->precise |= bit & core->config->profile->pebs_counters;
        }
    }
}

static void intel_derive(VPMUCore *core)
{
    const uint64_t *regs = core->state.regs;

    VPMU_FOR_EACH_BIT(counter, vpmu_all_counters(core->config)) {
        uint64_t select = counter < VPMU_FIRST_FIXED
                          ? core->state.selects[counter]
                          : fixed_select(core, counter - VPMU_FIRST_FIXED);

        if (select & PERFEVTSEL_EN) {
            derive_counter(core, counter, select);
        }
    }
    if (!(regs[VPMU_REG_GLOBAL_STATUS] & GLOBAL_STATUS_CTR_FRZ)) {
        core->derived.running =
            core->derived.programmed & regs[VPMU_REG_GLOBAL_CTRL];
    }
    vpmu_intel_derive_topdown(core);
    vpmu_intel_derive_branches(core);
}

/* From perfmon 4 a freeze is a status bit, and leaves the controls alone. */
static void intel_pmi_raised(VPMUCore *core)
{
    bool streamlined = core->config->profile->perfmon_version >= 4;
    uint64_t *regs = core->state.regs;

    if (regs[VPMU_REG_DEBUGCTL] & DEBUGCTL_FREEZE_LBRS_ON_PMI) {
        if (streamlined) {
            regs[VPMU_REG_GLOBAL_STATUS] |= GLOBAL_STATUS_LBR_FRZ;
        } else {
            regs[VPMU_REG_DEBUGCTL] &= ~DEBUGCTL_LBR;
        }
    }
    if (regs[VPMU_REG_DEBUGCTL] & DEBUGCTL_FREEZE_PERFMON_ON_PMI) {
        if (streamlined) {
            regs[VPMU_REG_GLOBAL_STATUS] |= GLOBAL_STATUS_CTR_FRZ;
        } else {
            regs[VPMU_REG_GLOBAL_CTRL] = 0;
        }
    }
    if (regs[VPMU_REG_DEBUGCTL] & (DEBUGCTL_FREEZE_LBRS_ON_PMI |
                                   DEBUGCTL_FREEZE_PERFMON_ON_PMI)) {
        vpmu_core_update(core);
    }
}

static bool intel_interrupt(VPMUCore *core, uint64_t *causes)
{
    return core->host->deliver_pmi(core, true);
}

const VPMUVendor vpmu_intel = {
    .cpuid_names = { "GenuineIntel" },
    .msrs = vpmu_intel_msrs,
    .cycles_code = CORE_CYCLES,
    .counter_choices = intel_counter_choices,
    .last_cpuid_leaf = vpmu_intel_last_cpuid_leaf,
    .cpuid = vpmu_intel_cpuid,
    .rdpmc = intel_rdpmc,
    .leave_running = intel_leave_running,
    .registers_are_valid = vpmu_intel_registers_are_valid,
    .derive = intel_derive,
    .pmi_raised = intel_pmi_raised,
    .interrupt = intel_interrupt,
};
