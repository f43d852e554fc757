/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scenarios that halt midway with a unit active.  There the test replaces the
 * device's state with a released sample, and resumes the guest with an NMI.
 * Every expected value covers both halves.
 */

#include "guest.h"

#define MSR_PERF_METRICS    0x329
#define MSR_IBS_FETCH_LIN   0xc0011031
#define MSR_IBS_OP_RIP      0xc0011034

enum { JUMP_COUNT = 20, JUMP_BYTES = 2 };

static void prepare_halt(void)
{
    set_trap_handler(VECTOR_NMI, empty_handler);
    WRITE_ONCE(mailbox->checkpoint, 1);
}

static void halt_until_resumed(void)
{
    prepare_halt();
    asm volatile("hlt" : : : "memory");
}

/* The address of jump_chain's instruction @number, counted from 1. */
static uint64_t get_nop_address(unsigned number)
{
    return (uintptr_t)jump_chain + JUMP_COUNT * JUMP_BYTES +
           (number - JUMP_COUNT - 1);
}

void test_continue_models(void)
{
    /*
     * The cold loop is mispredicted for each of 12 new histories, twice while
     * its counter saturates, and at its exit.  The warm one omits those two.
     */
    static const struct {
        const char *name;
        uint64_t event, cold_count, warm_count;
    } events[] = {
        { "L1 misses", 0x08d1, 31, 30 },
        { "L2 misses", 0x10d1, 31, 20 },
        { "L3 misses", 0x20d1, 31, 0 },
        { "TLB misses", 0x0e08, 31, 0 },
        { "mispredictions", 0x00c5, 15 + 16, 13 },
    };

    reset_pmu();
    for (unsigned i = 0; i < ARRAY_SIZE(events); i++) {
        set_counter(i, events[i].event | SELECT_USER, 0);
    }
    wrmsr(MSR_GLOBAL_CTRL, BIT(ARRAY_SIZE(events)) - 1);
    run_user(strided_loads);
    run_user(branch_patterns);
    halt_until_resumed();
    run_user(strided_loads);
    run_user(branch_patterns);
    for (unsigned i = 0; i < ARRAY_SIZE(events); i++) {
        expect(events[i].name, "count", rdmsr(MSR_PMC0 + i),
               events[i].cold_count + events[i].warm_count);
    }
}

void test_continue_architectural(void)
{
    enum { RECORD_WORDS = 8, IP_WORD = 2, LBR_DEPTH = 32 };
    const uint64_t user_direct_jumps = BIT(0) | BIT(2) | BIT(17);
    static uint64_t records[3][RECORD_WORDS]
        __attribute__((section(".pinned.pebs")));

    wrmsr(MSR_PEBS_BASE, (uintptr_t)records);
    wrmsr(MSR_PEBS_INDEX, PEBS_INDEX_ENABLE | 4096ull << 32);
    wrmsr(MSR_GP0_CFG_C, PEBS_CFG_ENABLE | (uint32_t)-100);
    set_counter(0, EVENT_INSNS | SELECT_USER, 100);
    wrmsr(MSR_LBR_CTL, user_direct_jumps);
    wrmsr(MSR_GLOBAL_CTRL, 1);
    run_user(jump_chain);
    halt_until_resumed();
    run_user(jump_chain);

    expect("PEBS", "index", (uint32_t)rdmsr(MSR_PEBS_INDEX), sizeof(records));
    expect("PEBS", "second IP", records[1][IP_WORD], get_nop_address(50));
    expect("PEBS", "third IP", records[2][IP_WORD], get_nop_address(150));
    expect("counter 0", "count", rdmsr(MSR_PMC0), -100 & COUNT_MASK);
    for (unsigned i = 0; i < LBR_DEPTH; i++) {
        unsigned jump = JUMP_COUNT - 1 - i % JUMP_COUNT;

        expect("LBR", "source", rdmsr(MSR_LBR_FROM0 + i),
               (uintptr_t)jump_chain + jump * JUMP_BYTES);
    }
}

/* Each half has the entry to ring 3 and 20 jumps, and capacity for 15. */
void test_continue_bts(void)
{
    reset_pmu();
    ds.bts[0] = ds.bts[1] = ds.base;
    ds.bts[2] = ds.base + 15 * BTS_RECORD_BYTES;
    ds.bts[3] = ds.maximum;
    wrmsr(MSR_DEBUGCTL, DEBUGCTL_USER_BTS);
    run_user(jump_chain);
    halt_until_resumed();
    memset((void *)ds.base, 0, ds.bts[2] - ds.base);
    ds.bts[1] = ds.base;
    run_user(jump_chain);

    expect("BTS", "index", ds.bts[1], ds.bts[2]);
    expect("BTS", "last source", *(uint64_t *)(ds.bts[2] - BTS_RECORD_BYTES),
           (uintptr_t)jump_chain + 13 * JUMP_BYTES);
}

/* 182 instructions, 31 loads and 22 branches: 279 cycles of 6 slots. */
void test_continue_topdown(void)
{
    /* In 255ths: retiring 182, back end 31 * 6, fetch latency 22 * 18. */
    static const uint8_t fractions[] = { 28, 0, 199, 28, 0, 0, 60, 28 };

    reset_pmu();
    wrmsr(MSR_FIXED_CTRL, 0x2000);
    wrmsr(MSR_GLOBAL_CTRL, BIT(35) | BIT(48));
    run_user(jump_chain);
    halt_until_resumed();
    run_user(strided_loads);

    expect("slots", "count", rdmsr(MSR_FIXED0 + 3), 279 * 6);
    for (unsigned i = 0; i < ARRAY_SIZE(fractions); i++) {
        expect("metric", "fraction", rdmsr(MSR_PERF_METRICS) >> 8 * i & 0xff,
               fractions[i]);
    }
}

/*
 * With HLT and the IRET that resumes, the op unit has counted 53 instructions
 * and the fetch unit 57.  The latter also counts the IRET of the op's NMI.
 */
void test_continue_ibs(void)
{
    uintptr_t first_nop = (uintptr_t)after_ibs_halt;

    WRITE_ONCE(*apic(APIC_IBS_LVT), LVT_NMI);
    prepare_halt();
    halt_with_ibs_running();
    expect("op", "address", rdmsr(MSR_IBS_OP_RIP), first_nop + 128 - 53 - 1);
    expect("fetch", "address", rdmsr(MSR_IBS_FETCH_LIN),
           first_nop + 160 - 57 - 2);
}

void test_continue_pebs(void)
{
    reset_pmu();
    set_precise_counter(0, EVENT_INSNS | SELECT_USER, 100);
    wrmsr(MSR_FIXED_CTRL, 0x2);
    wrmsr(MSR_GLOBAL_CTRL, ALL_COUNTERS);
    run_user(jump_chain);
    halt_until_resumed();
    run_user(jump_chain);

    expect("PEBS", "records", records_held(), 3);
    expect("PEBS", "second IP", record_at(1)[RECORD_NEXT_IP],
           get_nop_address(51));
    expect("counter 0", "count", rdmsr(MSR_PMC0), -100 & COUNT_MASK);
    expect("fixed 0", "count", rdmsr(MSR_FIXED0), 300);
}

static void fill_pebs_buffer(void)
{
    ds.index = ds.base;
    wrmsr(MSR_GLOBAL_CTRL, 1);
    while (READ_ONCE(ds.index) < ds.maximum) {
        continue;
    }
    wrmsr(MSR_GLOBAL_CTRL, 0);
}

/* A clock's counts are inexact, but a stopped one and a full buffer are not. */
void test_continue_clock(void)
{
    reset_pmu();
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_MASKED);
    ds.maximum = ds.base + 3 * record_size();
    set_precise_counter(0, EVENT_CYCLES | SELECT_USER | SELECT_KERNEL, 100000);
    set_counter(1, EVENT_CYCLES | SELECT_KERNEL, 12345);
    fill_pebs_buffer();
    halt_until_resumed();
    fill_pebs_buffer();
    expect("counter 1", "count", rdmsr(MSR_PMC0 + 1), -12345 & COUNT_MASK);
}
