/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A driver just large enough for the scenarios.
 */

#include "guest.h"

DebugStore ds;

static uint64_t buffer[1 << 18];

void reset_pmu(void)
{
    wrmsr(MSR_GLOBAL_CTRL, 0);
    wrmsr(MSR_PEBS_ENABLE, 0);
    wrmsr(MSR_FIXED_CTRL, 0);
    for (unsigned i = 0; i < 4; i++) {
        wrmsr(MSR_EVTSEL0 + i, 0);
        wrmsr(MSR_PMC0 + i, 0);
    }
    for (unsigned i = 0; i < 3; i++) {
        wrmsr(MSR_FIXED0 + i, 0);
    }
    wrmsr(MSR_STATUS_RESET, rdmsr(MSR_STATUS));
    WRITE_ONCE(*apic(APIC_LVTPC), LVT_NMI);

    ds = (DebugStore) {
        .base = (uintptr_t)buffer,
        .index = (uintptr_t)buffer,
        .maximum = (uintptr_t)buffer + sizeof(buffer),
        .threshold = (uintptr_t)buffer + sizeof(buffer),
    };
    wrmsr(MSR_DS_AREA, (uintptr_t)&ds);
    reset_machine();
}

void set_counter(unsigned counter, uint64_t select, uint64_t period)
{
    wrmsr(MSR_FULL_PMC0 + counter, -period & COUNT_MASK);
    wrmsr(MSR_EVTSEL0 + counter, select | SELECT_ENABLE);
}

void set_precise_counter(unsigned counter, uint64_t select, uint64_t period)
{
    ds.resets[counter] = -period & COUNT_MASK;
    set_counter(counter, select, period);
    wrmsr(MSR_PEBS_ENABLE, rdmsr(MSR_PEBS_ENABLE) | BIT(counter));
}

void run_counted(const void *code)
{
    wrmsr(MSR_GLOBAL_CTRL, ALL_COUNTERS);
    run_user(code);
    wrmsr(MSR_GLOBAL_CTRL, 0);
}

unsigned record_size(void)
{
    static const uint8_t sizes[] = { 144, 176, 192, 200 };

    return sizes[rdmsr(MSR_CAPABILITIES) >> 8 & 3];
}

unsigned records_held(void)
{
    return (ds.index - ds.base) / record_size();
}

uint64_t *record_at(unsigned n)
{
    return (uint64_t *)(ds.base + n * record_size());
}

uint64_t hash(uint64_t digest, uint64_t word)
{
    digest = (digest ^ word) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 32;
}

uint64_t drain(uint64_t digest)
{
    unsigned size = record_size();

    for (uint64_t record = ds.base; record < ds.index; record += size) {
        for (unsigned word = 0; word < RECORD_TSC; word++) {
            digest = hash(digest, ((uint64_t *)record)[word]);
        }
    }
    ds.index = ds.base;
    return digest;
}
