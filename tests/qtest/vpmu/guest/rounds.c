/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A busy PMU, round after round until the test says stop.  Every round must
 * give the same counts, records and interrupts, whatever befalls the machine.
 */

#include "guest.h"

static uint64_t digest;

static void serve_pmi(uint64_t ip)
{
    uint64_t enabled = rdmsr(MSR_GLOBAL_CTRL);
    uint64_t status;

    wrmsr(MSR_GLOBAL_CTRL, 0);
    status = rdmsr(MSR_STATUS);
    wrmsr(MSR_STATUS_RESET, status);
    digest = hash(hash(digest, ip), status);
    if (status & STATUS_BUFFER) {
        digest = drain(digest);
    }
    if (status & BIT(2)) {
        wrmsr(MSR_PMC0 + 2, rdmsr(MSR_PMC0 + 2) - 1709);
    }
    wrmsr(MSR_GLOBAL_CTRL, enabled);
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI);
}

static void run_round(void)
{
    reset_pmu();
    memset((void *)SCRATCH, 0, 4096);
    digest = 0;
    traps.on_pmi = serve_pmi;
    set_precise_counter(0, EVENT_INSNS | SELECT_USER, 101);
    set_precise_counter(1, EVENT_CYCLES | SELECT_USER | SELECT_KERNEL, 1009);
    set_counter(2, EVENT_BRANCHES | SELECT_USER | SELECT_INT, 1709);
    set_counter(3, EVENT_STORES | SELECT_USER | SELECT_KERNEL, 0);
    wrmsr(MSR_FIXED_CTRL, 0x332);
    ds.threshold = ds.base + 20 * record_size();

    run_counted(workload);
    /* Cancel an interrupt still in flight, which would land outside. */
    wrmsr(MSR_STATUS_RESET, rdmsr(MSR_STATUS));
    digest = drain(digest);
    for (unsigned i = 0; i < 4; i++) {
        digest = hash(digest, rdmsr(MSR_PMC0 + i));
    }
    digest = hash(digest, rdmsr(MSR_FIXED0 + 1));
}

void test_rounds(void)
{
    uint64_t first;
    unsigned different = 0;

    run_round();
    first = digest;
    expect("round", "instructions", rdmsr(MSR_FIXED0), 2 + 12 * ITERATIONS);
    observe("round", "interrupts", traps.pmis);
    observe("round", "digest", first);

    mailbox->measured = 1;
    WRITE_ONCE(mailbox->checkpoint, 1);
    while (!READ_ONCE(mailbox->proceed)) {
        run_round();
        different += digest != first;
        WRITE_ONCE(mailbox->measured, mailbox->measured + 1);
    }
    expect("later rounds", "differing", different, 0);
}
