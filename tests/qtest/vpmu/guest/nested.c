/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Nested guests, under SVM.
 */

#include "guest.h"

#define MSR_VM_HSAVE_PA 0xc0010117

uint64_t *make_vmcb(const void *code)
{
    static uint64_t vmcb[512] __attribute__((aligned(4096)));
    static uint64_t host_save[512] __attribute__((aligned(4096)));
    uint64_t *state = &vmcb[0x400 / 8];

    wrmsr(MSR_VM_HSAVE_PA, (uintptr_t)host_save);
    vmcb[0x10 / 8] = 3;                     /* intercept VMRUN and VMMCALL */
    vmcb[0x58 / 8] = 1;                     /* ASID */
    state[0x10 / 8] = KERNEL_CS | 0xa9bull << 16 | 0xffffffffull << 32;
    state[0xd0 / 8] = rdmsr(0xc0000080);
    asm volatile("mov %%cr4, %0; mov %%cr3, %1; mov %%cr0, %2"
                 : "=r"(state[0x148 / 8]), "=r"(state[0x150 / 8]),
                   "=r"(state[0x158 / 8]));
    state[0x170 / 8] = 2;                   /* RFLAGS */
    state[0x178 / 8] = (uintptr_t)code;
    return vmcb;
}

/* AMD's host-only and guest-only bits, around a nested guest's three NOPs. */
void test_amd(void)
{
    enum { CTL0 = 0xc0010200, CTR0 = 0xc0010201, GLOBAL_CTL = 0xc0000301 };
    static const struct {
        const char *name;
        uint64_t bits, count;
    } filters[] = {
        { "no filter", 0, 9 }, { "guest only", BIT(40), 3 },
        { "host only", BIT(41), 6 }, { "both", BIT(40) | BIT(41), 9 },
    };

    wrmsr(GLOBAL_CTL, 0);
    for (unsigned i = 0; i < ARRAY_SIZE(filters); i++) {
        wrmsr(CTL0 + 2 * i,
              EVENT_INSNS | SELECT_KERNEL | SELECT_ENABLE | filters[i].bits);
    }
    asm volatile("mov $0xf, %%eax; wrmsr; mov %2, %%rax; vmrun; stgi; nop;"
                 "xor %%eax, %%eax; wrmsr"
                 : : "c"(GLOBAL_CTL), "d"(0), "r"(make_vmcb(nested_code))
                 : "rax", "memory", "cc");
    for (unsigned i = 0; i < ARRAY_SIZE(filters); i++) {
        expect(filters[i].name, "instructions", rdmsr(CTR0 + 2 * i),
               filters[i].count);
    }
}

/* The test interrupts the vCPU's thread while the nested guest waits. */
void test_injected_interrupt(void)
{
    static char stack[4096];
    uint64_t *vmcb = make_vmcb(nested_wait), *state = &vmcb[0x400 / 8];

    /* A limit and then a base, which the VMCB has at 4 and at 8. */
    asm volatile("sgdt 0x66(%0); sidt 0x86(%0);"
                 "shrl $16, 0x64(%0); shrl $16, 0x84(%0)"
                 : : "r"(state) : "memory", "cc");
    state[0x1d8 / 8] = (uintptr_t)(stack + sizeof(stack));
    vmcb[0xa8 / 8] = BIT(31) | VECTOR_USER;
    asm volatile("vmrun; stgi"
                 : : "a"(vmcb), "S"(&mailbox->checkpoint),
                     "D"(&mailbox->proceed) : "memory", "cc");
    expect("injected", "interrupts", traps.count, 1);
    expect("injected", "EXITINTINFO", (uint32_t)vmcb[0x88 / 8], 0);
}
