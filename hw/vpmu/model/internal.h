/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the parts of the model share.
 */

#ifndef HW_VPMU_MODEL_INTERNAL_H
#define HW_VPMU_MODEL_INTERNAL_H

#include "hw/vpmu/core.h"

enum { EAX, EBX, ECX, EDX };

#define PAGE_SHIFT 12

/* A run of @count MSRs.  @n is the place in the run, plus @base. */
typedef struct VPMUMsr {
    uint32_t index;
    uint32_t count;
    unsigned base;
    bool (*exists)(const VPMUConfig *config, unsigned n);
    uint64_t (*read)(const VPMUCore *core, unsigned n);
    /* NULL if it is read-only.  False for #GP, with nothing changed. */
    bool (*write)(VPMUCore *core, unsigned n, uint64_t value);
    unsigned stride_shift;
    bool stays_with_kvm;        /* as it has bits that are not the PMU's */
    bool is_branch_record;      /* no count depends on it, nor it on one */
} VPMUMsr;

struct VPMUVendor {
    const char *cpuid_names[3];
    const VPMUMsr *msrs;        /* ends at a row with no count */
    uint64_t cycles_code;
    /* A bitmap of the numbers of general counters that CPUID can express. */
    uint32_t (*counter_choices)(const VPMUProfile *profile);
    uint32_t (*last_cpuid_leaf)(const VPMUConfig *config);
    void (*cpuid)(const VPMUConfig *config, uint32_t leaf, uint32_t subleaf,
                  uint32_t regs[4]);
    /* False for #GP. */
    bool (*rdpmc)(const VPMUCore *core, uint32_t index, uint64_t *value);
    /* Start these counters, as firmware might. */
    void (*leave_running)(VPMUCore *core, uint64_t counters);
    /* Whether the guest could have put the registers in this state. */
    bool (*registers_are_valid)(const VPMUConfig *config,
                                const VPMUCoreState *state);
    /* Fill in the zeroed bitmaps of core->derived, and the setups they name. */
    void (*derive)(VPMUCore *core);
    /* The instruction has overflowed these of the tagging counters. */
    void (*tag)(VPMUCore *core, uint64_t counters, const VPMUInsn *insn);
    /* Apply what a PMI does to the registers. */
    void (*pmi_raised)(VPMUCore *core);
    /* False if an LVT entry is masked; @causes is then what still waits. */
    bool (*interrupt)(VPMUCore *core, uint64_t *causes);
};

/* Hidden counters, in the places of fixed ones that count nothing. */
enum {
    VPMU_IBS_FETCH = VPMU_COUNTERS - 2,
    VPMU_IBS_OP = VPMU_COUNTERS - 1,
    VPMU_BTS_CAUSE = VPMU_COUNTERS - 1,
};
#define VPMU_IBS_COUNTERS (VPMU_BIT(VPMU_IBS_FETCH) | VPMU_BIT(VPMU_IBS_OP))

/* The bitmap of IBS's counters, if the guest has IBS. */
static inline uint64_t vpmu_ibs_counters(const VPMUConfig *config)
{
    return config->ibs ? VPMU_IBS_COUNTERS : 0;
}

/* Outcomes that need the same model, or the same stream. */
#define VPMU_OF_CACHES \
    ((uint32_t)VPMU_BITS(VPMU_OUT_DTLB_MISS - 1, VPMU_OUT_L1_MISS))
/* L1 hits are in neither, as they have a cost at every access. */
#define VPMU_OF_DATA (VPMU_OF_CACHES | VPMU_OUT_BOTH(DTLB_MISS))
#define VPMU_OF_FETCHES \
    ((uint32_t)VPMU_BITS(VPMU_OUT_ITLB_MISS, VPMU_OUT_FETCH))
#define VPMU_OF_BRANCHES (VPMU_OUT_NEAR_TAKEN | VPMU_OUT(FAR) | \
                          VPMU_OF_FETCHES | VPMU_OUT(MISPREDICT))

extern const VPMUVendor vpmu_amd, vpmu_intel;

static inline uint64_t vpmu_count_mask(const VPMUConfig *config)
{
    return VPMU_BITS(config->profile->counter_width - 1, 0);
}

/* The bitmap of the counters that the guest has. */
static inline uint64_t vpmu_all_counters(const VPMUConfig *config)
{
    return VPMU_BITS(config->counters - 1, 0) |
           (uint64_t)config->profile->fixed_counters << VPMU_FIRST_FIXED;
}

static inline void vpmu_note(VPMUCore *core, VPMUNote note, uint64_t a,
                             uint64_t b)
{
    core->host->note(core, note, a, b);
}

/* The lowest of a bitmap's bits, alone. */
static inline uint64_t vpmu_lowest(uint64_t counters)
{
    return counters & -counters;
}

/* config.c: whole numbers as users type them, in decimal or with 0x. */
bool vpmu_parse_number(const char *text, uint64_t min, uint64_t max,
                       uint64_t *value);

/* measure.c */
/* False if the code means nothing to this profile and source. */
bool vpmu_config_look_up(const VPMUConfig *config, uint64_t code,
                         VPMUMeasure *measure);
/* The bitmap of the quantities that a measure would reveal. */
uint64_t vpmu_measure_needs(const VPMUMeasure *measure);
/* Whether a code counts anything for the guest. */
bool vpmu_config_measure(const VPMUConfig *config, uint64_t code,
                         VPMUMeasure *measure);

/* policy.c */
bool vpmu_resolve_policy(VPMUConfig *config, const VPMUSettings *settings,
                         GError **error);

/* core.c */
void vpmu_core_update(VPMUCore *core);

/* watch.c */
/* Fill in derived.watched and derived.streams, once the vendor has derived. */
void vpmu_derive_watch(VPMUCore *core);

/*
 * memory.c and branches.c: as vpmu_core_replay().  The outcomes go to @own, or
 * if it is NULL to the core's for their context.
 */
void vpmu_replay_data(VPMUCore *core, const VPMUTrace *traces, size_t count,
                      uint32_t *own);
void vpmu_replay_branches(VPMUCore *core, const VPMUTrace *traces, size_t count,
                          uint32_t *own);

/* memory.c: where an instruction's load, or else its store, found its data. */
typedef struct VPMUDataSource {
    uint64_t address;
    bool exists, is_store;
    unsigned level;             /* 1 to 3, or 4 for memory; 0 if not modelled */
    unsigned latency;
    bool missed_tlb;
} VPMUDataSource;

VPMUDataSource vpmu_data_source(const VPMUCore *core, const VPMUInsn *insn,
                                bool prefer_store);
/* The outcomes of loads that take more cycles than that; 0 if all do. */
uint32_t vpmu_loads_slower_than(unsigned cycles);

/* lbr.c */
/* From the bits of MSR_LBR_SELECT, each of which suppresses something. */
void vpmu_derive_lbr(VPMUCore *core, uint64_t select);
/* The @n-th newest. */
VPMULbrEntry *vpmu_lbr_entry(const VPMUCore *core, unsigned n);

/* bts.c: store the branch, if it is taken and its context is traced. */
void vpmu_bts_store(VPMUCore *core, const VPMUTrace *branch);

/* clock.c */
/* Add the ticks since the last call to APERF and MPERF, and return them. */
uint64_t vpmu_clock_advance(VPMUCore *core);
/* For a timed counter: when to read the TSC again, or to overflow. */
VPMUDeadline vpmu_clock_get_deadline(const VPMUCore *core, unsigned counter);
/* The ticks that an instruction which retires in @context adds to it. */
uint64_t vpmu_clock_take_pending(VPMUCore *core, unsigned counter,
                                 unsigned context);
void vpmu_clock_cpuid(const VPMUConfig *config, uint32_t leaf,
                      uint32_t regs[4]);

/* checker.c */
/* The guest is about to enable an event select with this code. */
void vpmu_check_event(VPMUCore *core, uint64_t code);
/* These counters have just started to run with PEBS asked of them. */
void vpmu_check_pebs_start(VPMUCore *core, uint64_t counters);
void vpmu_check_layout_change(VPMUCore *core, uint64_t data_cfg);

/* counters.c */
/* Count @code in @contexts, as far as an enabled @select's ring bits allow. */
void vpmu_counter_program(VPMUCore *core, unsigned counter, uint64_t code,
                          uint64_t select, unsigned contexts);
void vpmu_counter_set(VPMUCore *core, unsigned counter, uint64_t value);
void vpmu_counter_overflow(VPMUCore *core, uint64_t counters, uint64_t ip);
VPMULedgerRow *vpmu_counter_row(VPMUCore *core, unsigned counter);
/* Add one to @tally for the event of each of @counters. */
void vpmu_tally(VPMUCore *core, uint64_t counters, VPMUTally tally);

/* faults.c */
const VPMUFault *vpmu_fault_offer(VPMUCore *core, VPMUFaultKind kind,
                                  uint64_t counters);
void vpmu_faults_at_reset(VPMUCore *core);
void vpmu_faults_after_overflow(VPMUCore *core, uint64_t overflowed);
void vpmu_faults_after_service(VPMUCore *core, unsigned counter);

static inline bool vpmu_fault_is_armed(const VPMUCore *core, VPMUFaultKind kind)
{
    return core->faults.kinds & VPMU_BIT(kind);
}

/* Offer one chance of @counters.  Returns the fault that takes it, if any. */
static inline const VPMUFault *vpmu_fault_fires(VPMUCore *core,
                                                VPMUFaultKind kind,
                                                uint64_t counters)
{
    return vpmu_fault_is_armed(core, kind)
           ? vpmu_fault_offer(core, kind, counters) : NULL;
}

/* pmi.c */
void vpmu_derive_awaited(VPMUCore *core);
/* Ask for a PMI for the status bits @causes, on behalf of @counters. */
void vpmu_pmi_raise(VPMUCore *core, uint64_t causes, uint64_t counters);
void vpmu_pmi_offer_spurious(VPMUCore *core, uint64_t counters);
/* Returns whether any PMI needed attention. */
bool vpmu_pmi_advance(VPMUCore *core, uint64_t insns, bool may_deliver);
/* The guest has cleared these status bits, so it needs no PMI for them. */
void vpmu_pmi_acknowledge(VPMUCore *core, uint64_t causes);

/* pebs.c */
/* Serve @counters with one record, and reload them. */
void vpmu_pebs_trigger(VPMUCore *core, uint64_t counters, const VPMUInsn *insn);
/* The host looked too late for this many of a counter's records. */
void vpmu_pebs_miss(VPMUCore *core, unsigned counter, uint64_t records);
/* If the fault fires, make up a record for one of @counters. */
void vpmu_pebs_offer_record(VPMUCore *core, VPMUFaultKind kind,
                            uint64_t counters);

#endif
