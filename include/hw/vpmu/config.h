/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The user's settings, and the PMU that they give on a CPU model.
 */

#ifndef HW_VPMU_CONFIG_H
#define HW_VPMU_CONFIG_H

#include "hw/vpmu/profile.h"

/* Where the events come from. */
typedef enum VPMUSource {
    VPMU_SOURCE_TCG,
    VPMU_SOURCE_CLOCK,
    VPMU_SOURCE_PERF,
    VPMU_SOURCE_AUTO,           /* one of KVM's two; the host will decide */
    VPMU_SOURCES
} VPMUSource;

#define VPMU_NOT_GIVEN UINT32_MAX

/* The device's properties as they were given.  A NULL text was not. */
typedef struct VPMUSettings {
    char *profile;
    char *pebs_timing;
    char *source;
    char *allow_events;
    char *deny_events;
    uint32_t profile_version;
    uint32_t counters;
    uint32_t max_pmi_rate;
    uint32_t skid;
    bool pebs, lbr, bts;
    bool timed_ref_cycles;
} VPMUSettings;

#define VPMU_DEFAULT_SETTINGS ((VPMUSettings) {                             \
    .profile_version = VPMU_NOT_GIVEN, .counters = VPMU_NOT_GIVEN,          \
    .max_pmi_rate = VPMU_NOT_GIVEN, .pebs = true, .lbr = true, .bts = true, \
    .timed_ref_cycles = true                                                \
})

typedef struct VPMUMachine {
    char cpu_name[64];
    char vendor[13];
    unsigned family, model;
    bool has_64_bits;
    uint8_t linear_address_bits;
    bool kvm;
    bool icount;
    /* What source=auto comes to on this host. */
    VPMUSource auto_source;
} VPMUMachine;

/* The same for every vCPU. */
typedef struct VPMUConfig {
    const VPMUProfile *profile;
    uint32_t profile_version;
    uint32_t counters;
    bool pebs, lbr, bts, ibs, aperf_mperf;
    bool timed_ref_cycles;      /* they follow the TSC, and not the work */
    bool pebs_arms_first;       /* record the event after the overflow */
    uint32_t skid;
    uint32_t max_pmi_rate;      /* 0 for no limit */
    VPMUSource source;
    /* Bitmaps of the quantities that count nothing: */
    uint64_t unmeasured;
    uint64_t denied;
    uint8_t linear_address_bits;
} VPMUConfig;

bool vpmu_config_resolve(VPMUConfig *config, const VPMUSettings *settings,
                         const VPMUMachine *machine, GError **error);

/* The bitmap of the profile's quantities that the guest can count. */
uint64_t vpmu_config_quantities(const VPMUConfig *config);

/* What a guest can see, and so cannot change under it: "FIELD=VALUE,...". */
char *vpmu_config_shape(const VPMUConfig *config);

const char *vpmu_source_name(VPMUSource source);

static inline bool vpmu_version_has_traces(const VPMUConfig *config)
{
    return config->profile_version >= VPMU_VERSION_WITH_TRACES;
}

#endif
