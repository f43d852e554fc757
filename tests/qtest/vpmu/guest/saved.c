/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * State that outlives a release.  One scenario leaves it for a sample, and the
 * other boots into a machine that has loaded nothing but that sample.
 */

#include "guest.h"

/* More than any run adds to it. */
#define APERF_MARK BIT(60)

/* They count in ring 3 alone, so the second boot leaves them as they are. */
void test_leave_state(void)
{
    reset_pmu();
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI | LVT_MASKED);
    set_precise_counter(0, EVENT_INSNS | SELECT_USER, 7);
    set_counter(1, EVENT_INSNS | SELECT_USER | SELECT_INT, 100);
    set_counter(2, 0x7777 | SELECT_USER, 0);
    wrmsr(MSR_FIXED_CTRL, 0x22);
    wrmsr(0x1a6, 0x1234);
    run_counted(sled);
    wrmsr(MSR_DS_AREA, 0xfffffe0000001000);
    wrmsr(0x6c0 + 1, 0x5678);
    wrmsr(MSR_APERF, APERF_MARK);
    observe("state", "left", true);
}

void test_find_state(void)
{
    static const struct {
        const char *name;
        uint32_t index;
        uint64_t value;
    } registers[] = {
        { "counter 0", MSR_PMC0, -5 & COUNT_MASK },
        { "counter 1", MSR_PMC0 + 1, 301 },
        { "select 1", MSR_EVTSEL0 + 1, 0x5100c0 },
        { "fixed 0", MSR_FIXED0, 401 },
        { "fixed 1", MSR_FIXED0 + 1, 404 },
        { "fixed control", MSR_FIXED_CTRL, 0x22 },
        { "status", MSR_STATUS, 2 },
        { "PEBS", MSR_PEBS_ENABLE, 1 },
        { "DS area", MSR_DS_AREA, 0xfffffe0000001000 },
        { "offcore", 0x1a6, 0x1234 },
    };

    for (unsigned i = 0; i < ARRAY_SIZE(registers); i++) {
        expect(registers[i].name, "value", rdmsr(registers[i].index),
               registers[i].value);
    }
    /* No later feature may appear under a guest. */
    expect("capabilities", "value", rdmsr(MSR_CAPABILITIES),
           mailbox->profile_version == 1 ? 0x33c0 : 0x33c5);
    if (mailbox->profile_version > 1) {
        expect("LBR", "target", rdmsr(0x6c0 + 1), 0x5678);
    }
    expect("APERF", "mark", rdmsr(MSR_APERF) / APERF_MARK,
           mailbox->profile_version > 2);
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI);
    expect("the waiting interrupt", "arrivals", READ_ONCE(traps.pmis), 1);
}

/* For a machine with no PMU. */
void test_plain(void)
{
    while (!READ_ONCE(mailbox->proceed)) {
        WRITE_ONCE(mailbox->measured, mailbox->measured + 1);
    }
    observe("loop", "ended", true);
}
