/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The way from CPUID, RDMSR, WRMSR and RDPMC to the model, and what INIT and
 * reset do.  The unit tests go through the registers themselves.
 */

#include "guest.h"

#define CR4_PCE BIT(8)

static void set_cr4_pce(bool on)
{
    uint64_t cr4;

    asm volatile("mov %%cr4, %0" : "=r"(cr4));
    asm volatile("mov %0, %%cr4" : : "r"(on ? cr4 | CR4_PCE : cr4 & ~CR4_PCE));
}

void test_registers(void)
{
    uint32_t eax = 0xa, ebx, ecx = 0, edx;

    asm volatile("cpuid" : "+a"(eax), "=b"(ebx), "+c"(ecx), "=d"(edx));
    expect("leaf 0xa", "EAX but the version", eax >> 8, 0x073004);
    expect("leaf 0xa", "EDX", edx, 0x603);
    /* BTS comes with the LBR, which KVM's guests lack. */
    expect("MISC_ENABLE", "PMU bits", rdmsr(0x1a0) & 0x1880,
           rdmsr(MSR_CAPABILITIES) & 0x3f ? 0x80 : 0x880);

    expect("absent counter", "read faults",
           FAULTS("rdmsr", MSR_PMC0 + 4, 0), 1);
    expect("status", "write faults", FAULTS("wrmsr", MSR_STATUS, 0), 1);
    expect("reserved bit", "write faults",
           FAULTS("wrmsr", MSR_EVTSEL0, BIT(63)), 1);
    expect("foreign MSR", "read faults", FAULTS("rdmsr", 0x174, 0), 0);
    expect("absent counter", "RDPMC faults", FAULTS("rdpmc", 4, 0), 1);
    expect("absent fixed counter", "RDPMC faults",
           FAULTS("rdpmc", BIT(30) | 3, 0), 1);
    traps.count = 0;
    asm volatile("mov $1f, %%r15d; pushf; orl $0x100, (%%rsp); popf;"
                 "rex rdpmc; pushf; andl $~0x100, (%%rsp); popf; 1:"
                 : "=a"(eax), "=d"(edx) : "c"(1) : "r15", "memory", "cc");
    expect("stepped RDPMC", "traps", traps.count, 4);

    wrmsr(MSR_FULL_PMC0 + 1, 0x123456789abc);
    reset_machine();
    run_user(user_rdpmc);
    expect("user RDPMC", "value", *(uint64_t *)SCRATCH, 0x123456789abc);
    expect("user RDPMC", "traps", traps.count, 0);
    set_cr4_pce(false);
    run_user(user_rdpmc);
    expect("user RDPMC without PCE", "vector", traps.last_vector, VECTOR_GP);
    expect("kernel RDPMC without PCE", "faults", FAULTS("rdpmc", 1, 0), 0);
}

/* Send vCPU 1 through INIT; it returns its counter 0 and then adds 5 to it. */
static uint32_t restart_second_cpu(void)
{
    uint32_t *answer = (uint32_t *)(TRAMPOLINE + 0x100);

    memcpy((void *)TRAMPOLINE, trampoline, trampoline_end - trampoline);
    WRITE_ONCE(answer[1], 0);
    WRITE_ONCE(*apic(APIC_ICR_HIGH), 1 << 24);
    WRITE_ONCE(*apic(APIC_ICR_LOW), 0x4500);
    WRITE_ONCE(*apic(APIC_ICR_LOW), 0x4600 | TRAMPOLINE >> 12);
    while (!READ_ONCE(answer[1])) {
        asm volatile("pause");
    }
    return answer[0];
}

void test_init(void)
{
    wrmsr(MSR_PMC0, 77);
    checkpoint(1);
    expect("new vCPU", "counter", restart_second_cpu(), 0);
    expect("after INIT", "counter", restart_second_cpu(), 5);
    expect("first vCPU", "counter", rdmsr(MSR_PMC0), 77);
}

/* Under KVM it does not mask itself. */
static void mask_lvtpc(uint64_t ip)
{
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI | LVT_MASKED);
}

/* The test resets the machine while this samples. */
void test_reset(void)
{
    expect("at boot", "select", rdmsr(MSR_EVTSEL0), 0);
    expect("at boot", "counter", rdmsr(MSR_PMC0), 0);
    expect("at boot", "PEBS", rdmsr(MSR_PEBS_ENABLE), 0);
    expect("at boot", "status", rdmsr(MSR_STATUS), 0);
    expect("at boot", "global control", rdmsr(MSR_GLOBAL_CTRL), 0xf);

    reset_pmu();
    set_precise_counter(0, EVENT_CYCLES | SELECT_KERNEL, 1000);
    ds.threshold = ds.base;
    wrmsr(MSR_GLOBAL_CTRL, 1);
    traps.on_pmi = mask_lvtpc;
    while (!READ_ONCE(traps.pmis)) {
        asm volatile("pause");
    }
    checkpoint(mailbox->checkpoint + 1);
}
