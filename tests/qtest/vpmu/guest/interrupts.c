/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where an overflow interrupt lands, with the test's skid.
 */

#include "guest.h"

static void overflow_at(uint64_t ring, unsigned insn)
{
    reset_pmu();
    set_counter(0, EVENT_INSNS | ring | SELECT_INT, insn);
}

static void expect_one_pmi(const char *subject, const void *ip)
{
    expect(subject, "interrupts", traps.pmis, 1);
    expect(subject, "IP", traps.pmi_ip, (uintptr_t)ip);
}

static void test_every_position(unsigned skid)
{
    for (unsigned insn = 1; insn < 140; insn++) {
        overflow_at(SELECT_USER, insn);
        run_counted(sled);
        expect_one_pmi("NMI", sled + insn + skid);
    }
    expect("NMI", "status", rdmsr(MSR_STATUS), 1);
    expect("NMI", "LVTPC", READ_ONCE(*apic(APIC_LVTPC)), LVT_NMI | LVT_MASKED);
}

static void test_fixed_counter(unsigned skid)
{
    reset_pmu();
    wrmsr(MSR_FIXED0 + 1, -20 & COUNT_MASK);
    wrmsr(MSR_FIXED_CTRL, 0xa0);
    run_counted(sled);
    expect_one_pmi("fixed counter", sled + 20 + skid);
    expect("fixed counter", "status", rdmsr(MSR_STATUS), BIT(33));
}

static void test_vector(unsigned skid)
{
    overflow_at(SELECT_USER, 2 + 9);
    WRITE_ONCE(*apic(APIC_LVTPC), VECTOR_PMI);
    run_counted(open_sled);
    expect_one_pmi("vector", sled + 9 + skid);
}

static void test_no_interrupt(void)
{
    reset_pmu();
    set_counter(0, EVENT_INSNS | SELECT_USER, 1);
    run_counted(sled);
    expect("without INT", "interrupts", traps.pmis, 0);
    expect("without INT", "status", rdmsr(MSR_STATUS), 1);
    expect("without INT", "count", rdmsr(MSR_PMC0), 400);
}

static void test_merging(unsigned skid)
{
    overflow_at(SELECT_USER, 10);
    set_counter(1, EVENT_INSNS | SELECT_USER | SELECT_INT, 10 + skid);
    run_counted(sled);
    expect_one_pmi("two causes", sled + 10 + skid);
    expect("two causes", "status", rdmsr(MSR_STATUS), 3);
}

static void test_shadow(unsigned skid)
{
    overflow_at(SELECT_USER, 101 - skid);
    run_counted(shadow_sled);
    expect_one_pmi("due after STI", shadow_sled + 102);
}

static void test_masked(void)
{
    overflow_at(SELECT_USER, 2);
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI | LVT_MASKED);
    run_counted(masked_sled);
    expect_one_pmi("masked", after_unmask);

    overflow_at(SELECT_USER, 2);
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI | LVT_MASKED);
    run_counted(sled);
    wrmsr(MSR_STATUS_RESET, 1);
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI);
    expect("masked, then served", "interrupts", traps.pmis, 0);
}

/* HLT overflows the counter, and nothing else could wake this vCPU. */
static void test_halt(void)
{
    overflow_at(SELECT_KERNEL, 2);
    count_and_halt();
    expect_one_pmi("HLT", after_hlt);
}

/* The interrupt comes before the fault of fetching the next instruction. */
static void test_before_fetch_fault(unsigned skid)
{
    char *code = (char *)LAZY - 1 - skid;

    overflow_at(SELECT_USER, 1);
    map_page(LAZY, PTE_PRESENT | PTE_WRITE);
    memset(code, 0x90, 1 + skid);
    memcpy((void *)LAZY, "\xcd\x80", 2);
    map_page(LAZY, 0);
    run_counted(code);
    expect_one_pmi("before a fetch fault", (void *)LAZY);
    expect("before a fetch fault", "traps", traps.count, 1);
}

/* Each interrupt is raised by an unaligned atomic, which TCG serializes. */
void test_atomic_interrupts(void)
{
    enum { INTERRUPT_COUNT = 20000 };
    unsigned late_count = 0;

    for (unsigned i = 0; i < INTERRUPT_COUNT; i++) {
        uint64_t next_ip;

        reset_pmu();
        set_counter(0, EVENT_INSNS | SELECT_KERNEL | SELECT_INT, 2);
        asm volatile("wrmsr; lock incq (%1); 1: lea 1b(%%rip), %0"
                     : "=r"(next_ip)
                     : "r"((uintptr_t)SCRATCH + 61), "c"(MSR_GLOBAL_CTRL),
                       "a"(1), "d"(0)
                     : "memory");
        late_count += traps.pmi_ip != next_ip;
    }
    expect("atomic", "late interrupts", late_count, 0);
}

void test_interrupts(void)
{
    unsigned skid = mailbox->skid;

    test_every_position(skid);
    test_fixed_counter(skid);
    test_vector(skid);
    test_no_interrupt();
    test_merging(skid);
    test_shadow(skid);
    test_masked();
    test_halt();
    test_before_fetch_fault(skid);
}
