/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A machine made of variables, around one PMU core.  Register numbers are
 * spelled here afresh, so as to check the model's.
 */

#ifndef TESTS_UNIT_MACHINE_H
#define TESTS_UNIT_MACHINE_H

#include "hw/vpmu/budget.h"

#define BIT(n) (1ull << (n))

enum {
    PMC0 = 0xc1,
    EVTSEL0 = 0x186,
    DEBUGCTL = 0x1d9,
    FIXED0 = 0x309,
    PERF_METRICS = 0x329,
    CAPABILITIES = 0x345,
    FIXED_CTRL = 0x38d,
    STATUS = 0x38e,
    GLOBAL_CTRL = 0x38f,
    STATUS_RESET = 0x390,
    STATUS_SET = 0x391,
    IN_USE = 0x392,
    PEBS_ENABLE = 0x3f1,
    DATA_CFG = 0x3f2,
    PEBS_BASE = 0x3f4,
    PEBS_INDEX = 0x3f5,
    FULL_PMC0 = 0x4c1,
    DS_AREA = 0x600,
    GP0_CTR = 0x1900,
    GP0_CFG_C = 0x1903,
    FX0_CFG_C = 0x1983,
};

enum {
    INSNS = 0x00c0,
    CYCLES = 0x003c,
    BRANCHES = 0x00c4,
    USR = 1 << 16,
    OS = 1 << 17,
    EDGE = 1 << 18,
    INT = 1 << 20,
    ENABLE = 1 << 22,
    INVERT = 1 << 23,
    CMASK = 1 << 24,
};

#define AMD_CTL0 0xc0010000
#define AMD_CTR0 0xc0010004

#define ADAPTIVE BIT(34)
#define WRAP(m) BIT((m)->config.profile->counter_width)
#define FORMAT(m) ((m)->config.profile->pebs_format)
#define ARCHITECTURAL 15

/* Every level has the same sets. */
enum { LINE = 64, L1_SETS = 64, L1_WAYS = 2, L2_WAYS = 4, L3_WAYS = 8 };

#define RAM_START 0x10000
#define RAM_SIZE 0x21000
#define BUFFER_OFFSET 0x1000

typedef struct DebugStore {
    uint64_t bts[4];
    uint64_t base, index, maximum, threshold;
    uint64_t resets[48];
} DebugStore;

typedef struct Machine {
    VPMUCore core;
    VPMUConfig config;
    VPMUBudget budget;
    uint64_t words[VPMU_CONTEXTS];

    unsigned context;
    uint64_t ip;                /* of the next instruction; each is one byte */
    bool lvtpc_masked;
    bool are_nmis_blocked;
    unsigned pmis;
    uint64_t pmi_ip;
    bool pmi_would_mask;
    unsigned extended_interrupts;
    uint32_t extended_entry;
    int64_t time;
    uint64_t tsc;
    unsigned refills;
    union {
        DebugStore ds;
        uint8_t ram[RAM_SIZE];
    };
} Machine;

typedef void MachineTest(Machine *m);

/* Add a case for each profile that @applies accepts; NULL takes Intel's. */
void add_test(const char *path, MachineTest *test,
              bool (*applies)(const VPMUProfile *profile));

bool is_intel(const VPMUProfile *profile);
bool is_skylake(const VPMUProfile *profile);
bool has_ibs(const VPMUProfile *profile);
bool is_any(const VPMUProfile *profile);

/* Every counter globally enabled, and a large empty PEBS buffer. */
Machine *new_machine(const VPMUProfile *profile);
Machine *new_machine_with(const VPMUProfile *profile, VPMUSettings settings,
                          VPMUSource source);
void free_machines(void);

/* @reg is 0 to 3, for EAX to EDX. */
uint32_t cpuid(Machine *m, uint32_t leaf, unsigned reg);
uint64_t rdpmc(Machine *m, uint32_t index);
uint64_t rdmsr(Machine *m, uint32_t index);
void wrmsr(Machine *m, uint32_t index, uint64_t value);
bool read_faults(Machine *m, uint32_t index);
bool write_faults(Machine *m, uint32_t index, uint64_t value);
void arm_faults(Machine *m, const char *specs, uint64_t seed);

/* Make a general counter overflow at the @period-th event. */
void set_counter(Machine *m, unsigned n, uint64_t select, uint64_t period);

/* driver.c: PEBS, in whichever way the profile does it. */
bool has_pebs(const VPMUProfile *profile);
bool has_two_pebs_counters(const VPMUProfile *profile);
bool has_adaptive_pebs(const VPMUProfile *profile);
bool has_ds_pebs(const VPMUProfile *profile);

void set_up_buffer(Machine *m);
void enable_pebs(Machine *m, unsigned counter, uint64_t period);
void set_precise_counter(Machine *m, unsigned n, uint64_t select,
                         uint64_t period);
/* Sizes are in records with no optional group. */
void set_threshold(Machine *m, unsigned records);
/* Shrink the buffer to a page; returns how many records that holds. */
unsigned shrink_buffer(Machine *m);
void drain(Machine *m);
uint64_t bytes_held(Machine *m);
unsigned record_size(const Machine *m);
unsigned records_held(Machine *m);
uint64_t record_field(const Machine *m, unsigned record, unsigned offset);
uint64_t record_status(const Machine *m, unsigned record);
uint64_t threshold_status(const Machine *m);

/* An instruction's cost; @lanes is a bitmap of those beside INSNS. */
uint64_t insn_cost(unsigned lanes);
/* Run instructions as TCG does: charged as a block, or else stepped. */
void run_block(Machine *m, const uint64_t *costs, unsigned count);
/* One access to @address, or one branch to it. */
void run_traced(Machine *m, VPMUOutcome kind, uint64_t address);
void run_nops(Machine *m, unsigned count);

uint64_t total(const Machine *m, VPMUTally tally);
uint64_t warnings(const Machine *m, VPMUWarning warning);
void assert_sum_rule(const Machine *m);

/* hostile.c: a guest that does what the bytes say.  Returns its operations. */
typedef struct Script {
    const uint8_t *next, *end;
} Script;

uint64_t script_take(Script *script, size_t bytes);
Machine *hostile_machine(const VPMUProfile *profile, Script *script);
size_t hostile_run(Machine *m, Script *script);

void add_amd_tests(void);
void add_branch_record_tests(void);
void add_budget_tests(void);
void add_catch_up_tests(void);
void add_checker_tests(void);
void add_clock_tests(void);
void add_config_tests(void);
void add_counter_tests(void);
void add_fault_spec_tests(void);
void add_fault_tests(void);
void add_layout_tests(void);
void add_outcome_tests(void);
void add_paging_tests(void);
void add_pebs_tests(void);
void add_policy_tests(void);
void add_rdpmc_tests(void);
void add_register_tests(void);
void add_state_tests(void);

#endif
