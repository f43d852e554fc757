/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Faults: rare hardware behaviour on demand.  docs/faults.md describes them.
 */

#ifndef HW_VPMU_FAULT_H
#define HW_VPMU_FAULT_H

#include "hw/vpmu/profile.h"

typedef enum VPMUFaultKind {
    VPMU_FAULT_PMI_DELAY,
    VPMU_FAULT_PMI_DROP,
    VPMU_FAULT_PMI_SPURIOUS,
    VPMU_FAULT_PMI_EXTRA_STATUS,
    VPMU_FAULT_PEBS_COLLISION,
    VPMU_FAULT_PEBS_ZERO_STATUS,
    VPMU_FAULT_PEBS_EXTRA_STATUS,
    VPMU_FAULT_PEBS_DROP,
    VPMU_FAULT_PEBS_BURST,
    VPMU_FAULT_PEBS_STALE_CONFIG,
    VPMU_FAULT_PEBS_LATE_RECORD,
    VPMU_FAULT_REOVERFLOW,
    VPMU_FAULT_BIOS_OWNS_COUNTER,
    VPMU_FAULT_KINDS
} VPMUFaultKind;

#define VPMU_MAX_FAULTS 32
#define VPMU_MAX_SPEC_LEN 159
#define VPMU_MAX_FAULT_COUNT 65536

typedef struct VPMUFault {
    char spec[VPMU_MAX_SPEC_LEN + 1];
    VPMUFaultKind kind;

    /* Triggers, each 0 when not given: */
    uint64_t counter;           /* its bit */
    uint64_t period_below;
    uint64_t nth;
    uint64_t every;
    uint64_t skip_below;        /* of 2^32: the odds that a chance passes */

    /* Sizes: */
    uint64_t insns;
    uint64_t count;
    uint64_t mask;
} VPMUFault;

typedef struct VPMUFaultSet {
    uint32_t kinds;             /* a bitmap */
    uint32_t count;
    VPMUFault faults[VPMU_MAX_FAULTS];
} VPMUFaultSet;

/* @text is specs joined by "+"; an empty one gives an empty set. */
bool vpmu_faults_parse(const char *text, VPMUFaultSet *set, GError **error);

const char *vpmu_fault_name(VPMUFaultKind kind);

static inline bool vpmu_fault_acts_at_boot(const VPMUFault *fault)
{
    return fault->kind == VPMU_FAULT_BIOS_OWNS_COUNTER;
}

#endif
