/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How Intel's PMU announces itself.
 */

#include "intel.h"

#define CPUID_1_ECX_DTES64  VPMU_BIT(2)
#define CPUID_1_ECX_DS_CPL  VPMU_BIT(4)
#define CPUID_1_ECX_PDCM    VPMU_BIT(15)
#define CPUID_1_EDX_DS      VPMU_BIT(21)
#define CPUID_7_EDX_ARCH_LBR VPMU_BIT(19)
#define CPUID_7_1_EAX_ARCH_PERFMON_EXT VPMU_BIT(8)
#define CPUID_A_EDX_NO_ANY_THREAD VPMU_BIT(15)

enum {
    LEAF_PERFMON = 0xa,
    LEAF_LBR = 0x1c,
    LEAF_PERFMON_EXT = 0x23,
    SUBLEAF_COUNTERS = 1,
    SUBLEAF_PEBS_GROUPS = 4,
    SUBLEAF_PEBS_COUNTERS = 5,
};

/* In the order of the bits of CPUID.0AH:EBX. */
static const uint16_t architectural_events[] = {
    0x003c, 0x00c0, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5
};

static uint32_t absent_events(const VPMUConfig *config)
{
    VPMUMeasure measure;
    uint32_t absent = 0;

    for (unsigned i = 0; i < G_N_ELEMENTS(architectural_events); i++) {
        if (!vpmu_config_measure(config, architectural_events[i], &measure)) {
            absent |= VPMU_BIT(i);
        }
    }
    return absent;
}

static void describe_perfmon(const VPMUConfig *config, uint32_t regs[4])
{
    const VPMUProfile *profile = config->profile;

    regs[EAX] = profile->perfmon_version | config->counters << 8 |
                profile->counter_width << 16 |
                G_N_ELEMENTS(architectural_events) << 24;
    regs[EBX] = absent_events(config);
    regs[ECX] = 0;
    regs[EDX] = __builtin_ctz(~profile->fixed_counters) |
                profile->counter_width << 5;
    if (profile->perfmon_version >= 5) {
        regs[ECX] = profile->fixed_counters;
        regs[EDX] |= CPUID_A_EDX_NO_ANY_THREAD;
    }
}

static void describe_extension(const VPMUConfig *config, uint32_t subleaf,
                               uint32_t regs[4])
{
    bool pebs = vpmu_has_architectural_pebs(config);
    uint64_t counters = vpmu_all_counters(config);
    uint64_t precise = counters & config->profile->pebs_counters;
    uint64_t never_arming = counters & config->profile->never_arming;

    memset(regs, 0, 4 * sizeof(*regs));
    if (subleaf == 0) {
        regs[EAX] = VPMU_BIT(0) | VPMU_BIT(SUBLEAF_COUNTERS) |
                    (pebs ? VPMU_BITS(SUBLEAF_PEBS_COUNTERS,
                                      SUBLEAF_PEBS_GROUPS) : 0);
    } else if (subleaf == SUBLEAF_COUNTERS) {
        regs[EAX] = counters;
        regs[EBX] = counters >> VPMU_FIRST_FIXED;
    } else if (subleaf == SUBLEAF_PEBS_GROUPS && pebs) {
        regs[EBX] = vpmu_pebs_cfg_groups(config) >> 32;
    } else if (subleaf == SUBLEAF_PEBS_COUNTERS && pebs) {
        regs[EAX] = precise;
        regs[EBX] = never_arming;
        regs[ECX] = precise >> VPMU_FIRST_FIXED;
        regs[EDX] = never_arming >> VPMU_FIRST_FIXED;
    }
}

static void describe_lbr(const VPMUConfig *config, uint32_t regs[4])
{
    enum { RING_FILTER = 1, KIND_FILTER = 2, CALL_STACK = 4 };
    enum { MISPREDICTS = 1, TYPES = 4 };

    regs[EAX] = VPMU_BIT(config->profile->lbr_depth / 8 - 1);
    regs[EBX] = RING_FILTER | KIND_FILTER | CALL_STACK;
    regs[ECX] = MISPREDICTS | TYPES;
}

void vpmu_intel_cpuid(const VPMUConfig *config, uint32_t leaf, uint32_t subleaf,
                      uint32_t regs[4])
{
    bool extended = config->profile->perfmon_version >= 6;

    if (leaf == 1) {
        regs[ECX] |= CPUID_1_ECX_PDCM | (config->bts ? CPUID_1_ECX_DS_CPL : 0);
        if (vpmu_has_ds(config)) {
            regs[ECX] |= CPUID_1_ECX_DTES64;
            regs[EDX] |= CPUID_1_EDX_DS;
        }
    } else if (leaf == LEAF_PERFMON) {
        describe_perfmon(config, regs);
    } else if (leaf == 7 && subleaf == 0) {
        regs[EAX] = MAX(regs[EAX], extended);       /* the last subleaf */
        if (vpmu_has_architectural_lbr(config)) {
            regs[EDX] |= CPUID_7_EDX_ARCH_LBR;
        }
    } else if (leaf == LEAF_LBR && vpmu_has_architectural_lbr(config)) {
        describe_lbr(config, regs);
    } else if (extended && leaf == 7 && subleaf == 1) {
        regs[EAX] |= CPUID_7_1_EAX_ARCH_PERFMON_EXT;
    } else if (extended && leaf == LEAF_PERFMON_EXT) {
        describe_extension(config, subleaf, regs);
    }
}

uint32_t vpmu_intel_last_cpuid_leaf(const VPMUConfig *config)
{
    return config->profile->perfmon_version >= 6 ? LEAF_PERFMON_EXT :
           vpmu_has_architectural_lbr(config) ? LEAF_LBR : LEAF_PERFMON;
}

bool vpmu_has_lbr_xsave(const VPMUConfig *config)
{
    return vpmu_has_architectural_lbr(config) &&
           config->profile_version >= VPMU_VERSION_WITH_XSAVES;
}

uint64_t vpmu_misc_enable(const VPMUConfig *config, uint64_t value)
{
    if (config->profile->vendor != &vpmu_intel) {
        return value;
    }
    value &= ~(MISC_ENABLE_BTS_UNAVAILABLE | MISC_ENABLE_PEBS_UNAVAILABLE);
    return value | MISC_ENABLE_PERFMON |
           (config->bts ? 0 : MISC_ENABLE_BTS_UNAVAILABLE) |
           (vpmu_has_ds_pebs(config) ? 0 : MISC_ENABLE_PEBS_UNAVAILABLE);
}
