/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * AMD's PMU: the legacy and core counters, and PerfMonV2 (APM volume 2,
 * "Performance Monitoring Counters").
 */

#include "amd.h"

#define LEGACY_COUNTERS 4
#define CORE_COUNTERS 6

#define PERF_CTL_EVENT_HIGH VPMU_BITS(35, 32)
#define PERF_CTL_GUEST_ONLY VPMU_BIT(40)
#define PERF_CTL_HOST_ONLY  VPMU_BIT(41)
#define PERF_CTL_CODE (PERFEVTSEL_CODE | PERF_CTL_EVENT_HIGH)
#define PERF_CTL_BITS \
    (PERF_CTL_CODE | PERFEVTSEL_USR | PERFEVTSEL_OS | PERFEVTSEL_INT | \
     PERFEVTSEL_EN | PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY)

#define LEAF_FEATURES 0x80000001
#define LEAF_IBS 0x8000001b
#define LEAF_PERFMON 0x80000022
#define FEATURES_ECX_IBS VPMU_BIT(10)
#define FEATURES_ECX_PERF_CTR_EXT_CORE VPMU_BIT(23)
#define PERFMON_EAX_V2 VPMU_BIT(0)
#define PERFMON_EAX_LBR_AND_FREEZE VPMU_BITS(2, 1)
#define PERFMON_EBX_LBR_DEPTH_SHIFT 4
/* Both units, counting ops, a readable and extended count, branch targets. */
#define IBS_EAX_FEATURES VPMU_BITS(7, 0)

#define DEBUG_EXTN_CFG_LBR VPMU_BIT(6)
#define IBS_CONTROL_OFFSET_VALID VPMU_BIT(8)

static bool has_v2(const VPMUConfig *config, unsigned n)
{
    return config->profile->perfmon_version >= 2;
}

static bool has_ibs(const VPMUConfig *config, unsigned n)
{
    return config->ibs;
}

static bool has_core_counters(const VPMUConfig *config)
{
    return has_v2(config, 0) || config->counters == CORE_COUNTERS;
}

static bool has_core_counter(const VPMUConfig *config, unsigned n)
{
    return has_core_counters(config) && has_counter(config, n);
}

/* Before PerfMonV2, CPUID has one bit for the number. */
static uint32_t amd_counter_choices(const VPMUProfile *profile)
{
    return profile->perfmon_version >= 2
           ? VPMU_BITS(profile->max_counters, 2)
           : VPMU_BIT(LEGACY_COUNTERS) | VPMU_BIT(profile->max_counters);
}

static uint32_t amd_last_cpuid_leaf(const VPMUConfig *config)
{
    return has_v2(config, 0) ? LEAF_PERFMON :
           config->ibs ? LEAF_IBS : LEAF_FEATURES;
}

static void amd_cpuid(const VPMUConfig *config, uint32_t leaf, uint32_t subleaf,
                      uint32_t regs[4])
{
    if (leaf == LEAF_FEATURES) {
        regs[ECX] |= (config->ibs ? FEATURES_ECX_IBS : 0) |
            (has_core_counters(config) ? FEATURES_ECX_PERF_CTR_EXT_CORE : 0);
    } else if (leaf == LEAF_IBS && config->ibs) {
        regs[EAX] = IBS_EAX_FEATURES;
    } else if (leaf == LEAF_PERFMON && has_v2(config, 0)) {
        regs[EAX] = PERFMON_EAX_V2;
        regs[EBX] = config->counters;
        if (config->lbr) {
            regs[EAX] |= PERFMON_EAX_LBR_AND_FREEZE;
            regs[EBX] |=
                config->profile->lbr_depth << PERFMON_EBX_LBR_DEPTH_SHIFT;
        }
    }
}

/* Reserved bits are dropped, here and in the count. */
static bool write_select(VPMUCore *core, unsigned n, uint64_t value)
{
    if (value & PERFEVTSEL_EN) {
        vpmu_check_event(core, value & PERF_CTL_CODE);
    }
    core->state.selects[n] = value & PERF_CTL_BITS;
    return true;
}

static uint64_t read_status(const VPMUCore *core, unsigned reg)
{
    return core->state.regs[reg] & ~vpmu_ibs_counters(core->config);
}

static bool write_status_clear(VPMUCore *core, unsigned reg, uint64_t value)
{
    uint64_t cleared;

    value &= ~vpmu_ibs_counters(core->config);
    cleared = core->state.regs[reg] & value;
    core->state.regs[reg] &= ~value;
    vpmu_pmi_acknowledge(core, value);
    /* Here a handler reloads first, and acknowledges last. */
    VPMU_FOR_EACH_BIT(n, cleared & vpmu_all_counters(core->config)) {
        vpmu_faults_after_service(core, n);
    }
    return true;
}

static bool write_count(VPMUCore *core, unsigned n, uint64_t value)
{
    vpmu_counter_set(core, n, value);
    /* With no status register, the count is all that shows an overflow. */
    return has_v2(core->config, 0) ||
           write_status_clear(core, VPMU_REG_GLOBAL_STATUS, VPMU_BIT(n));
}

static bool write_status_set(VPMUCore *core, unsigned reg, uint64_t value)
{
    core->state.regs[reg] |= value & vpmu_all_counters(core->config);
    return true;
}

static bool write_control(VPMUCore *core, unsigned reg, uint64_t value)
{
    if (value & ~vpmu_all_counters(core->config)) {
        return false;
    }
    core->state.regs[reg] = value;
    return true;
}

static bool ignore_write(VPMUCore *core, unsigned n, uint64_t value)
{
    return true;
}

static bool write_register(VPMUCore *core, unsigned reg, uint64_t value)
{
    core->state.regs[reg] = value;
    return true;
}

static uint64_t read_ibs_control(const VPMUCore *core, unsigned n)
{
    return IBS_CONTROL_OFFSET_VALID;
}

#define IBS_UNIT(index, counter) \
    { RUN(index, 1, counter, has_ibs, vpmu_ibs_read_control, \
          vpmu_ibs_write_control) }
#define LBR(index, part) \
    { LBR_RUN(index, 16, part, has_lbr), \
      .stride_shift = 1 }
#define CORE(index, read, write) \
    { RUN(index, CORE_COUNTERS, 0, has_core_counter, read, write), \
      .stride_shift = 1 }
#define LEGACY(index, read, write) \
    { RUN(index, LEGACY_COUNTERS, 0, has_counter, read, write) }

static const VPMUMsr amd_msrs[] = {
    /* PERF_CTL and PERF_CTR, and the legacy aliases of the first four */
    CORE(0xc0010200, read_select, write_select),
    CORE(0xc0010201, read_count, write_count),
    LEGACY(0xc0010000, read_select, write_select),
    LEGACY(0xc0010004, read_count, write_count),
    /* PerfCntrGlobalCtl, and GlobalStatus with its Clr and Set */
    ONE(0xc0000301, GLOBAL_CTRL, has_v2, read_register, write_control),
    ONE(0xc0000300, GLOBAL_STATUS, has_v2, read_status, ignore_write),
    ONE(0xc0000302, GLOBAL_STATUS, has_v2, read_zero, write_status_clear),
    ONE(0xc0000303, GLOBAL_STATUS, has_v2, read_zero, write_status_set),
    IBS_UNIT(0xc0011033, VPMU_IBS_OP),
    /* IbsOpRip, IbsOpData 1 to 3 and IbsDcLinAd */
    { RUN(0xc0011034, 5, VPMU_REG_IBS_OP_RIP, has_ibs, read_register,
          write_register) },
    PLAIN(0xc001103b, IBS_BRANCH_TARGET, has_ibs),
    IBS_UNIT(0xc0011030, VPMU_IBS_FETCH),
    PLAIN(0xc0011031, IBS_FETCH_ADDRESS, has_ibs),
    /* The physical addresses are never marked valid. */
    { RUN(0xc0011032, 1, 0, has_ibs, read_zero, ignore_write) },
    { RUN(0xc0011039, 1, 0, has_ibs, read_zero, ignore_write) },
    { RUN(0xc001103a, 1, 0, has_ibs, read_ibs_control, NULL) },
    LBR(0xc0010300, LBR_FROM),
    LBR(0xc0010301, LBR_TO),
    PLAIN(0xc000010e, LBR_SELECT, has_lbr),
    PLAIN(0xc000010f, LBR_CTL, has_lbr),
    { RUN(0x1d9, 1, VPMU_REG_DEBUGCTL, always, read_register, write_register),
      .stays_with_kvm = true },
    MPERF_AND_APERF,
    /* MPerfReadOnly and APerfReadOnly */
    { RUN(0xc00000e7, VPMU_FREQUENCY_COUNTERS, 0, always,
          vpmu_read_frequency_count, NULL), .stays_with_kvm = true },
    { }
};

static bool amd_rdpmc(const VPMUCore *core, uint32_t index, uint64_t *value)
{
    if (index >= core->config->counters) {
        return false;
    }
    *value = core->state.counts[index];
    return true;
}

static void amd_leave_running(VPMUCore *core, uint64_t counters)
{
    VPMU_FOR_EACH_BIT(n, counters) {
        core->state.selects[n] =
            AMD_CYCLES | PERFEVTSEL_USR | PERFEVTSEL_OS | PERFEVTSEL_EN;
    }
}

static bool amd_registers_are_valid(const VPMUConfig *config,
                                    const VPMUCoreState *state)
{
    uint64_t reserved =
        state->regs[VPMU_REG_GLOBAL_CTRL] & ~vpmu_all_counters(config);

    for (unsigned n = 0; n < VPMU_FIRST_FIXED; n++) {
        reserved |= state->selects[n] & ~PERF_CTL_BITS;
    }
    /* Either would send the model to look for a buffer. */
    return !reserved && !state->records_held && !state->pebs_armed;
}

static unsigned contexts_of(uint64_t select)
{
    switch (select & (PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY)) {
    case PERF_CTL_GUEST_ONLY:
        return VPMU_IN_NESTED;
    case PERF_CTL_HOST_ONLY:
        return VPMU_ANYWHERE & ~VPMU_IN_NESTED;
    default:
        return VPMU_ANYWHERE;
    }
}

static void amd_derive(VPMUCore *core)
{
    const uint64_t *regs = core->state.regs;

    for (unsigned n = 0; n < core->config->counters; n++) {
        uint64_t select = core->state.selects[n];

        if (select & PERFEVTSEL_EN) {
            vpmu_counter_program(core, n, select & PERF_CTL_CODE, select,
                                 contexts_of(select));
        }
    }
    core->derived.running =
        core->derived.programmed & regs[VPMU_REG_GLOBAL_CTRL];
    if (core->config->ibs) {
        vpmu_ibs_derive(core);
    }
    if (core->config->lbr && (regs[VPMU_REG_LBR_CTL] & DEBUG_EXTN_CFG_LBR) &&
        !(regs[VPMU_REG_GLOBAL_STATUS] & GLOBAL_STATUS_LBR_FRZ)) {
        vpmu_derive_lbr(core, regs[VPMU_REG_LBR_SELECT] & LBR_SELECT_FILTERS);
    }
}

static void amd_pmi_raised(VPMUCore *core)
{
    uint64_t *regs = core->state.regs;

    /* IBS alone freezes nothing: its handler would not thaw it. */
    if (core->config->lbr &&
        (regs[VPMU_REG_DEBUGCTL] & DEBUGCTL_FREEZE_LBRS_ON_PMI) &&
        (regs[VPMU_REG_GLOBAL_STATUS] & vpmu_all_counters(core->config))) {
        regs[VPMU_REG_GLOBAL_STATUS] |= GLOBAL_STATUS_LBR_FRZ;
        vpmu_core_update(core);
    }
}

/*
 * IBS has an LVT entry of its own.  A PMI has causes of both kinds only if a
 * fault has delayed it, or if it is from an earlier release's stream.
 */
static bool amd_interrupt(VPMUCore *core, uint64_t *causes)
{
    if (*causes & vpmu_ibs_counters(core->config)) {
        if (!vpmu_ibs_deliver(core)) {
            return false;
        }
        if (!(*causes & ~VPMU_IBS_COUNTERS)) {
            return true;
        }
        *causes &= ~VPMU_IBS_COUNTERS;
    }
    return core->host->deliver_pmi(core, false);
}

const VPMUVendor vpmu_amd = {
    .cpuid_names = { "AuthenticAMD", "HygonGenuine" },
    .msrs = amd_msrs,
    .cycles_code = AMD_CYCLES,
    .counter_choices = amd_counter_choices,
    .last_cpuid_leaf = amd_last_cpuid_leaf,
    .cpuid = amd_cpuid,
    .rdpmc = amd_rdpmc,
    .leave_running = amd_leave_running,
    .registers_are_valid = amd_registers_are_valid,
    .derive = amd_derive,
    .tag = vpmu_ibs_tag,
    .pmi_raised = amd_pmi_raised,
    .interrupt = amd_interrupt,
};
