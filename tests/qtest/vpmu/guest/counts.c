/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts and records against the hand-counted cases, and in ring 0.
 */

#include "guest.h"

enum { INSNS, LOADS, STORES, BRANCHES, CONDS, CYCLES, KINDS };

static const struct {
    const char *count_name, *records_name;
    uint64_t event;
    uint32_t msr;
} kinds[KINDS] = {
    { "instructions", "instruction records", EVENT_INSNS, MSR_FIXED0 },
    { "loads", "load records", EVENT_LOADS, MSR_PMC0 },
    { "stores", "store records", EVENT_STORES, MSR_PMC0 + 1 },
    { "branches", "branch records", EVENT_BRANCHES, MSR_PMC0 + 2 },
    { "conditionals", "conditional records", EVENT_CONDS, MSR_PMC0 + 3 },
    { "cycles", "cycle records", EVENT_CYCLES, MSR_FIXED0 + 1 },
};

static uint64_t amount(const Work *work, unsigned kind)
{
    const uint64_t amounts[KINDS] = {
        work->insns, work->loads, work->stores, work->branches, work->conds,
        work->insns + work->loads + 3 * work->branches
    };

    return amounts[kind];
}

static void count_everything(uint64_t ring)
{
    reset_pmu();
    for (unsigned kind = LOADS; kind <= CONDS; kind++) {
        set_counter(kinds[kind].msr - MSR_PMC0, kinds[kind].event | ring, 0);
    }
    wrmsr(MSR_FIXED_CTRL, ring == SELECT_USER ? 0x222 : 0x111);
}

static void expect_work(const char *name, const Work *work)
{
    for (unsigned kind = 0; kind < KINDS; kind++) {
        expect(name, kinds[kind].count_name, rdmsr(kinds[kind].msr),
               amount(work, kind));
    }
    expect(name, "reference cycles", rdmsr(MSR_FIXED0 + 2),
           amount(work, CYCLES));
}

/* With such periods, every instruction of the case gets to end one. */
static void sample_case(const Case *c, const Work *work)
{
    uint64_t digest = 0;

    for (unsigned kind = 0; kind < KINDS; kind++) {
        for (unsigned period = 1; period <= 7; period += 3) {
            reset_pmu();
            set_precise_counter(0, kinds[kind].event | SELECT_USER, period);
            run_counted(c->code);
            expect(c->name, kinds[kind].records_name, records_held(),
                   amount(work, kind) / period);
            digest = drain(digest);
        }
    }
    observe(c->name, "digest of records", digest);
}

void test_counts(void)
{
    for (const Case *c = cases_begin; c < cases_end; c++) {
        Work work = c->work;

        /* The closing INT: */
        work.insns++;
        work.stores++;
        work.branches++;

        count_everything(SELECT_USER);
        run_counted(c->code);
        expect_work(c->name, &work);
        expect(c->name, "traps", traps.count, c->traps);
        sample_case(c, &work);
    }
}

/* Adds four instructions: the enabling WRMSR counts, the disabling one not. */
#define IN_KERNEL(code, ...)                                                \
    asm volatile("mov $0x38f, %%ecx; mov $0xf, %%eax; mov $7, %%edx; wrmsr;" \
                 code ";"                                                   \
                 "mov $0x38f, %%ecx; xor %%eax, %%eax; xor %%edx, %%edx;"    \
                 "wrmsr"                                                    \
                 : : __VA_ARGS__ : "rax", "rcx", "rdx", "memory", "cc")

void test_kernel_counts(void)
{
    /* First of all, while no translation counts yet: */
    asm volatile("wrmsr; nop; mov $0, %%eax; wrmsr"
                 : : "c"(MSR_EVTSEL0), "d"(0),
                     "a"(EVENT_INSNS | SELECT_KERNEL | SELECT_ENABLE));
    expect("first enable", "instructions", rdmsr(MSR_PMC0), 3);

    count_everything(SELECT_KERNEL);
    IN_KERNEL("");
    expect_work("bracket", &(Work) { .insns = 4 });

    count_everything(SELECT_KERNEL);
    IN_KERNEL("mov $0x309, %%ecx; rdmsr; mov %%eax, (%0); invlpg (%0);"
              "mov %%cr3, %%rax; mov %%rax, %%cr3", "b"(SCRATCH));
    expect_work("system", &(Work) { .insns = 10, .stores = 1 });
    expect("system", "read by RDMSR", *(uint32_t *)SCRATCH, 2);

    count_everything(SELECT_KERNEL);
    IN_KERNEL("mov %0, %%rax; vmrun; stgi", "r"(make_vmcb(nested_code)));
    expect_work("nested guest", &(Work) { .insns = 4 + 3 + 3 });

    count_everything(SELECT_USER);
    IN_KERNEL("nop");
    expect_work("ring filter", &(Work) { });
}
