/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A tiny guest that programs the PMU with no operating system in the way.
 * Register numbers are spelled here afresh, so as to check the model's.
 */

#ifndef TESTS_VPMU_GUEST_H
#define TESTS_VPMU_GUEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../mailbox.h"
#include "layout.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define BIT(n) (1ull << (n))

#define MSR_PMC0            0x0c1
#define MSR_MPERF           0x0e7
#define MSR_APERF           0x0e8
#define MSR_EVTSEL0         0x186
#define MSR_DEBUGCTL        0x1d9
#define MSR_FIXED0          0x309
#define MSR_CAPABILITIES    0x345
#define MSR_FIXED_CTRL      0x38d
#define MSR_STATUS          0x38e
#define MSR_GLOBAL_CTRL     0x38f
#define MSR_STATUS_RESET    0x390
#define MSR_PEBS_ENABLE     0x3f1
#define MSR_PEBS_BASE       0x3f4
#define MSR_PEBS_INDEX      0x3f5
#define MSR_FULL_PMC0       0x4c1
#define MSR_DS_AREA         0x600
#define MSR_LBR_CTL         0x14ce
#define MSR_LBR_FROM0       0x1500
#define MSR_GP0_CFG_C       0x1903

#define EVENT_INSNS         0x00c0
#define EVENT_CYCLES        0x108000c0  /* the form that has PEBS */
#define EVENT_LOADS         0x81d0
#define EVENT_STORES        0x82d0
#define EVENT_BRANCHES      0x00c4
#define EVENT_CONDS         0x01c4
#define SELECT_USER         BIT(16)
#define SELECT_KERNEL       BIT(17)
#define SELECT_INT          BIT(20)
#define SELECT_ENABLE       BIT(22)

#define COUNT_MASK          (BIT(48) - 1)
#define ALL_COUNTERS        0x70000000full
#define STATUS_BUFFER       BIT(62)
#define DEBUGCTL_USER_BTS   (BIT(6) | BIT(7) | BIT(8) | BIT(9))
#define BTS_RECORD_BYTES    24
#define PEBS_INDEX_ENABLE   BIT(32)
#define PEBS_CFG_XMM        BIT(49)
#define PEBS_CFG_ENABLE     BIT(63)

#define APIC_ID             0x020
#define APIC_EOI            0x0b0
#define APIC_SVR            0x0f0
#define APIC_ICR_LOW        0x300
#define APIC_ICR_HIGH       0x310
#define APIC_LVT_TIMER      0x320
#define APIC_LVTPC          0x340
#define APIC_TIMER_COUNT    0x380
#define APIC_IBS_LVT        0x500
#define LVT_PERIODIC        BIT(17)
#define LVT_NMI             0x400
#define LVT_MASKED          BIT(16)

#define PTE_PRESENT         BIT(0)
#define PTE_WRITE           BIT(1)
#define PTE_USER            BIT(2)

#define mailbox ((Mailbox *)MAILBOX_ADDRESS)

/* Another agent changes these behind the compiler's back. */
#define READ_ONCE(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define WRITE_ONCE(place, value) \
    __atomic_store_n(&(place), (value), __ATOMIC_RELEASE)

static inline uint64_t rdmsr(uint32_t index)
{
    uint32_t low, high;

    asm volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(index) : "memory");
    return (uint64_t)high << 32 | low;
}

static inline void wrmsr(uint32_t index, uint64_t value)
{
    asm volatile("wrmsr" : : "c"(index), "a"((uint32_t)value),
                 "d"((uint32_t)(value >> 32)) : "memory");
}

static inline uint32_t *apic(unsigned reg)
{
    return (uint32_t *)((uintptr_t)APIC_BASE + reg);
}

/* boot.S */
extern uint64_t gdt[], window_ptes[];
extern const char trap_stubs[256][16], syscall_entry[];
extern const char trampoline[], trampoline_end[];
extern const char long_trampoline[], long_trampoline_end[];

/* Run ring 3 code until it raises VECTOR_EXIT. */
void run_user(const void *code);

/* snippets.S */
extern const char open_sled[], sled[], shadow_sled[], masked_sled[];
extern const char after_unmask[], nine_nops[], fill_registers[], eventing[];
extern const char after_eventing[], user_rdpmc[], workload[], nested_code[];
extern const char after_hlt[], fill_xmm[], scatter[], nested_wait[];
extern const char stepped_loop[], user_xsaves[];

/* Enable counter 0 and halt: two instructions that count. */
void count_and_halt(void);

/* continuation.S */
extern const char strided_loads[], branch_patterns[], jump_chain[];
extern const char after_ibs_halt[], empty_handler[];
void halt_with_ibs_running(void);

/* machine.c */
typedef struct Frame {
    uint64_t r15, other_registers[9];
    uint64_t vector, error, ip;
} Frame;

void handle_trap(Frame *frame);

typedef struct Traps {
    unsigned count;             /* of everything but PMIs */
    unsigned last_vector;
    uint64_t last_error;
    unsigned pmis;
    uint64_t pmi_ip;
    void (*on_pmi)(uint64_t ip);
    void (*on_debug)(void);
} Traps;

extern Traps traps;

#define VECTOR_GP 13

#define FAULTS(insn, index, value) ({                                       \
    uint32_t low = (uint32_t)(value), high = (uint64_t)(value) >> 32;       \
    traps.last_vector = 0;                                                  \
    asm volatile("mov $1f, %%r15d;" insn "; 1:"                             \
                 : "+a"(low), "+d"(high) : "c"(index) : "r15", "memory");   \
    traps.last_vector == VECTOR_GP;                                         \
})

void machine_init(void);
void set_trap_handler(unsigned vector, const void *handler);
/* Start every other vCPU in @run, in ring 0 and with no stack for NMIs. */
void start_other_cpus(void (*run)(void));
void other_cpu_main(void);
/* Map a page of the window to its own RAM. */
void map_page(uint64_t address, uint64_t rights);
void map_page_to(uint64_t address, uint64_t physical, uint64_t rights);
/* Map the whole window but LAZY and HOLE, and forget all traps. */
void reset_machine(void);
void *memset(void *dest, int byte, size_t len);
void *memcpy(void *dest, const void *src, size_t len);

/* main.c */
void guest_main(void);
void expect(const char *subject, const char *aspect, uint64_t got,
            uint64_t want);
void observe(const char *subject, const char *aspect, uint64_t value);
/* Wait until the test lets the guest pass checkpoint @n. */
void checkpoint(uint32_t n);

/* pmu.c */
typedef struct DebugStore {
    uint64_t bts[4];
    uint64_t base, index, maximum, threshold;
    uint64_t resets[4];
} DebugStore;

enum {
    RECORD_FLAGS, RECORD_NEXT_IP, RECORD_GPRS, RECORD_STATUS = 18,
    RECORD_DATA_ADDRESS, RECORD_EVENTING_IP = 22, RECORD_TSC = 24
};

extern DebugStore ds __attribute__((section(".pinned.ds")));

void reset_pmu(void);
/* Make @counter overflow at the @period-th event. */
void set_counter(unsigned counter, uint64_t select, uint64_t period);
void set_precise_counter(unsigned counter, uint64_t select, uint64_t period);
/* Run ring 3 code with every counter globally enabled. */
void run_counted(const void *code);
unsigned record_size(void);
unsigned records_held(void);
uint64_t *record_at(unsigned n);
uint64_t hash(uint64_t digest, uint64_t word);
/* Empty the buffer into @digest, leaving out the time. */
uint64_t drain(uint64_t digest);

/* nested.c: a guest in our own address space, which runs @code in ring 0. */
uint64_t *make_vmcb(const void *code);

/* cases.S */
typedef struct Work {
    uint32_t insns, loads, stores, branches, conds;
} Work;

typedef struct Case {
    const char *name;
    const void *code;
    Work work;
    uint32_t traps;
} Case;

extern const Case cases_begin[], cases_end[];

/* operands.S */
typedef struct OperandCase {
    const char *name;
    const void *code, *ip;
    int64_t load_offset, store_offset;
} OperandCase;

extern const OperandCase operand_cases[], operand_cases_end[];

/* forms.S: IRET through @frame.  Returns whether the form ended in #UD. */
bool enter_form(const uint64_t *registers, const uint64_t *frame,
                uint64_t vector_index);
extern const char leave_form[], leave_undefined_form[];

/* Scenarios: */
void test_counts(void);
void test_kernel_counts(void);
void test_registers(void);
void test_interrupts(void);
void test_atomic_interrupts(void);
void test_records(void);
void test_early_unmask(void);
void test_operands(void);
void test_forms(void);
void test_branch_step(void);
void test_hostile_ds(void);
void test_architectural(void);
void test_smm(void);
void test_rounds(void);
void test_traces(void);
void test_amd_traces(void);
void test_masked_ibs(void);
void test_upper_half_bts(void);
void test_xsaves(void);
void test_no_xsaves(void);
void test_init(void);
void test_reset(void);
void test_clock(void);
void test_frequency_counters(void);
void test_reference_cycles(void);
void test_handler_time(void);
void test_storm(void);
void test_held_halts(void);
void test_sampling(void);
void test_second_page(void);
void test_masked_vector(void);
void test_amd(void);
void test_injected_interrupt(void);
void test_crowd(void);
void test_random(void);
void test_plain(void);
void test_leave_state(void);
void test_find_state(void);
void test_continue_models(void);
void test_continue_architectural(void);
void test_continue_bts(void);
void test_continue_topdown(void);
void test_continue_ibs(void);
void test_continue_pebs(void);
void test_continue_clock(void);

#endif
