/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Descriptor tables, the window's pages, and traps.
 */

#include "guest.h"

enum {
    VECTOR_DEBUG = 1,
    VECTOR_BREAKPOINT = 3,
    VECTOR_OVERFLOW = 4,
    VECTOR_PAGE_FAULT = 14,
};

#define MSR_STAR  0xc0000081
#define MSR_LSTAR 0xc0000082

Traps traps;

static uint64_t idt[256][2];
static char window_ram[WINDOW_PAGES][4096] __attribute__((aligned(4096)));
static char trap_stacks[2][8192] __attribute__((aligned(16)));

void *memset(void *dest, int byte, size_t len)
{
    void *to = dest;

    asm volatile("rep stosb" : "+D"(to), "+c"(len) : "a"(byte) : "memory");
    return dest;
}

void *memcpy(void *dest, const void *src, size_t len)
{
    void *to = dest;

    asm volatile("rep movsb" : "+D"(to), "+S"(src), "+c"(len) : : "memory");
    return dest;
}

void map_page_to(uint64_t address, uint64_t physical, uint64_t rights)
{
    window_ptes[(address - WINDOW) >> 12] = physical | rights;
    asm volatile("invlpg (%0)" : : "r"(address) : "memory");
}

void map_page(uint64_t address, uint64_t rights)
{
    map_page_to(address, (uintptr_t)window_ram[(address - WINDOW) >> 12],
                rights);
}

void reset_machine(void)
{
    for (uint64_t page = WINDOW; page < LAZY; page += 4096) {
        map_page(page, PTE_PRESENT | PTE_WRITE | PTE_USER);
    }
    map_page(LAZY, 0);
    traps = (Traps) { };
}

static void load_tss(void)
{
    static uint32_t tss[26];
    uint64_t base = (uintptr_t)tss;

    tss[1] = (uintptr_t)trap_stacks[1];     /* ring 0 */
    tss[4] = 0x80000000;                    /* ring 1: not canonical */
    tss[9] = (uintptr_t)trap_stacks[1] + sizeof(trap_stacks[1]);    /* NMI */
    gdt[TSS / 8] = (sizeof(tss) - 1) | base << 16 | 0x89ull << 40;
    asm volatile("ltr %w0" : : "r"(TSS) : "memory");
}

void set_trap_handler(unsigned vector, const void *handler)
{
    uint64_t address = (uintptr_t)handler;
    uint64_t type = vector == VECTOR_KERNEL ? 0x8e : 0xee;
    uint64_t stack = vector == VECTOR_NMI;

    idt[vector][0] = (address & 0xffff) | KERNEL_CS << 16 | stack << 32 |
                     type << 40 | (address >> 16) << 48;
}

static void load_idt(void)
{
    struct __attribute__((packed)) {
        uint16_t limit;
        void *base;
    } pointer = { sizeof(idt) - 1, idt };

    for (unsigned vector = 0; vector < ARRAY_SIZE(idt); vector++) {
        set_trap_handler(vector, trap_stubs[vector]);
    }
    asm volatile("lidt %0" : : "m"(pointer) : "memory");
}

void machine_init(void)
{
    load_tss();
    load_idt();
    wrmsr(MSR_STAR, (uint64_t)USER_CS32 << 48 | (uint64_t)KERNEL_CS << 32);
    wrmsr(MSR_LSTAR, (uintptr_t)syscall_entry);
    /* Mask both PICs: no timer may reach a scenario. */
    asm volatile("outb %%al, $0x21; outb %%al, $0xa1" : : "a"(0xff));
    WRITE_ONCE(*apic(APIC_SVR), 0x1ff);
    asm volatile("mov %0, %%dr0; mov %1, %%dr7"
                 : : "r"((uint64_t)WATCHED), "r"(0x10002ull));
    reset_machine();
}

static void (*other_cpus_run)(void);

void other_cpu_main(void)
{
    load_idt();
    WRITE_ONCE(*apic(APIC_SVR), 0x1ff);
    other_cpus_run();
    for (;;) {
        asm volatile("cli; hlt");
    }
}

void start_other_cpus(void (*run)(void))
{
    enum { ALL_BUT_SELF = 0xc0000, INIT = 0x4500, START = 0x4600 };

    other_cpus_run = run;
    memcpy((void *)TRAMPOLINE, long_trampoline,
           long_trampoline_end - long_trampoline);
    WRITE_ONCE(*apic(APIC_ICR_LOW), ALL_BUT_SELF | INIT);
    WRITE_ONCE(*apic(APIC_ICR_LOW), ALL_BUT_SELF | START | TRAMPOLINE >> 12);
}

/* Traps return; a fault goes on at the address in R15. */
void handle_trap(Frame *frame)
{
    uint64_t address;

    if (frame->vector == VECTOR_TIMER) {
        WRITE_ONCE(*apic(APIC_EOI), 0);
        return;
    }
    if (frame->vector == VECTOR_NMI || frame->vector == VECTOR_PMI) {
        traps.pmis++;
        traps.pmi_ip = frame->ip;
        if (traps.on_pmi) {
            traps.on_pmi(frame->ip);
        }
        if (frame->vector == VECTOR_PMI) {
            WRITE_ONCE(*apic(APIC_EOI), 0);
        }
        return;
    }

    if (frame->vector == VECTOR_DEBUG && traps.on_debug) {
        traps.on_debug();
    }
    traps.count++;
    traps.last_vector = frame->vector;
    traps.last_error = frame->error;
    asm volatile("mov %%cr2, %0" : "=r"(address));
    if (frame->vector == VECTOR_PAGE_FAULT && (address & ~0xfff) == LAZY) {
        map_page(LAZY, PTE_PRESENT | PTE_WRITE | PTE_USER);
    } else if (frame->vector != VECTOR_DEBUG &&
               frame->vector != VECTOR_BREAKPOINT &&
               frame->vector != VECTOR_OVERFLOW &&
               frame->vector != VECTOR_USER) {
        frame->ip = frame->r15;
    }
}
