/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Intel's PMU registers: which exist, and what each accepts.
 */

#include "intel.h"

static bool has_full_width_alias(const VPMUConfig *config, unsigned n)
{
    return config->profile->full_width_writes && has_counter(config, n);
}

static bool has_perfmon_4(const VPMUConfig *config, unsigned n)
{
    return config->profile->perfmon_version >= 4;
}

static bool has_perfmon_6_alias(const VPMUConfig *config, unsigned n)
{
    return config->profile->perfmon_version >= 6 && has_counter(config, n);
}

static bool has_ds(const VPMUConfig *config, unsigned n)
{
    return vpmu_has_ds(config);
}

static bool has_architectural_lbr(const VPMUConfig *config, unsigned n)
{
    return vpmu_has_architectural_lbr(config);
}

static bool has_lbr_stack(const VPMUConfig *config, unsigned n)
{
    return config->lbr && !vpmu_has_architectural_lbr(config) &&
           (n & LBR_ENTRY_BITS) < config->profile->lbr_depth;
}

static bool has_lbr_tos(const VPMUConfig *config, unsigned n)
{
    return has_lbr_stack(config, 0);
}

/* Core 2 has its stack elsewhere, and no filters. */
static bool has_core2_lbr(const VPMUConfig *config, unsigned n)
{
    return has_lbr_stack(config, n) && config->profile->perfmon_version < 3;
}

static bool has_later_lbr(const VPMUConfig *config, unsigned n)
{
    VPMULbrFormat format = config->profile->lbr_format;

    return has_lbr_stack(config, n) && !has_core2_lbr(config, n) &&
           (n < LBR_INFO || format == VPMU_LBR_INFO ||
            format == VPMU_LBR_INFO_WITHOUT_TSX);
}

static bool has_lbr_select(const VPMUConfig *config, unsigned n)
{
    return has_later_lbr(config, 0);
}

/* Linux's state dump reads it even where PEBS is hidden, or architectural. */
static bool has_pebs_enable(const VPMUConfig *config, unsigned n)
{
    return config->profile->pebs_counters;
}

static bool has_adaptive_pebs(const VPMUConfig *config, unsigned n)
{
    return vpmu_has_adaptive_pebs(config);
}

static bool has_architectural_pebs(const VPMUConfig *config, unsigned n)
{
    return vpmu_has_architectural_pebs(config);
}

static bool has_extra(const VPMUConfig *config, unsigned n)
{
    return config->profile->extra_bits[n];
}

static bool has_pebs_extra(const VPMUConfig *config, unsigned n)
{
    return config->pebs && has_extra(config, n);
}

static bool has_metrics(const VPMUConfig *config, unsigned n)
{
    return config->profile->topdown_metrics;
}

static uint64_t global_ctrl_bits(const VPMUConfig *config)
{
    return vpmu_all_counters(config) |
           (has_metrics(config, 0) ? GLOBAL_PERF_METRICS : 0);
}

static uint64_t global_status_bits(const VPMUConfig *config)
{
    unsigned version = config->profile->perfmon_version;

    return global_ctrl_bits(config) | GLOBAL_STATUS_OVF_BUFFER |
           GLOBAL_STATUS_COND_CHGD |
           (version >= 3 ? GLOBAL_STATUS_OVF_UNCORE : 0) |
           (version >= 4 ? GLOBAL_STATUS_LBR_FRZ | GLOBAL_STATUS_CTR_FRZ : 0) |
           (version >= 6 ? GLOBAL_STATUS_PEBS_THRESHOLD : 0);
}

static uint64_t fixed_ctr_ctrl_bits(const VPMUConfig *config)
{
    uint64_t field =
        FIXED_CTRL_OS | FIXED_CTRL_USR | FIXED_CTRL_PMI |
        (config->profile->perfmon_version >= 3 ? FIXED_CTRL_ANY_THREAD : 0) |
        (vpmu_has_adaptive_pebs(config) ? FIXED_CTRL_ADAPTIVE : 0);
    uint64_t bits = 0;

    VPMU_FOR_EACH_BIT(n, config->profile->fixed_counters) {
        bits |= field << (n * FIXED_CTRL_FIELD_BITS);
    }
    return bits;
}

static uint64_t pebs_enable_bits(const VPMUConfig *config)
{
    const VPMUProfile *profile = config->profile;
    uint64_t bits = vpmu_intel_pebs_enable_counters(config);

    if (!vpmu_has_adaptive_pebs(config) &&
        has_extra(config, VPMU_EXTRA_PEBS_LD_LAT)) {
        bits |= (bits & profile->pebs_counters)
                << PEBS_ENABLE_LOAD_LATENCY_SHIFT;
    }
    if (profile->precise_store) {
        bits |= PEBS_ENABLE_PRECISE_STORE;
    }
    return vpmu_has_ds_pebs(config) ? bits : 0;
}

static uint64_t lbr_select_bits(const VPMUConfig *config)
{
    return LBR_SELECT_FILTERS |
           (config->profile->lbr_format >= VPMU_LBR_TSX_FLAGS
            ? LBR_SELECT_CALL_STACK : 0);
}

static uint64_t lbr_tos_bits(const VPMUConfig *config)
{
    return MAX(config->profile->lbr_depth, 1) - 1;
}

/* The bits of each plain register that are not reserved. */
static const struct {
    uint64_t constant;
    uint64_t (*by_config)(const VPMUConfig *config);
} register_bits[VPMU_REGISTERS] = {
    [VPMU_REG_GLOBAL_CTRL] = { .by_config = global_ctrl_bits },
    /* A fault can set any of them. */
    [VPMU_REG_GLOBAL_STATUS] = { .constant = VPMU_BITS(63, 0) },
    [VPMU_REG_FIXED_CTR_CTRL] = { .by_config = fixed_ctr_ctrl_bits },
    [VPMU_REG_DEBUGCTL] = {
        .constant = DEBUGCTL_LBR | DEBUGCTL_BTF | DEBUGCTL_BRANCH_TRACE |
                    DEBUGCTL_FREEZE_LBRS_ON_PMI |
                    DEBUGCTL_FREEZE_PERFMON_ON_PMI | DEBUGCTL_UNCORE_PMI |
                    DEBUGCTL_FREEZE_WHILE_SMM
    },
    [VPMU_REG_DS_AREA] = { .constant = VPMU_BITS(63, 0) },
    [VPMU_REG_PEBS_ENABLE] = { .by_config = pebs_enable_bits },
    [VPMU_REG_PEBS_DATA_CFG] = {
        .constant = DATA_CFG_MEMORY | DATA_CFG_GPRS | DATA_CFG_XMMS |
                    DATA_CFG_LBRS | DATA_CFG_LBR_ENTRIES
    },
    [VPMU_REG_PEBS_BASE] = { .constant = PEBS_BASE_ADDRESS | PEBS_BASE_ORDER },
    [VPMU_REG_PEBS_INDEX] = {
        .constant = PEBS_INDEX_OFFSET | PEBS_INDEX_FULL | PEBS_INDEX_ENABLE |
                    PEBS_INDEX_THRESHOLD
    },
    [VPMU_REG_LBR_SELECT] = { .by_config = lbr_select_bits },
    [VPMU_REG_LBR_TOS] = { .by_config = lbr_tos_bits },
    [VPMU_REG_LBR_CTL] = { .constant = LBR_CTL_BITS },
};

static bool register_accepts(const VPMUConfig *config, unsigned reg,
                             uint64_t value)
{
    return !(value & ~(register_bits[reg].by_config
                       ? register_bits[reg].by_config(config)
                       : register_bits[reg].constant));
}

static bool select_accepts(const VPMUConfig *config, uint64_t value)
{
    return !(value & ~(
        PERFEVTSEL_CODE | PERFEVTSEL_USR | PERFEVTSEL_OS | PERFEVTSEL_PC |
        PERFEVTSEL_INT | PERFEVTSEL_EN |
        (config->profile->perfmon_version >= 3 ? PERFEVTSEL_ANY_THREAD : 0) |
        (vpmu_has_adaptive_pebs(config) ? PERFEVTSEL_ADAPTIVE : 0)));
}

static bool pebs_config_accepts(const VPMUConfig *config, uint64_t value)
{
    return !(value & ~(vpmu_has_architectural_pebs(config)
                       ? PEBS_CFG_RELOAD | PEBS_CFG_ENABLE |
                         vpmu_pebs_cfg_groups(config) : 0));
}

static bool extra_accepts(const VPMUConfig *config, unsigned n, uint64_t value)
{
    return !(value & ~config->profile->extra_bits[n]);
}

bool vpmu_intel_registers_are_valid(const VPMUConfig *config,
                                    const VPMUCoreState *state)
{
    bool valid = true;

    for (unsigned reg = 0; reg < VPMU_REGISTERS; reg++) {
        valid &= register_accepts(config, reg, state->regs[reg]);
    }
    for (unsigned n = 0; n < VPMU_EXTRA_REGISTERS; n++) {
        valid &= extra_accepts(config, n, state->extra_regs[n]);
    }
    for (unsigned n = 0; n < VPMU_FIRST_FIXED; n++) {
        valid &= select_accepts(config, state->selects[n]);
    }
    for (unsigned n = 0; n < VPMU_COUNTERS; n++) {
        valid &= pebs_config_accepts(config, state->pebs_configs[n]);
    }
    return valid;
}

static bool write_zero(VPMUCore *core, unsigned n, uint64_t value)
{
    return !value;
}

static bool write_register(VPMUCore *core, unsigned reg, uint64_t value)
{
    if (!register_accepts(core->config, reg, value)) {
        return false;
    }
    core->state.regs[reg] = value;
    return true;
}

static bool write_address(VPMUCore *core, unsigned reg, uint64_t value)
{
    int64_t top = (int64_t)value >> (core->config->linear_address_bits - 1);

    return (top == 0 || top == -1) && write_register(core, reg, value);
}

static bool write_fixed_ctrl(VPMUCore *core, unsigned reg, uint64_t value)
{
    if (!write_register(core, reg, value)) {
        return false;
    }
    VPMU_FOR_EACH_BIT(n, core->config->profile->fixed_counters) {
        if (vpmu_intel_fixed_ctrl(core, n) & (FIXED_CTRL_OS | FIXED_CTRL_USR)) {
            vpmu_check_event(core, vpmu_intel_fixed_code(n));
        }
    }
    return true;
}

static bool write_pebs_enable(VPMUCore *core, unsigned reg, uint64_t value)
{
    return core->config->profile->pebs_format != VPMU_PEBS_ARCHITECTURAL &&
           write_register(core, reg, value);
}

static bool write_data_cfg(VPMUCore *core, unsigned reg, uint64_t value)
{
    if (!register_accepts(core->config, reg, value)) {
        return false;
    }
    if (value != core->state.regs[reg]) {
        vpmu_check_layout_change(core, value);
        vpmu_pebs_offer_record(core, VPMU_FAULT_PEBS_STALE_CONFIG,
                               core->derived.adaptive);
    }
    core->state.regs[reg] = value;
    return true;
}

/* Linux leaves the reserved bits of this one uninitialised. */
static bool write_ignoring_reserved(VPMUCore *core, unsigned reg,
                                    uint64_t value)
{
    return write_register(core, reg, value & register_bits[reg].constant);
}

static uint64_t read_extra(const VPMUCore *core, unsigned n)
{
    return core->state.extra_regs[n];
}

static bool write_extra(VPMUCore *core, unsigned n, uint64_t value)
{
    if (!extra_accepts(core->config, n, value)) {
        return false;
    }
    core->state.extra_regs[n] = value;
    return true;
}

static bool write_count(VPMUCore *core, unsigned n, uint64_t value)
{
    if (value & ~vpmu_count_mask(core->config)) {
        return false;
    }
    vpmu_counter_set(core, n, value);
    vpmu_faults_after_service(core, n);
    return true;
}

static bool write_count_low_half(VPMUCore *core, unsigned n, uint64_t value)
{
    return write_count(core, n, (int32_t)value & vpmu_count_mask(core->config));
}

static bool write_select(VPMUCore *core, unsigned n, uint64_t value)
{
    if (!select_accepts(core->config, value)) {
        return false;
    }
    if (value & PERFEVTSEL_EN) {
        vpmu_check_event(core, value & PERFEVTSEL_CODE);
    }
    core->state.selects[n] = value;
    return true;
}

static uint64_t read_pebs_config(const VPMUCore *core, unsigned n)
{
    return core->state.pebs_configs[n];
}

static bool write_pebs_config(VPMUCore *core, unsigned n, uint64_t value)
{
    if (!pebs_config_accepts(core->config, value)) {
        return false;
    }
    core->state.pebs_configs[n] = value;
    return true;
}

static bool write_status_reset(VPMUCore *core, unsigned reg, uint64_t value)
{
    if (value & ~(global_status_bits(core->config) | core->state.regs[reg])) {
        return false;
    }
    core->state.regs[reg] &= ~value;
    vpmu_pmi_acknowledge(core, value);
    return true;
}

static bool write_status_set(VPMUCore *core, unsigned reg, uint64_t value)
{
    return !(value & (~global_status_bits(core->config) |
                      GLOBAL_STATUS_COND_CHGD)) &&
           write_register(core, reg, core->state.regs[reg] | value);
}

static uint64_t read_lbr_depth(const VPMUCore *core, unsigned unused)
{
    return core->config->profile->lbr_depth;
}

static bool write_lbr_depth(VPMUCore *core, unsigned unused, uint64_t value)
{
    if (value != core->config->profile->lbr_depth) {
        return false;
    }
    memset(core->state.lbr, 0, sizeof(core->state.lbr));
    return true;
}

static uint64_t read_in_use(const VPMUCore *core, unsigned unused)
{
    bool pmi = core->derived.pebs_asked;
    uint64_t in_use = 0;

    for (unsigned n = 0; n < core->config->counters; n++) {
        if (core->state.selects[n] & PERFEVTSEL_EVENT) {
            in_use |= VPMU_BIT(n);
        }
        pmi |= core->state.selects[n] & PERFEVTSEL_INT;
    }
    VPMU_FOR_EACH_BIT(n, core->config->profile->fixed_counters) {
        uint64_t ctrl = vpmu_intel_fixed_ctrl(core, n);

        if (ctrl & (FIXED_CTRL_OS | FIXED_CTRL_USR)) {
            in_use |= VPMU_BIT(VPMU_FIRST_FIXED + n);
        }
        pmi |= ctrl & FIXED_CTRL_PMI;
    }
    return pmi ? in_use | GLOBAL_INUSE_PMI : in_use;
}

static uint64_t read_capabilities(const VPMUCore *core, unsigned unused)
{
    const VPMUProfile *profile = core->config->profile;
    uint64_t value = PERF_CAP_SMM_FREEZE;

    if (core->config->lbr) {
        value |= profile->lbr_format;
    }
    if (profile->full_width_writes) {
        value |= PERF_CAP_FW_WRITE;
    }
    if (core->config->pebs) {
        value |= PERF_CAP_PEBS_TRAP | PERF_CAP_PEBS_ARCH_REGS |
                 profile->pebs_format << PERF_CAP_PEBS_FORMAT_SHIFT;
    }
    if (vpmu_has_adaptive_pebs(core->config)) {
        value |= PERF_CAP_PEBS_BASELINE;
    }
    if (profile->topdown_metrics) {
        value |= PERF_CAP_PERF_METRICS;
    }
    return value;
}

#define EXTRA(index, reg, exists) \
    { RUN(index, 1, VPMU_EXTRA_##reg, exists, read_extra, write_extra) }
#define PER_COUNTER(index, base, exists, read, write) \
    { RUN(index, 8, base, exists, read, write) }
/* Perfmon 6 gives each counter a block of four. */
#define ALIAS(index, base, read, write) \
    { RUN(index, 8, base, has_perfmon_6_alias, read, write), .stride_shift = 2 }
#define LBR(index, part, exists) \
    { LBR_RUN(index, 32, LBR_##part, exists) }

/* An interrupt handler's registers come first, as the search is linear. */
const VPMUMsr vpmu_intel_msrs[] = {
    PLAIN(0x38f, GLOBAL_CTRL, always),
    ONE(0x38e, GLOBAL_STATUS, always, read_register, NULL),
    /* IA32_PERF_GLOBAL_STATUS_RESET, _STATUS_SET and _INUSE */
    ONE(0x390, GLOBAL_STATUS, always, read_zero, write_status_reset),
    ONE(0x391, GLOBAL_STATUS, has_perfmon_4, read_zero, write_status_set),
    { RUN(0x392, 1, 0, has_perfmon_4, read_in_use, NULL) },
    /* IA32_A_PMCx, IA32_PMCx, IA32_FIXED_CTRx and IA32_PERFEVTSELx */
    PER_COUNTER(0x4c1, 0, has_full_width_alias, read_count, write_count),
    PER_COUNTER(0x0c1, 0, has_counter, read_count, write_count_low_half),
    PER_COUNTER(0x309, VPMU_FIRST_FIXED, has_counter, read_count, write_count),
    PER_COUNTER(0x186, 0, has_counter, read_select, write_select),
    ONE(0x38d, FIXED_CTR_CTRL, always, read_register, write_fixed_ctrl),
    ONE(0x3f1, PEBS_ENABLE, has_pebs_enable, read_register, write_pebs_enable),
    { RUN(0x1d9, 1, VPMU_REG_DEBUGCTL, always, read_register, write_register),
      .stays_with_kvm = true },
    MPERF_AND_APERF,
    /* IA32_PMC_GPx_CTR, _CFG_A, _CFG_B and _CFG_C, and the same for FXx */
    ALIAS(0x1900, 0, read_count, write_count),
    ALIAS(0x1901, 0, read_select, write_select),
    ALIAS(0x1902, 0, read_zero, write_zero),
    ALIAS(0x1903, 0, read_pebs_config, write_pebs_config),
    ALIAS(0x1980, VPMU_FIRST_FIXED, read_count, write_count),
    ALIAS(0x1982, VPMU_FIRST_FIXED, read_zero, write_zero),
    ALIAS(0x1983, VPMU_FIRST_FIXED, read_pebs_config, write_pebs_config),
    PLAIN(0x3f4, PEBS_BASE, has_architectural_pebs),
    ONE(0x3f5, PEBS_INDEX, has_architectural_pebs, read_register,
        write_ignoring_reserved),
    ONE(0x3f2, PEBS_DATA_CFG, has_adaptive_pebs, read_register, write_data_cfg),
    ONE(0x600, DS_AREA, has_ds, read_register, write_address),
    EXTRA(0x3f6, PEBS_LD_LAT, has_pebs_extra),
    EXTRA(0x3f7, PEBS_FRONTEND, has_pebs_extra),
    EXTRA(0x1a6, OFFCORE_RSP_0, has_extra),
    EXTRA(0x1a7, OFFCORE_RSP_1, has_extra),
    EXTRA(0x1328, SNOOP_RSP_0, has_extra),
    EXTRA(0x1329, SNOOP_RSP_1, has_extra),
    /* IA32_PERF_CAPABILITIES */
    { RUN(0x345, 1, 0, always, read_capabilities, NULL) },
    /* PERF_METRICS */
    { RUN(0x329, 1, 0, has_metrics, vpmu_intel_read_metrics,
          vpmu_intel_write_metrics) },
    PLAIN(0x1c8, LBR_SELECT, has_lbr_select),
    PLAIN(0x1c9, LBR_TOS, has_lbr_tos),
    /* MSR_LASTBRANCH_x_FROM_IP and _TO_IP, and MSR_LBR_INFO_x */
    LBR(0x680, FROM, has_later_lbr),
    LBR(0x6c0, TO, has_later_lbr),
    LBR(0xdc0, INFO, has_later_lbr),
    { LBR_RUN(0x40, 8, LBR_FROM, has_core2_lbr) },
    { LBR_RUN(0x60, 8, LBR_TO, has_core2_lbr) },
    /* IA32_LBR_CTL, _DEPTH, _x_FROM_IP, _x_TO_IP and _x_INFO */
    PLAIN(0x14ce, LBR_CTL, has_architectural_lbr),
    { RUN(0x14cf, 1, 0, has_architectural_lbr, read_lbr_depth,
          write_lbr_depth) },
    LBR(0x1500, FROM, has_architectural_lbr),
    LBR(0x1600, TO, has_architectural_lbr),
    LBR(0x1200, INFO, has_architectural_lbr),
    { }
};
