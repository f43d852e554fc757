/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Architectural PEBS, whose buffer is at a physical address.
 */

#include "guest.h"

#define RECORD_BYTES    (64 + 16 + 256)
#define XMM_WORD        10
#define NO_RAM          0x20000000

/* Returns the bytes that one trigger wrote. */
static uint32_t record_into(uint64_t page)
{
    wrmsr(MSR_GLOBAL_CTRL, 0);
    wrmsr(MSR_PEBS_BASE, page);
    wrmsr(MSR_PEBS_INDEX, PEBS_INDEX_ENABLE | 4096ull << 32);
    wrmsr(MSR_GP0_CFG_C, PEBS_CFG_ENABLE | PEBS_CFG_XMM);
    set_counter(0, EVENT_INSNS | SELECT_USER, 4);
    run_counted(fill_xmm);
    return rdmsr(MSR_PEBS_INDEX);
}

void test_architectural(void)
{
    static uint64_t page[512] __attribute__((aligned(4096)));

    expect("RAM", "bytes", record_into((uintptr_t)page), RECORD_BYTES);
    expect("RAM", "header", page[0],
           BIT(63) | PEBS_CFG_XMM | BIT(30) | RECORD_BYTES);
    expect("RAM", "XMM1", page[XMM_WORD + 3], 1);
    expect("RAM", "XMM15", page[XMM_WORD + 30], 15);

    expect("device", "bytes", record_into(APIC_BASE), 0);
    expect("ROM", "bytes", record_into(ROM), 0);
    expect("nothing", "bytes", record_into(NO_RAM), 0);
}
