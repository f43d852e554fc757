/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Branch records and the models of misses.  Their state outlives each round,
 * and the test may move the machine between two.
 */

#include "guest.h"

#define MSR_LBR_SELECT 0x1c8
#define MSR_LBR_FROM 0x680
#define MSR_LBR_TO 0x6c0
#define DEBUGCTL_FROZEN_LBR (BIT(0) | BIT(11))

enum {
    CALLS = 0x02c4, RETURNS = 0x08c4, TAKEN = 0x20c4, BRANCH_MISSES = 0x00c5,
    L1_LOAD_MISSES = 0x08d1, L1_MISSES = 0x0151, ICACHE_MISSES = 0x0283,
};

static uint64_t digest;

static unsigned calls_made(void)
{
    uint32_t number = 1, calls = 0;

    for (unsigned i = 0; i < ITERATIONS; i++) {
        number *= SCATTER_FACTOR;
        calls += !!(number & SCATTER_CALLS);
    }
    return calls;
}

static void count_and_store_branches(void)
{
    /* An iteration has JZ or else CALL and RET, and all but the last JNZ. */
    unsigned calls = calls_made(), taken = 2 * ITERATIONS - 1 + calls;

    reset_pmu();
    set_counter(0, CALLS | SELECT_USER, 0);
    set_counter(1, RETURNS | SELECT_USER, 0);
    set_counter(2, TAKEN | SELECT_USER, 0);
    run_counted(scatter);
    expect("calls", "count", rdmsr(MSR_PMC0), calls);
    expect("returns", "count", rdmsr(MSR_PMC0 + 1), calls);
    expect("taken branches", "count", rdmsr(MSR_PMC0 + 2), taken);

    /* BTS has the ways into ring 3 too.  Leave no room for the last hundred. */
    reset_pmu();
    ds.bts[0] = ds.bts[1] = ds.base;
    ds.bts[2] = ds.base + (1 + taken + calls - 100) * BTS_RECORD_BYTES;
    ds.bts[3] = ds.maximum;
    wrmsr(MSR_DEBUGCTL, DEBUGCTL_USER_BTS);
    run_user(scatter);
    wrmsr(MSR_DEBUGCTL, 0);
    expect("BTS", "index", ds.bts[1], ds.bts[2]);
    expect("BTS", "first target", record_at(0)[1], (uintptr_t)scatter);
    for (uint64_t word = ds.bts[0]; word < ds.bts[1]; word += 8) {
        digest = hash(digest, *(uint64_t *)word);
    }
    observe("BTS", "digest", digest);
}

static void hash_lbr(void)
{
    for (unsigned i = 0; i < 16; i++) {
        digest = hash(digest, rdmsr(MSR_LBR_FROM + i));
        digest = hash(digest, rdmsr(MSR_LBR_TO + i));
    }
}

static void serve_pmi(uint64_t ip)
{
    hash_lbr();
    digest = hash(digest, ip);
    wrmsr(MSR_PMC0 + 1, -37);
    wrmsr(MSR_STATUS_RESET, rdmsr(MSR_STATUS));
    wrmsr(MSR_DEBUGCTL, DEBUGCTL_FROZEN_LBR);
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI);
}

static void sample_misses(void)
{
    reset_pmu();
    traps.on_pmi = serve_pmi;
    hash_lbr();
    set_precise_counter(0, L1_LOAD_MISSES | SELECT_USER, 11);
    set_counter(1, BRANCH_MISSES | SELECT_USER | SELECT_INT, 37);
    set_counter(2, L1_MISSES | SELECT_USER, 0);
    set_counter(3, ICACHE_MISSES | SELECT_USER, 0);
    wrmsr(MSR_LBR_SELECT, BIT(0));
    wrmsr(MSR_DEBUGCTL, DEBUGCTL_FROZEN_LBR);
    run_counted(scatter);
    wrmsr(MSR_DEBUGCTL, 0);

    /* The lines are eight times as many as L1 holds. */
    expect("load misses", "over half", records_held() > ITERATIONS / 22, true);
    observe("branch misses", "interrupts", traps.pmis);
    observe("L1 misses", "count", rdmsr(MSR_PMC0 + 2));
    observe("fetch misses", "count", rdmsr(MSR_PMC0 + 3));
    digest = drain(digest);
    observe("round", "digest", digest);
}

void test_traces(void)
{
    count_and_store_branches();
    for (unsigned round = 1; round <= TRACE_ROUNDS; round++) {
        sample_misses();
        checkpoint(round);
    }
}

#define DEBUGCTL_BTF BIT(1)

static void enable_branch_step(void)
{
    wrmsr(MSR_DEBUGCTL, DEBUGCTL_BTF);
}

void test_branch_step(void)
{
    reset_pmu();
    traps.on_debug = enable_branch_step;
    enable_branch_step();
    run_user(stepped_loop);
    expect("BTF", "traps", traps.count, 100);

    /* The first trap, after one iteration of ten instructions, clears it. */
    reset_pmu();
    set_counter(0, EVENT_INSNS | SELECT_USER, 0);
    run_counted(stepped_loop);
    expect("cleared BTF", "traps", traps.count, 1013 - 9);
    expect("cleared BTF", "DEBUGCTL", rdmsr(MSR_DEBUGCTL), 0);
    expect("cleared BTF", "instructions", rdmsr(MSR_PMC0), 4 + 1013 + 1);
}

#define MSR_AMD_LBR_SELECT 0xc000010e
#define MSR_AMD_LBR 0xc0010300

/* Each takes the instructions of the handler too. */
static const struct {
    uint32_t index;
    unsigned registers;
    uint64_t start, valid;
} ibs_units[] = {
    { MSR_IBS_FETCH_CTL, 2, BIT(48) | 251, BIT(49) },
    { MSR_IBS_OP_CTL, 6, BIT(17) | BIT(19) | 127, BIT(18) },
};

static void serve_ibs(uint64_t ip)
{
    for (unsigned n = 0; n < ARRAY_SIZE(ibs_units); n++) {
        if (rdmsr(ibs_units[n].index) & ibs_units[n].valid) {
            for (unsigned i = 0; i < ibs_units[n].registers; i++) {
                digest = hash(digest, rdmsr(ibs_units[n].index + i));
            }
            wrmsr(ibs_units[n].index, ibs_units[n].start);
        }
    }
}

void test_amd_traces(void)
{
    reset_machine();
    traps.on_pmi = serve_ibs;
    WRITE_ONCE(*apic(APIC_IBS_LVT), LVT_NMI);
    wrmsr(MSR_AMD_LBR_SELECT, BIT(0));
    wrmsr(MSR_AMD_LBR_SELECT + 1, BIT(6));
    for (unsigned round = 1; round <= TRACE_ROUNDS; round++) {
        for (unsigned i = 0; i < 32; i++) {
            digest = hash(digest, rdmsr(MSR_AMD_LBR + i));
        }
        traps.pmis = 0;
        wrmsr(MSR_IBS_FETCH_CTL, ibs_units[0].start);
        wrmsr(MSR_IBS_OP_CTL, ibs_units[1].start);
        run_user(scatter);
        wrmsr(MSR_IBS_FETCH_CTL, 0);
        wrmsr(MSR_IBS_OP_CTL, 0);
        expect("IBS", "enough interrupts",
               traps.pmis >= 12 * ITERATIONS / (127 * 16), true);
        observe("round", "digest", digest);
        checkpoint(round);
    }
}

/* Each checkpoint has IBS's interrupt pending behind its masked LVT entry. */
void test_masked_ibs(void)
{
    reset_machine();
    for (unsigned round = 1; round <= TRACE_ROUNDS; round++) {
        WRITE_ONCE(*apic(APIC_IBS_LVT), LVT_NMI | LVT_MASKED);
        wrmsr(MSR_IBS_OP_CTL, ibs_units[1].start);
        run_user(scatter);
        checkpoint(round);
        expect("masked", "interrupts", traps.pmis, round - 1);
        WRITE_ONCE(*apic(APIC_IBS_LVT), LVT_NMI);
        run_user(nine_nops);
        expect("unmasked", "interrupts", traps.pmis, round);
    }
}

/* Each round stores two branches, of which one ends in the upper half. */
void test_upper_half_bts(void)
{
    const uint64_t alias = 0xffffff8000000000;
    uint64_t *pml4;

    asm volatile("mov %%cr3, %0" : "=r"(pml4));
    pml4[511] = pml4[0];
    reset_pmu();
    ds.bts[0] = ds.bts[1] = ds.base;
    ds.bts[2] = ds.bts[3] = ds.maximum;
    wrmsr(MSR_DEBUGCTL, DEBUGCTL_USER_BTS);
    for (unsigned round = 1; round <= TRACE_ROUNDS; round++) {
        run_user(nine_nops);
        run_user((const void *)(alias + (uintptr_t)nine_nops));
        expect("BTS", "records", (ds.bts[1] - ds.base) / BTS_RECORD_BYTES,
               2 * round);
        checkpoint(round);
    }
}
