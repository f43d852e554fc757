/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PMU of one vCPU.  It needs nothing of QEMU and reaches the machine only
 * through VPMUHostOps.  It has no lock: one thread at a time may use it.
 */

#ifndef HW_VPMU_CORE_H
#define HW_VPMU_CORE_H

#include "hw/vpmu/config.h"
#include "hw/vpmu/fault.h"
#include "hw/vpmu/ledger.h"

/* A counter's number is its bit in the global status register. */
#define VPMU_FIRST_FIXED 32
#define VPMU_COUNTERS 40

typedef struct VPMUCore VPMUCore;

typedef struct VPMURegisters {
    uint64_t flags;
    uint64_t ip;                /* linear */
    uint64_t gprs[16];          /* in encoding order: ax, cx, dx, bx, sp... */
    uint64_t tsc;
    bool in_64_bit_mode;
    bool are_nmis_blocked;      /* optional: in_nmi_handler does as well */
} VPMURegisters;

/* What the host can trace, with the two values that come with each. */
typedef enum VPMUNote {
    VPMU_NOTE_MSR_READ,         /* index, value */
    VPMU_NOTE_MSR_WRITE,        /* index, value */
    VPMU_NOTE_MSR_READ_FAULT,   /* index */
    VPMU_NOTE_MSR_WRITE_FAULT,  /* index, value */
    VPMU_NOTE_RDPMC,            /* index, value */
    VPMU_NOTE_OVERFLOW,         /* counters, IP */
    VPMU_NOTE_PMI_RAISED,       /* status bits */
    VPMU_NOTE_PMI_MASKED,       /* status bits */
    VPMU_NOTE_PMI_DELIVERED,    /* status bits */
    VPMU_NOTE_RECORD,           /* counters, the record's address */
    VPMU_NOTE_RECORD_LOST,      /* counters, VPMUTally */
    VPMU_NOTE_RECORDS_MISSED,   /* counter, records */
    VPMU_NOTE_DRAIN,            /* records */
    VPMU_NOTE_WARNING,          /* VPMUWarning, value */
    VPMU_NOTE_FAULT,            /* VPMUFaultKind, counters */
    VPMU_NOTE_ABSENT_EVENT,     /* its code */
} VPMUNote;

typedef struct VPMUHostOps {
    /* Pass all work done so far to vpmu_core_count(), and forget deadlines. */
    void (*settle)(VPMUCore *core);
    /* Just the part of that which is vpmu_core_replay().  Only with an LBR. */
    void (*replay)(VPMUCore *core);
    unsigned (*get_context)(VPMUCore *core);
    void (*get_registers)(VPMUCore *core, VPMURegisters *regs);
    void (*get_xmm)(VPMUCore *core, uint64_t xmm[32]);
    /* RAM only, by linear address, as the supervisor; all of it or none. */
    bool (*read)(VPMUCore *core, uint64_t addr, void *buf, size_t len);
    bool (*write)(VPMUCore *core, uint64_t addr, const void *buf, size_t len);
    bool (*write_physical)(VPMUCore *core, uint64_t addr, const void *buf,
                           size_t len);
    /* Fire LVTPC.  False if it is masked. */
    bool (*deliver_pmi)(VPMUCore *core, bool then_mask);
    /* Fire an extended LVT entry of this value. */
    void (*deliver_extended)(VPMUCore *core, uint32_t entry);
    /* In nanoseconds; asked only under a rate limit. */
    int64_t (*get_time)(VPMUCore *core);
    /* Under TCG only.  It does not advance while the machine is stopped. */
    uint64_t (*get_tsc)(const VPMUCore *core);
    void (*note)(VPMUCore *core, VPMUNote note, uint64_t a, uint64_t b);
} VPMUHostOps;

/* Migration streams hold these by position: add at the end only. */
typedef enum VPMURegister {
    VPMU_REG_GLOBAL_CTRL,
    VPMU_REG_GLOBAL_STATUS,
    VPMU_REG_FIXED_CTR_CTRL,
    VPMU_REG_DEBUGCTL,
    VPMU_REG_DS_AREA,
    VPMU_REG_PEBS_ENABLE,
    VPMU_REG_PEBS_DATA_CFG,
    VPMU_REG_PEBS_BASE,
    VPMU_REG_PEBS_INDEX,
    VPMU_REG_LBR_SELECT,
    VPMU_REG_LBR_TOS,
    VPMU_REG_LBR_CTL,           /* on AMD, DebugExtnCfg */
    VPMU_REG_IBS_FETCH_CTL,
    VPMU_REG_IBS_FETCH_ADDRESS,
    VPMU_REG_IBS_OP_CTL,
    VPMU_REG_IBS_OP_RIP,
    VPMU_REG_IBS_OP_DATA,
    VPMU_REG_IBS_OP_DATA2,
    VPMU_REG_IBS_OP_DATA3,
    VPMU_REG_IBS_DC_ADDRESS,
    VPMU_REG_IBS_BRANCH_TARGET,
    VPMU_REG_IBS_LVT,           /* with the mask bit inverted */
    VPMU_REGISTERS
} VPMURegister;

typedef enum VPMUPmiState {
    VPMU_PMI_NONE,
    VPMU_PMI_SKIDDING,
    VPMU_PMI_MASKED,            /* due, and waiting for LVTPC to be unmasked */
    VPMU_PMI_STATES
} VPMUPmiState;

typedef struct VPMUPmi {
    uint8_t state;
    /* Until it is due; or, when masked, until the guest is warned. */
    uint32_t insns_left;
    uint32_t ledger_row;
    uint64_t causes;            /* status bits */
} VPMUPmi;

enum {
    VPMU_PMI_USUAL,
    VPMU_PMI_FAULTY,            /* it arrives even if its causes are gone */
    VPMU_PMI_IBS,               /* it has an LVT entry of its own */
    VPMU_PMIS
};

/* As the registers show them. */
typedef struct VPMULbrEntry {
    uint64_t from, to, info;
} VPMULbrEntry;

/* IA32_MPERF and IA32_APERF. */
#define VPMU_FREQUENCY_COUNTERS 2

/* Everything that a reset clears and a migration carries, but the ledger. */
typedef struct VPMUCoreState {
    uint64_t counts[VPMU_COUNTERS];
    uint64_t selects[VPMU_FIRST_FIXED];
    /* What each count last started from, for when the DS area is closed. */
    uint64_t reloads[VPMU_COUNTERS];
    uint64_t pebs_configs[VPMU_COUNTERS];       /* architectural PEBS: CFG_C */
    uint64_t regs[VPMU_REGISTERS];
    uint64_t extra_regs[VPMU_EXTRA_REGISTERS];
    uint64_t frequency_counts[VPMU_FREQUENCY_COUNTERS];

    VPMUPmi pmis[VPMU_PMIS];
    uint64_t pebs_armed;        /* counters whose next event makes a record */
    uint64_t records_held;      /* written since the last drain */
    uint32_t reoverflows_left[VPMU_COUNTERS];
    VPMULbrEntry lbr[VPMU_MAX_LBR_DEPTH];       /* a ring, newest at its TOS */
} VPMUCoreState;

/* What the registers ask of one counter. */
typedef struct VPMUCounterSetup {
    uint64_t code;              /* the last that was looked up */
    VPMUMeasure measure;
    uint32_t outcomes;          /* the measure's, as refined */
    uint8_t rings;
    uint8_t contexts;           /* a bitmap */
} VPMUCounterSetup;

/* Worked out from the state by vpmu_core_update(), and by nothing else. */
typedef struct VPMUDerived {
    VPMUCounterSetup setups[VPMU_COUNTERS];
    /* Bitmaps of counters: */
    uint64_t programmed;        /* enabled, whatever the global control says */
    uint64_t running;
    uint64_t interrupting;
    uint64_t timed;             /* of those programmed, the TSC's followers */
    uint64_t pebs_asked;
    uint64_t precise;           /* of those asked, the ones that can */
    uint64_t adaptive;
    uint64_t tagging;           /* IBS's, which describe their instruction */
    uint64_t awaited;           /* status bits whose PMI need not be shelved */

    /* Bitmaps of outcomes, by context: */
    uint32_t watched[VPMU_CONTEXTS];    /* by a counter */
    uint32_t recorded[VPMU_CONTEXTS];   /* by the LBR */
    bool call_stack;
    uint8_t predicted_contexts;
    uint8_t bts_contexts;
    uint8_t streams;            /* a bitmap; whatever the global control says */
} VPMUDerived;

typedef struct VPMUClock {
    bool is_running;
    uint64_t last_tsc;          /* up to which time has been counted */
    /* What would overflow a timed counter, until an instruction retires. */
    uint64_t pending_ticks[VPMU_COUNTERS];
} VPMUClock;

struct VPMUCore {
    const VPMUConfig *config;
    const VPMUHostOps *host;
    VPMUCoreState state;
    VPMUDerived derived;
    VPMULedger ledger;
    VPMUClock clock;
    int64_t next_pmi_time;      /* the earliest that the rate limit allows */
    bool in_nmi_handler;        /* set by a host whose LVTPC never masks */
    VPMUModels models;
    uint32_t address_space;     /* the host keeps it: any number for CR3 */
    /* Of work that has yet to be counted: */
    uint32_t outcomes[VPMU_CONTEXTS][VPMU_OUTCOMES];

    VPMUFaultSet faults;
    uint64_t fault_chances[VPMU_MAX_FAULTS];
    uint64_t seed;
};

/* Nothing happens while this weighted sum of work stays below @distance. */
typedef struct VPMUDeadline {
    uint8_t weights[VPMU_LANES];
    uint8_t contexts;
    bool is_bound;              /* the sum only bounds the count of outcomes */
    uint64_t distance;          /* at least 1 */
} VPMUDeadline;

#define VPMU_MAX_DEADLINES (VPMU_COUNTERS + VPMU_PMIS + 1)

typedef struct VPMUInsn {
    uint64_t ip;                /* linear */
    unsigned context;
    uint64_t work[VPMU_LANES];
    bool casts_shadow;          /* STI or MOV SS: no interrupt may follow it */
    VPMUTrace traces[VPMU_SLOTS_PER_INSN];
    uint32_t outcomes[VPMU_OUTCOMES];   /* the core fills these in */
} VPMUInsn;

typedef enum VPMUAccess {
    VPMU_ACCESS_DONE,
    VPMU_ACCESS_FAULT,          /* #GP */
    VPMU_ACCESS_NOT_OURS,
} VPMUAccess;

void vpmu_core_init(VPMUCore *core, const VPMUConfig *config,
                    const VPMUHostOps *host);

/* RESET.  INIT leaves the PMU alone, and neither touches the ledger. */
void vpmu_core_reset(VPMUCore *core);

/* Take a state and ledger from outside, or change nothing and say why not. */
const char *vpmu_core_load(VPMUCore *core, const VPMUCoreState *state,
                           const VPMULedger *ledger);

/* Replace the armed faults.  Each vCPU needs a @seed of its own. */
void vpmu_core_arm_faults(VPMUCore *core, const VPMUFaultSet *set,
                          uint64_t seed);
void vpmu_core_clear_ledger(VPMUCore *core);

/* The highest CPUID leaf that the PMU uses, be it basic or extended. */
uint32_t vpmu_last_cpuid_leaf(const VPMUConfig *config);

/* Lay the PMU over a CPUID leaf; @regs is EAX, EBX, ECX and EDX. */
void vpmu_cpuid(const VPMUConfig *config, uint32_t leaf, uint32_t subleaf,
                uint32_t regs[4]);

/* Lay the PMU's bits over IA32_MISC_ENABLE, which belongs to the CPU. */
uint64_t vpmu_misc_enable(const VPMUConfig *config, uint64_t value);

/* Whether the LBR is a state component of XSAVES, if the CPU model has that. */
bool vpmu_has_lbr_xsave(const VPMUConfig *config);

/* Whether an access to it gives anything but VPMU_ACCESS_NOT_OURS. */
bool vpmu_claims_msr(const VPMUConfig *config, uint32_t index);

VPMUAccess vpmu_core_rdmsr(VPMUCore *core, uint32_t index, uint64_t *value);
VPMUAccess vpmu_core_wrmsr(VPMUCore *core, uint32_t index, uint64_t value);
VPMUAccess vpmu_core_rdpmc(VPMUCore *core, uint32_t index, uint64_t *value);

static inline VPMUPmiState vpmu_pmi_state(const VPMUCore *core, unsigned n)
{
    const VPMUPmi *pmi = &core->state.pmis[n];
    bool shelved = n != VPMU_PMI_FAULTY && pmi->state == VPMU_PMI_SKIDDING &&
                   !(pmi->causes & core->derived.awaited);

    return shelved ? VPMU_PMI_NONE : pmi->state;
}

static inline bool vpmu_core_has_pmi_in_flight(const VPMUCore *core)
{
    for (unsigned i = 0; i < VPMU_PMIS; i++) {
        if (vpmu_pmi_state(core, i) != VPMU_PMI_NONE) {
            return true;
        }
    }
    return false;
}

/* Whether the host has to report work at all. */
static inline bool vpmu_core_needs_work(const VPMUCore *core)
{
    return core->derived.programmed || core->derived.streams ||
           vpmu_core_has_pmi_in_flight(core);
}

unsigned vpmu_core_deadlines(const VPMUCore *core,
                             VPMUDeadline deadlines[VPMU_MAX_DEADLINES]);

/*
 * Report a stream's entries, of work that is yet to be counted.  The host may
 * do so at any time, and must before it reports anything that came later.
 */
void vpmu_core_replay(VPMUCore *core, unsigned stream, const VPMUTrace *traces,
                      size_t count);

/* Report work that stays short of every deadline. */
void vpmu_core_count(VPMUCore *core, unsigned context,
                     const uint64_t work[VPMU_LANES]);

/*
 * While any counter is timed, follow each report of work with this.  @insns is
 * the number of instructions in each context, and may be overwritten.
 */
void vpmu_core_count_time(VPMUCore *core, uint64_t insns[VPMU_CONTEXTS]);

/* The vCPU runs; or it halts, or its state is about to be saved. */
void vpmu_core_start_clock(VPMUCore *core);
void vpmu_core_stop_clock(VPMUCore *core);

/*
 * Run the traces of the instruction just completed through the models.  Returns
 * whether any of its outcomes may be counted.
 */
bool vpmu_core_observe(VPMUCore *core, VPMUInsn *insn);

/* Then report the instruction.  Returns whether it met a deadline. */
bool vpmu_core_retire(VPMUCore *core, VPMUInsn *insn);

/* Report an element of a REP, with no work.  An interrupt waits for its end. */
void vpmu_core_element(VPMUCore *core, VPMUInsn *insn);

/* Report the far branch of an interrupt or exception. */
void vpmu_core_interrupted(VPMUCore *core, const VPMUTrace *branch);

/* The local APIC's extended LVT.  False if there is no such register. */
bool vpmu_core_read_apic(const VPMUCore *core, unsigned index, uint32_t *value);
bool vpmu_core_write_apic(VPMUCore *core, unsigned index, uint32_t value);

/*
 * For a host that looks only now and then: report each running counter's
 * @events, and @insns toward the skid.  They may pass any deadline, but a
 * counter gets one record at most.  Returns whether they met one.
 */
bool vpmu_core_catch_up(VPMUCore *core, const uint64_t events[VPMU_COUNTERS],
                        uint64_t insns);

/* For such a host: events until @counter needs a look. */
uint64_t vpmu_counter_distance(const VPMUCore *core, unsigned counter);

/* Instructions until PMI @n needs attention, or 0 if it never does. */
uint32_t vpmu_pmi_distance(const VPMUCore *core, unsigned n);

/* Under a rate limit, start its interval afresh, and make it at least @ns. */
void vpmu_core_hold_pmis(VPMUCore *core, int64_t ns);

/*
 * The vCPU halts, so no skid will run out: deliver what is in flight.  Returns
 * false if the rate limit holds some of it back until next_pmi_time.
 */
bool vpmu_core_halt(VPMUCore *core);

void vpmu_warn(VPMUCore *core, VPMUWarning warning, uint64_t value);

void vpmu_core_lvtpc_written(VPMUCore *core);

/* The guest drains with a plain store, so somebody has to look. */
void vpmu_core_look_for_drain(VPMUCore *core);

/*
 * An instruction has completed with the trap flag set.  Returns whether it
 * traps: under DEBUGCTL.BTF only a taken branch does, which clears that bit.
 */
bool vpmu_core_take_single_step(VPMUCore *core, bool has_branched);

#endif
