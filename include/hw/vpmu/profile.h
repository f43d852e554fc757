/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a PMU is made of: the work that it can see, the events that it builds
 * from that work, and the profiles that name a CPU generation's choice.
 */

#ifndef HW_VPMU_PROFILE_H
#define HW_VPMU_PROFILE_H

#include "hw/vpmu/outcome.h"

/* Kinds of retired instruction.  One instruction adds 0 or 1 to each. */
typedef enum VPMULane {
    VPMU_LANE_INSNS,
    VPMU_LANE_LOADS,
    VPMU_LANE_STORES,
    VPMU_LANE_BRANCHES,
    VPMU_LANE_COND_BRANCHES,
    VPMU_LANES
} VPMULane;

/* Where an instruction starts: any mix of these bits, 0 being plain ring 0. */
enum {
    VPMU_CONTEXT_USER = 1,
    VPMU_CONTEXT_SMM = 2,
    VPMU_CONTEXT_NESTED = 4,
    VPMU_CONTEXTS = 8
};

/* Bitmaps of contexts. */
enum {
    VPMU_IN_USER = 0xaa,
    VPMU_IN_SMM = 0xcc,
    VPMU_IN_NESTED = 0xf0,
    VPMU_ANYWHERE = 0xff,
};

/* A counter's ring filter. */
enum {
    VPMU_RING_KERNEL = 1,
    VPMU_RING_USER = 2,
    VPMU_RING_BOTH = 3
};

/* What events can count.  Streams hold these by position: add at the end. */
typedef enum VPMUQuantityId {
    VPMU_INSTRUCTIONS,
    VPMU_CYCLES,
    VPMU_REF_CYCLES,
    VPMU_BRANCHES,
    VPMU_CONDITIONAL_BRANCHES,
    VPMU_LOADS,
    VPMU_STORES,
    VPMU_ACCESSES,
    VPMU_SLOTS,
    VPMU_CACHE_REFERENCES,
    VPMU_CACHE_MISSES,
    VPMU_BRANCH_MISSES,
    VPMU_TAKEN_BRANCHES,
    VPMU_TAKEN_CONDITIONALS,
    VPMU_UNTAKEN_CONDITIONALS,
    VPMU_CALLS,
    VPMU_RETURNS,
    VPMU_L1D_MISSES,
    VPMU_L1D_LOAD_MISSES,
    VPMU_L1D_STORE_MISSES,
    VPMU_LLC_REQUESTS,
    VPMU_SLOW_LOADS,
    VPMU_DTLB_MISSES,
    VPMU_DTLB_LOAD_MISSES,
    VPMU_DTLB_STORE_MISSES,
    VPMU_L1I_LOADS,
    VPMU_L1I_MISSES,
    VPMU_ITLB_MISSES,
    VPMU_L1_HITS,
    VPMU_L2_HITS,
    VPMU_L3_HITS,
    VPMU_OTHER_SOURCE_LOADS,
    VPMU_QUANTITIES
} VPMUQuantityId;

/*
 * Under TCG, a weighted sum of the lanes.  Weights are whole numbers: a
 * fraction would be lost whenever the guest saves and restores a counter, and
 * counts would vary.  With outcomes it is their sum, and the weights bound it.
 */
typedef struct VPMUQuantity {
    const char *name;
    const char *aliases;        /* perf's other names, joined by "+" */
    VPMUQuantityId id;
    uint8_t weights[VPMU_LANES];
    uint32_t outcomes;          /* a bitmap */
    bool modelled;              /* a model's figure, not a real CPU's */
    bool in_every_cycle;
} VPMUQuantity;

extern const VPMUQuantity vpmu_quantities[VPMU_QUANTITIES];

/* The bitmap of those that have @name, or have it as an alias. */
uint64_t vpmu_quantities_named(const char *name);

/* The names of a bitmap of quantities. */
char *vpmu_quantity_names(uint64_t quantities, const char *separator);

typedef struct VPMUEvent {
    uint64_t code;              /* as in perf's rNNNN */
    const VPMUQuantity *quantity;
    bool lacks_pebs;            /* unless the profile has PEBS on any event */
    uint8_t extra_register;     /* for the two quantities that one refines */
    uint8_t first_version;      /* of the profile; 0 if all have the event */
} VPMUEvent;

/* What a code counts, once its edge, invert and counter mask are applied. */
typedef struct VPMUMeasure {
    uint64_t code;              /* the simplest code that counts the same */
    const VPMUQuantity *quantity;   /* NULL if it never counts */
    bool inverted;              /* the cycles in which the quantity stands */
    bool has_pebs;
    bool is_timed;              /* it follows the TSC, and has no weights */
    uint8_t first_version;
    uint8_t extra_register;
    int8_t weights[VPMU_LANES];
} VPMUMeasure;

/* Registers that refine an event. */
typedef enum VPMUExtraRegister {
    VPMU_EXTRA_OFFCORE_RSP_0,
    VPMU_EXTRA_OFFCORE_RSP_1,
    VPMU_EXTRA_PEBS_LD_LAT,
    VPMU_EXTRA_PEBS_FRONTEND,
    VPMU_EXTRA_SNOOP_RSP_0,
    VPMU_EXTRA_SNOOP_RSP_1,
    VPMU_EXTRA_REGISTERS
} VPMUExtraRegister;

#define VPMU_PEBS_FIRST_ADAPTIVE 4
#define VPMU_PEBS_ARCHITECTURAL 15

/* It rises when profiles gain a feature, which older guests must not get. */
#define VPMU_PROFILE_VERSION 3
/* The first with branch records, IBS, and events that have outcomes. */
#define VPMU_VERSION_WITH_TRACES 2
/* The first in which an architectural LBR comes with XSAVES. */
#define VPMU_VERSION_WITH_XSAVES 3
/* The first with APERF, MPERF, and reference cycles that follow the TSC. */
#define VPMU_VERSION_WITH_CLOCK 3
/* The first that counts loads by the level that served them. */
#define VPMU_VERSION_WITH_LOAD_SOURCES 3

/* As in IA32_PERF_CAPABILITIES, but for AMD's. */
typedef enum VPMULbrFormat {
    VPMU_LBR_PLAIN = 1,
    VPMU_LBR_FLAGS = 3,
    VPMU_LBR_TSX_FLAGS,
    VPMU_LBR_INFO,
    VPMU_LBR_CYCLES_IN_TO,
    VPMU_LBR_INFO_WITHOUT_TSX,
    VPMU_LBR_AMD_V2,
    VPMU_LBR_ARCHITECTURAL = 0x3f,
} VPMULbrFormat;

#define VPMU_MAX_LBR_DEPTH 32

/* How a PEBS record tells where data came from. */
typedef enum VPMUSourceFormat {
    VPMU_SOURCES_NEHALEM,
    VPMU_SOURCES_SAPPHIRE_RAPIDS,
    VPMU_SOURCES_CRESTMONT,
} VPMUSourceFormat;

typedef struct VPMUVendor VPMUVendor;

typedef struct VPMUProfile {
    const char *name;
    const VPMUVendor *vendor;
    const char *cpu_names;      /* QEMU's names for the models below */
    /* Each list ends at 0.  With neither, any CPU that no earlier row takes. */
    uint8_t family_6_models[12];
    uint16_t cpu_ranges[4][2];  /* of family << 8 | model, ends included */
    const char *under_kvm;      /* the profile that stands in for it, if any */

    uint8_t perfmon_version;
    uint8_t counters;
    uint8_t max_counters;       /* what a core without SMT offers */
    uint32_t fixed_counters;    /* a bitmap */
    uint8_t counter_width;
    bool full_width_writes;
    uint8_t topdown_metrics;    /* the bytes of PERF_METRICS; 0 without it */
    uint64_t extra_bits[VPMU_EXTRA_REGISTERS];  /* 0 if there is none */

    /* Bitmaps, as in the global status: */
    uint64_t pebs_counters;     /* 0 without PEBS */
    uint64_t never_arming;      /* record the overflowing event in any case */
    uint8_t pebs_format;
    bool pebs_on_any_event;
    bool precise_store;
    VPMUSourceFormat source_format;

    uint8_t lbr_depth;          /* a power of two; 0 without an LBR */
    VPMULbrFormat lbr_format;
    bool ibs;

    const VPMUEvent *events;    /* ends at a row with no quantity */
    /* Codes that drivers run to work around errata, and that count nothing. */
    uint16_t erratum_codes[4];
} VPMUProfile;

/* Ends at a row with no name. */
extern const VPMUProfile vpmu_profiles[];

/* Each lookup returns NULL when there is no such thing. */
const VPMUProfile *vpmu_profile_by_name(const char *name);
const VPMUProfile *vpmu_profile_for_cpu(const char *vendor, unsigned family,
                                        unsigned model);
const VPMUEvent *vpmu_profile_event(const VPMUProfile *profile, uint64_t code);

/* What perf's generic event @name counts under Linux; NULL if it is unknown. */
const VPMUQuantity *vpmu_profile_find_generic(const VPMUProfile *profile,
                                              const char *name);

/* False if the profile does not model the code. */
bool vpmu_profile_measure(const VPMUProfile *profile, uint64_t code,
                          VPMUMeasure *measure);
char *vpmu_measure_name(const VPMUMeasure *measure);

/* For messages: every profile's name, joined by commas. */
char *vpmu_profile_names(void);

/* @vendor is the string in CPUID leaf 0. */
bool vpmu_profile_suits_vendor(const VPMUProfile *profile, const char *vendor);
const char *vpmu_profile_vendor(const VPMUProfile *profile);

#endif
