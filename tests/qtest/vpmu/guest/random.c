/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A guest that programs the PMU at random, while a second vCPU rewrites its DS
 * area and page tables.  The seed comes as the skid.
 */

#include "guest.h"

#define PAGE 4096
/* Buffers start in the first pages; an unmapped one fences them in. */
#define FENCE (WINDOW + 8 * PAGE)
#define CANARY (FENCE + PAGE)
#define AREA (CANARY + PAGE)
/* For architectural PEBS: RAM that nothing else uses. */
#define SPARE_RAM 0x1800000

static uint64_t roll(uint64_t *seed)
{
    *seed = hash(*seed, 1);
    return *seed;
}

#define PICK(seed, ...) ({                                                  \
    const uint64_t choices[] = { __VA_ARGS__ };                             \
    choices[roll(seed) % ARRAY_SIZE(choices)];                              \
})

static uint64_t buffer_address(uint64_t *seed)
{
    uint64_t offset = roll(seed) % (FENCE - WINDOW);

    return PICK(seed, WINDOW, WINDOW + offset, WINDOW + offset, FENCE, FENCE,
                APIC_BASE + 0x80, ROM, BIT(60), -8);
}

static void scribble(void)
{
    uint64_t seed = ~mailbox->skid;

    while (!READ_ONCE(mailbox->done)) {
        uint64_t *area = (uint64_t *)AREA;
        uint64_t page = WINDOW + (2 + roll(&seed) % 6) * PAGE;

        WRITE_ONCE(area[roll(&seed) % 8], buffer_address(&seed));
        WRITE_ONCE(area[8 + roll(&seed) % 48], -(roll(&seed) % 20));
        if (roll(&seed) % 2) {
            map_page(page, roll(&seed) % 8 | PTE_PRESENT);
        } else {
            map_page_to(page, PICK(&seed, APIC_BASE, ROM, BIT(51)),
                        roll(&seed) % 8);
        }
    }
}

/* Registers that hold addresses get harmless ones; the rest get anything. */
static void write_register(uint64_t *seed)
{
    uint64_t bits = roll(seed), n = bits >> 8 & 3;
    uint64_t select = (bits & 0x401970000) | SELECT_ENABLE |
                      PICK(seed, EVENT_INSNS, EVENT_CYCLES, EVENT_BRANCHES,
                           EVENT_LOADS, 0xc2, 0x76, 0xc5, 0x412e, 0x1cd);
    uint32_t index = PICK(
        seed, MSR_PMC0 + n, MSR_EVTSEL0 + n, MSR_EVTSEL0 + n, MSR_FIXED0 + n,
        MSR_FULL_PMC0 + n, MSR_FIXED_CTRL, MSR_GLOBAL_CTRL, MSR_STATUS_RESET,
        0x391, MSR_PEBS_ENABLE, 0x3f2, 0x3f5, 0x3f6, 0x329, MSR_DEBUGCTL,
        0x1903 + 4 * n, 0x1903 + 4 * n, 0x1900 + (bits & 0x8f),
        0x1c8 + n % 2, 0x14ce + n % 2, 0xc0010200 + (bits & 0xf),
        0xc0000300 + n, 0xc000010e + n % 2, 0xc0011030 + n);
    uint64_t value = PICK(seed, bits, bits & 0xf, bits & 0x70000000f, 0xbbb,
                          COUNT_MASK - n * 7, select, select, bits & 0x5fc1,
                          BIT(63) | 0xfffffff0, BIT(32) | BIT(40));

    FAULTS("wrmsr", index, value);
    FAULTS("rdmsr", index, 0);
    FAULTS("rdpmc", bits & 0x60000007, 0);
    /* Chance alone would seldom bring all of these together. */
    if (bits % 8 == 0) {
        FAULTS("wrmsr", MSR_STATUS_RESET, BIT(59));
        FAULTS("wrmsr", MSR_GLOBAL_CTRL, 0xf);
        FAULTS("wrmsr", MSR_PMC0 + n, -3);
        FAULTS("wrmsr", MSR_EVTSEL0 + n, select);
        FAULTS("wrmsr", 0xc0000301, 0xf);
        FAULTS("wrmsr", 0xc0010004 + n, -3);
        FAULTS("wrmsr", 0xc0010000 + n, select);
    }
    if (bits % 64 == 0) {
        FAULTS("wrmsr", MSR_DS_AREA, PICK(seed, AREA, AREA, AREA, AREA, FENCE,
                                          APIC_BASE, ROM, BIT(60)));
        FAULTS("wrmsr", 0x3f4, PICK(seed, SPARE_RAM, APIC_BASE, ROM) | n);
    }
}

/* Only the main loop unmasks, or no instruction of it might ever run. */
static void mask_lvtpc(uint64_t ip)
{
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI | LVT_MASKED);
}

void test_random(void)
{
    uint64_t seed = mailbox->skid, touched = 0;

    map_page(FENCE, 0);
    traps.on_pmi = mask_lvtpc;
    start_other_cpus(scribble);
    for (unsigned i = 0; i < mailbox->operations; i++) {
        write_register(&seed);
        if (i % 16 == 0) {
            /* The other vCPU's changes to the tables show after this. */
            asm volatile("mov %%cr3, %%rax; mov %%rax, %%cr3" : : : "rax");
            WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI);
            run_user(nine_nops);
        }
    }
    for (unsigned i = 0; i < PAGE / 8; i++) {
        touched |= ((uint64_t *)CANARY)[i];
    }
    expect("beyond the buffers", "bytes", touched, 0);
    expect("the APIC", "task priority", READ_ONCE(*apic(0x80)), 0);
    expect("the PMU", "interrupted", traps.pmis > 0, true);
}
