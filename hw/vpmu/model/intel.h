/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fields of Intel's PMU registers (SDM volume 3, "Performance Monitoring").
 */

#ifndef HW_VPMU_MODEL_INTEL_H
#define HW_VPMU_MODEL_INTEL_H

#include "msrs.h"

#define PERFEVTSEL_ANY_THREAD       VPMU_BIT(21)
#define PERFEVTSEL_ADAPTIVE         VPMU_BIT(34)

#define CORE_CYCLES 0x003c

/* IA32_FIXED_CTR_CTRL has one such field for each fixed counter. */
#define FIXED_CTRL_FIELD_BITS       4
#define FIXED_CTRL_OS               VPMU_BIT(0)
#define FIXED_CTRL_USR              VPMU_BIT(1)
#define FIXED_CTRL_ANY_THREAD       VPMU_BIT(2)
#define FIXED_CTRL_PMI              VPMU_BIT(3)
#define FIXED_CTRL_ADAPTIVE         VPMU_BIT(32)

#define GLOBAL_PERF_METRICS         VPMU_BIT(48)   /* in control and status */
#define GLOBAL_STATUS_PEBS_THRESHOLD VPMU_BIT(54)
#define GLOBAL_STATUS_CTR_FRZ       VPMU_BIT(59)
#define GLOBAL_STATUS_OVF_UNCORE    VPMU_BIT(61)
#define GLOBAL_STATUS_OVF_BUFFER    VPMU_BIT(62)
#define GLOBAL_STATUS_COND_CHGD     VPMU_BIT(63)

#define GLOBAL_INUSE_PMI            VPMU_BIT(63)

#define DEBUGCTL_LBR                VPMU_BIT(0)
#define DEBUGCTL_BTF                VPMU_BIT(1)
#define DEBUGCTL_TR                 VPMU_BIT(6)
#define DEBUGCTL_BTS                VPMU_BIT(7)
#define DEBUGCTL_BTINT              VPMU_BIT(8)
#define DEBUGCTL_BTS_OFF_OS         VPMU_BIT(9)
#define DEBUGCTL_BTS_OFF_USR        VPMU_BIT(10)
#define DEBUGCTL_BRANCH_TRACE       VPMU_BITS(10, 6)
#define DEBUGCTL_FREEZE_PERFMON_ON_PMI VPMU_BIT(12)
#define DEBUGCTL_UNCORE_PMI         VPMU_BIT(13)
#define DEBUGCTL_FREEZE_WHILE_SMM   VPMU_BIT(14)

/* IA32_LBR_CTL.  Its filters enable, where MSR_LBR_SELECT's suppress. */
#define LBR_CTL_ENABLE              VPMU_BIT(0)
#define LBR_CTL_BITS                (VPMU_BITS(3, 0) | VPMU_BITS(22, 16))

#define PEBS_ENABLE_LOAD_LATENCY_SHIFT 32
#define PEBS_ENABLE_PRECISE_STORE   VPMU_BIT(63)

#define DATA_CFG_MEMORY             VPMU_BIT(0)
#define DATA_CFG_GPRS               VPMU_BIT(1)
#define DATA_CFG_XMMS               VPMU_BIT(2)
#define DATA_CFG_LBRS               VPMU_BIT(3)
#define DATA_CFG_LBR_ENTRIES        VPMU_BITS(28, 24)   /* less one */
#define DATA_CFG_LBR_ENTRIES_SHIFT  24

/* Architectural PEBS: IA32_PEBS_BASE, IA32_PEBS_INDEX and IA32_PMC_x_CFG_C. */
#define PEBS_BASE_ORDER             VPMU_BITS(3, 0)
#define PEBS_BASE_ADDRESS           VPMU_BITS(51, 12)
#define PEBS_INDEX_OFFSET           VPMU_BITS(26, 4)
#define PEBS_INDEX_FULL             VPMU_BIT(31)
#define PEBS_INDEX_ENABLE           VPMU_BIT(32)
#define PEBS_INDEX_THRESHOLD        VPMU_BITS(58, 36)
#define PEBS_CFG_RELOAD             VPMU_BITS(31, 0)
#define PEBS_CFG_LBRS               VPMU_BITS(41, 40)
#define PEBS_CFG_LBRS_SHIFT         40
#define PEBS_CFG_XMMS               VPMU_BIT(49)
#define PEBS_CFG_GPRS               VPMU_BIT(61)
#define PEBS_CFG_MEMORY             VPMU_BIT(62)
#define PEBS_CFG_ENABLE             VPMU_BIT(63)

#define PERF_CAP_PEBS_TRAP          VPMU_BIT(6)
#define PERF_CAP_PEBS_ARCH_REGS     VPMU_BIT(7)
#define PERF_CAP_PEBS_FORMAT_SHIFT  8
#define PERF_CAP_SMM_FREEZE         VPMU_BIT(12)
#define PERF_CAP_FW_WRITE           VPMU_BIT(13)
#define PERF_CAP_PEBS_BASELINE      VPMU_BIT(14)
#define PERF_CAP_PERF_METRICS       VPMU_BIT(15)

#define MISC_ENABLE_PERFMON         VPMU_BIT(7)
#define MISC_ENABLE_BTS_UNAVAILABLE VPMU_BIT(11)
#define MISC_ENABLE_PEBS_UNAVAILABLE VPMU_BIT(12)

#define RDPMC_METRICS               VPMU_BIT(29)
#define RDPMC_FIXED                 VPMU_BIT(30)

/* intel-cpuid.c */
uint32_t vpmu_intel_last_cpuid_leaf(const VPMUConfig *config);
void vpmu_intel_cpuid(const VPMUConfig *config, uint32_t leaf, uint32_t subleaf,
                      uint32_t regs[4]);

/* intel-branches.c */
void vpmu_intel_derive_branches(VPMUCore *core);

/* intel-topdown.c */
void vpmu_intel_derive_topdown(VPMUCore *core);
uint64_t vpmu_intel_read_metrics(const VPMUCore *core, unsigned unused);
bool vpmu_intel_write_metrics(VPMUCore *core, unsigned unused, uint64_t value);

/* intel-msrs.c */
extern const VPMUMsr vpmu_intel_msrs[];
bool vpmu_intel_registers_are_valid(const VPMUConfig *config,
                                    const VPMUCoreState *state);

/* The bits of IA32_FIXED_CTR_CTRL for fixed counter @n, as if it were 0. */
static inline uint64_t vpmu_intel_fixed_ctrl(const VPMUCore *core, unsigned n)
{
    return (core->state.regs[VPMU_REG_FIXED_CTR_CTRL] >>
            (n * FIXED_CTRL_FIELD_BITS)) &
           (VPMU_BITS(FIXED_CTRL_FIELD_BITS - 1, 0) | FIXED_CTRL_ADAPTIVE);
}

/* From 2 on these are Linux's pseudo-codes, as no event select has them. */
static inline uint64_t vpmu_intel_fixed_code(unsigned n)
{
    return n == 0 ? 0x00c0 : n == 1 ? CORE_CYCLES : (n + 1) << 8;
}

static inline bool vpmu_has_architectural_pebs(const VPMUConfig *config)
{
    return config->pebs &&
           config->profile->pebs_format == VPMU_PEBS_ARCHITECTURAL;
}

static inline bool vpmu_has_ds_pebs(const VPMUConfig *config)
{
    return config->pebs && !vpmu_has_architectural_pebs(config);
}

static inline bool vpmu_has_ds(const VPMUConfig *config)
{
    return vpmu_has_ds_pebs(config) || config->bts;
}

static inline bool vpmu_has_architectural_lbr(const VPMUConfig *config)
{
    return config->lbr && config->profile->lbr_format == VPMU_LBR_ARCHITECTURAL;
}

/* The optional groups of an architectural record. */
static inline uint64_t vpmu_pebs_cfg_groups(const VPMUConfig *config)
{
    return PEBS_CFG_XMMS | PEBS_CFG_GPRS | PEBS_CFG_MEMORY |
           (config->lbr ? PEBS_CFG_LBRS : 0);
}

static inline bool vpmu_has_adaptive_pebs(const VPMUConfig *config)
{
    return vpmu_has_ds_pebs(config) &&
           config->profile->pebs_format >= VPMU_PEBS_FIRST_ADAPTIVE;
}

/* The bits of IA32_PEBS_ENABLE that name counters, able or not. */
static inline uint64_t vpmu_intel_pebs_enable_counters(const VPMUConfig *config)
{
    return vpmu_has_adaptive_pebs(config) ? vpmu_all_counters(config)
                                          : VPMU_BITS(config->counters - 1, 0);
}

#endif
