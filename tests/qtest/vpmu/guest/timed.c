/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Scenarios that need only cycles, and hold whatever the source makes of them.
 */

#include "guest.h"

#define CYCLES (EVENT_CYCLES | SELECT_USER | SELECT_KERNEL)
#define PAGE_B (WINDOW + 0x3000)

static void spin(unsigned turns)
{
    while (turns--) {
        asm volatile("");
    }
}

static void start_clock(void)
{
    reset_pmu();
    set_counter(3, CYCLES, 0);
    wrmsr(MSR_GLOBAL_CTRL, 0xf);
}

/* Shows the count, in units of 2^16.  It also spins on the registers. */
void test_clock(void)
{
    start_clock();
    while (!READ_ONCE(mailbox->proceed)) {
        WRITE_ONCE(mailbox->measured, rdmsr(MSR_PMC0 + 3) >> 16);
        wrmsr(MSR_GLOBAL_CTRL, 0xf);
    }
    wrmsr(MSR_FULL_PMC0 + 3, 0);
    WRITE_ONCE(mailbox->checkpoint, 1);
    asm volatile("hlt");
    mailbox->measured = rdmsr(MSR_PMC0 + 3) >> 16;
    expect("halt", "NMIs", traps.pmis, 1);
}

static void reload_with_one(uint64_t ip)
{
    wrmsr(MSR_GLOBAL_CTRL, 0);
    wrmsr(MSR_STATUS_RESET, rdmsr(MSR_STATUS));
    wrmsr(MSR_FULL_PMC0, COUNT_MASK);
    ds.index = ds.base;
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI);
    wrmsr(MSR_GLOBAL_CTRL, 3);
}

/* Period 1, by interrupt and by record.  Shows the loop's progress. */
void test_storm(void)
{
    reset_pmu();
    traps.on_pmi = reload_with_one;
    set_counter(0, CYCLES | SELECT_INT, 1);
    set_precise_counter(1, CYCLES, 1);
    wrmsr(MSR_GLOBAL_CTRL, 3);
    while (!READ_ONCE(mailbox->proceed)) {
        spin(1000);
        WRITE_ONCE(mailbox->measured, mailbox->measured + 1);
    }
    expect("storm", "had interrupts", traps.pmis > 0, true);
}

/* Each wake-up needs an interrupt that the rate limit has held back. */
void test_held_halts(void)
{
    enum { HALTS = 5 };

    reset_pmu();
    for (unsigned i = 0; i < HALTS; i++) {
        wrmsr(MSR_GLOBAL_CTRL, 0);
        wrmsr(MSR_STATUS_RESET, 1);
        WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI);
        set_counter(0, EVENT_INSNS | SELECT_KERNEL | SELECT_INT, 2);
        count_and_halt();
    }
    expect("halts", "interrupts", traps.pmis, HALTS);
}

static void drain_buffer(uint64_t ip)
{
    wrmsr(MSR_GLOBAL_CTRL, 0);
    wrmsr(MSR_STATUS_RESET, rdmsr(MSR_STATUS));
    WRITE_ONCE(mailbox->measured, mailbox->measured + records_held());
    ds.index = ds.base;
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI);
    wrmsr(MSR_GLOBAL_CTRL, 0xf);
}

/* Multi-record sampling until told to stop.  Shows the records drained. */
void test_sampling(void)
{
    uint64_t last = 0, now;
    unsigned backwards = 0;

    start_clock();
    traps.on_pmi = drain_buffer;
    ds.threshold = ds.base + 10 * record_size();
    /* An overflow before PEBS is enabled would never be reloaded. */
    wrmsr(MSR_GLOBAL_CTRL, 0);
    set_precise_counter(0, CYCLES, 1000003);
    wrmsr(MSR_GLOBAL_CTRL, 0xf);
    while (!READ_ONCE(mailbox->proceed)) {
        spin(100000);
        now = rdmsr(MSR_PMC0 + 3);
        backwards += now <= last;
        last = now;
    }
    wrmsr(MSR_EVTSEL0, 0);
    wrmsr(MSR_STATUS_RESET, rdmsr(MSR_STATUS));
    drain_buffer(0);
    expect("count", "went backwards", backwards, 0);
}

static void sample_until_status(void)
{
    set_precise_counter(0, CYCLES, 100000);
    set_counter(1, CYCLES, 1000000);
    wrmsr(MSR_GLOBAL_CTRL, 3);
    while (!(rdmsr(MSR_STATUS) & BIT(1))) {
        spin(1000);
    }
    wrmsr(MSR_GLOBAL_CTRL, 0);
}

/* A record that would run from a good page into another. */
void test_second_page(void)
{
    static const struct {
        const char *name;
        uint64_t physical, rights;
        bool written;
    } pages[] = {
        { "RAM", 0, PTE_PRESENT | PTE_WRITE, true },
        { "unmapped" },
        { "read-only", 0, PTE_PRESENT },
        { "a device", APIC_BASE, PTE_PRESENT | PTE_WRITE },
        { "ROM", ROM, PTE_PRESENT | PTE_WRITE },
    };
    uint64_t *first_word = (uint64_t *)PAGE_B - 1;

    for (unsigned i = 0; i < ARRAY_SIZE(pages); i++) {
        reset_pmu();
        map_page(PAGE_B, pages[i].rights);
        if (pages[i].physical) {
            map_page_to(PAGE_B, pages[i].physical, pages[i].rights);
        }
        ds.base = ds.index = (uintptr_t)first_word;
        ds.maximum = ds.base + record_size();
        ds.threshold = UINT64_MAX;
        *first_word = 0;
        WRITE_ONCE(*apic(APIC_LVTPC), LVT_MASKED);
        sample_until_status();
        expect(pages[i].name, "records", records_held(), pages[i].written);
        expect(pages[i].name, "first word", *first_word != 0, pages[i].written);
    }
}

void test_masked_vector(void)
{
    reset_pmu();
    WRITE_ONCE(*apic(APIC_LVTPC), VECTOR_PMI | LVT_MASKED);
    set_counter(2, CYCLES | SELECT_INT, 1000);
    wrmsr(MSR_GLOBAL_CTRL, BIT(2));
    asm volatile("sti");
    while (!rdmsr(MSR_STATUS)) {
        spin(1000);
    }
    expect("masked", "interrupts", traps.pmis, 0);
    WRITE_ONCE(*apic(APIC_LVTPC), VECTOR_PMI);
    while (!READ_ONCE(traps.pmis)) {
        spin(1000);
    }
    expect("unmasked", "interrupts", traps.pmis, 1);
}
