/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What PEBS writes, and what it must not write whatever the DS area says.
 */

#include "guest.h"

#define USER_INSNS (EVENT_INSNS | SELECT_USER)
#define FLAG_CF BIT(0)

static uint64_t rdtsc(void)
{
    return __builtin_ia32_rdtsc();
}

static void test_content(void)
{
    uint64_t start = rdtsc();
    uint64_t *record;

    reset_pmu();
    set_precise_counter(2, USER_INSNS, 17);
    set_counter(0, USER_INSNS, 3);
    run_counted(fill_registers);
    record = record_at(0);

    expect("record", "how many", records_held(), 1);
    expect("record", "carry flag", record[RECORD_FLAGS] & FLAG_CF, FLAG_CF);
    expect("record", "next IP", record[RECORD_NEXT_IP],
           (uintptr_t)after_eventing);
    expect("record", "eventing IP", record[RECORD_EVENTING_IP],
           (uintptr_t)eventing);
    for (unsigned i = 0; i < 16; i++) {
        expect("record", "register", record[RECORD_GPRS + i], i + 1);
    }
    expect("record", "status", record[RECORD_STATUS],
           record_size() == 192 ? 5 : 4);
    if (record_size() > 192) {
        expect("record", "TSC lies in the run",
               record[RECORD_TSC] - start <= rdtsc() - start, true);
    }
    expect("record", "global status", rdmsr(MSR_STATUS), 1);
    expect("record", "counter", rdmsr(MSR_PMC0 + 2), -16 & COUNT_MASK);
}

/* Ten triggers: four records reach the threshold, six fit, four are lost. */
static void test_filling_up(void)
{
    reset_pmu();
    set_precise_counter(0, USER_INSNS, 1);
    ds.threshold = ds.base + 4 * record_size();
    ds.maximum = ds.base + 7 * record_size() - 1;
    memset(record_at(6), 0x55, 8);
    run_counted(nine_nops);

    expect("full buffer", "records", records_held(), 6);
    expect("full buffer", "byte past the last", *(uint8_t *)record_at(6), 0x55);
    expect("full buffer", "interrupts", traps.pmis, 1);
    expect("full buffer", "interrupt's IP", traps.pmi_ip,
           (uintptr_t)nine_nops + 4);
    expect("full buffer", "status", rdmsr(MSR_STATUS), STATUS_BUFFER);
}

/* Two records, each shared. */
static void test_sharing(void)
{
    reset_pmu();
    set_precise_counter(1, USER_INSNS, 5);
    set_precise_counter(3, USER_INSNS, 5);
    run_counted(nine_nops);
    expect("shared", "records", records_held(), 2);
    expect("shared", "status", record_at(1)[RECORD_STATUS], 0xa);
    drain(0);
}

void test_records(void)
{
    test_content();
    test_filling_up();
    test_sharing();
}

#define PAGE_A (WINDOW + 0x10000)
#define PAGE_B (PAGE_A + 0x1000)
#define SUPERVISOR_RW (PTE_PRESENT | PTE_WRITE)

/* One trigger, with the index and page B as the row has them. */
static const struct {
    const char *name;
    uint64_t index;
    uint64_t physical;          /* of page B; 0 for its own RAM */
    uint64_t rights;
    bool written;
} buffers[] = {
    { "supervisor page", PAGE_B, 0, SUPERVISOR_RW, true },
    { "across pages", PAGE_B - 8, 0, SUPERVISOR_RW, true },
    { "unmapped", PAGE_B, 0, 0 },
    { "read-only", PAGE_B, 0, PTE_PRESENT },
    { "into an unmapped page", PAGE_B - 8, 0, 0 },
    { "into a device", PAGE_B - 8, APIC_BASE, SUPERVISOR_RW },
    { "ROM", PAGE_B, ROM, SUPERVISOR_RW },
    { "not canonical", BIT(60), 0, SUPERVISOR_RW },
    { "below the base", PAGE_A - 4096, 0, SUPERVISOR_RW },
    { "wrapping around", -8, 0, SUPERVISOR_RW },
};

static void test_hostile_buffers(void)
{
    uint64_t *before_page_b = (uint64_t *)PAGE_B - 1;

    for (unsigned i = 0; i < ARRAY_SIZE(buffers); i++) {
        uint64_t index = buffers[i].index;

        reset_pmu();
        map_page(PAGE_B, buffers[i].rights);
        if (buffers[i].physical) {
            map_page_to(PAGE_B, buffers[i].physical, buffers[i].rights);
        }
        set_precise_counter(0, USER_INSNS, 7);
        ds.base = PAGE_A;
        ds.index = index;
        ds.maximum = ds.threshold = UINT64_MAX;
        *before_page_b = 0;
        run_counted(nine_nops);

        expect(buffers[i].name, "index moved by", ds.index - index,
               buffers[i].written ? record_size() : 0);
        expect(buffers[i].name, "first word written", *before_page_b != 0,
               buffers[i].written && index < PAGE_B);
        expect(buffers[i].name, "counter", rdmsr(MSR_PMC0), -4 & COUNT_MASK);
        expect(buffers[i].name, "traps", traps.count, 0);
        expect(buffers[i].name, "task priority", READ_ONCE(*apic(0x80)), 0);
    }
}

/* The DS area itself ends page A, @on_page_a of its bytes lying there. */
static void test_hostile_area(const char *name, unsigned on_page_a,
                              uint64_t rights, bool written)
{
    DebugStore *area = (DebugStore *)(uintptr_t)(PAGE_B - on_page_a);

    reset_pmu();
    set_precise_counter(0, USER_INSNS, 7);
    *area = ds;
    wrmsr(MSR_DS_AREA, (uintptr_t)area);
    map_page(PAGE_B, rights);
    run_counted(nine_nops);
    map_page(PAGE_B, SUPERVISOR_RW);
    expect(name, "index moved by", area->index - area->base,
           written ? record_size() : 0);
    expect(name, "traps", traps.count, 0);
}

void test_hostile_ds(void)
{
    test_hostile_buffers();
    test_hostile_area("index across pages", offsetof(DebugStore, index) + 3,
                      SUPERVISOR_RW, true);
    test_hostile_area("area unmapped", 0, 0, false);
    test_hostile_area("area read-only", 0, PTE_PRESENT, false);
}

/* The firmware's SMI handler serves as code that runs in SMM. */
static uint64_t count_across_smi(void)
{
    uint32_t low = 1;

    asm volatile("wrmsr; outb %%al, $0xb2; xor %%eax, %%eax; wrmsr"
                 : "+a"(low) : "c"(MSR_GLOBAL_CTRL), "d"(0) : "memory");
    return rdmsr(MSR_PMC0);
}

void test_smm(void)
{
    reset_pmu();
    wrmsr(MSR_DEBUGCTL, BIT(14));
    set_counter(0, EVENT_INSNS | SELECT_KERNEL, 0);
    expect("frozen in SMM", "instructions", count_across_smi(), 3);

    wrmsr(MSR_DEBUGCTL, 0);
    set_counter(0, EVENT_INSNS | SELECT_KERNEL, 0);
    mailbox->measured = count_across_smi() - 3;
    expect("counting in SMM", "saw the handler", mailbox->measured > 0, true);

    set_precise_counter(0, EVENT_INSNS | SELECT_KERNEL, 1);
    count_across_smi();
    expect("sampling in SMM", "records", records_held(), 3);
}

/* As Linux up to Ivy Bridge, with one more record before the counters stop. */
static void serve_with_early_unmask(uint64_t ip)
{
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI);
    while (traps.pmis == 1 && records_held() < 2) {
        asm volatile("" : : : "memory");
    }
    wrmsr(MSR_GLOBAL_CTRL, 0);
    wrmsr(MSR_STATUS_RESET, rdmsr(MSR_STATUS));
}

void test_early_unmask(void)
{
    reset_pmu();
    traps.on_pmi = serve_with_early_unmask;
    ds.threshold = ds.base + record_size();
    set_precise_counter(0, EVENT_INSNS | SELECT_USER | SELECT_KERNEL, 300);
    run_counted(sled);
    expect("early unmask", "records", records_held(), 2);
    expect("early unmask", "interrupts", traps.pmis, 1);
}
