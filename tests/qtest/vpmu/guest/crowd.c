/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every vCPU samples, through migrations and resets.  What it knows lies beyond
 * the guest's image, which a reset loads afresh.
 */

#include "guest.h"

#define RECORD_WORDS 25
#define THRESHOLD 20

typedef struct Sampler {
    DebugStore ds;
    /* A reset can come at any point of a drain. */
    uint64_t total, total_after_drain;
    uint64_t damaged;
    uint64_t stopped;
    uint64_t buffer[64][RECORD_WORDS];
} Sampler;

#define samplers ((Sampler *)(MAILBOX_ADDRESS + 0x400000))

static unsigned this_cpu(void)
{
    return READ_ONCE(*apic(APIC_ID)) >> 24;
}

static void take_records(Sampler *s)
{
    uint64_t held = (s->ds.index - s->ds.base) / sizeof(s->buffer[0]);

    if (held) {
        for (unsigned i = 0; i < held; i++) {
            s->damaged += s->buffer[i][RECORD_STATUS] != 1;
        }
        WRITE_ONCE(s->total_after_drain, s->total + held);
        WRITE_ONCE(s->ds.index, s->ds.base);
    }
    WRITE_ONCE(s->total, s->total_after_drain);
    /* A record that a migration left behind must not find an old one here. */
    memset(s->buffer, 0, sizeof(s->buffer));
}

static void serve_pmi(uint64_t ip)
{
    wrmsr(MSR_GLOBAL_CTRL, 0);
    wrmsr(MSR_STATUS_RESET, rdmsr(MSR_STATUS));
    take_records(&samplers[this_cpu()]);
    mailbox->drains[this_cpu()]++;
    WRITE_ONCE(*apic(APIC_LVTPC), VECTOR_PMI);
    wrmsr(MSR_GLOBAL_CTRL, 1);
}

static void sample(void)
{
    enum { PERIOD = 1009 };
    Sampler *s = &samplers[this_cpu()];

    take_records(s);
    s->ds.index = s->ds.base = (uintptr_t)s->buffer;
    s->ds.maximum = s->ds.base + sizeof(s->buffer);
    s->ds.threshold = (uintptr_t)s->buffer[THRESHOLD];
    s->ds.resets[0] = -PERIOD & COUNT_MASK;
    wrmsr(MSR_DS_AREA, (uintptr_t)&s->ds);
    wrmsr(MSR_PEBS_ENABLE, 1);
    WRITE_ONCE(*apic(APIC_LVTPC), VECTOR_PMI);
    set_counter(0, EVENT_INSNS | SELECT_KERNEL, PERIOD);
    /* In bursts, or so many vCPUs would starve QEMU's other threads. */
    WRITE_ONCE(*apic(APIC_LVT_TIMER), LVT_PERIODIC | VECTOR_TIMER);
    WRITE_ONCE(*apic(APIC_TIMER_COUNT), 5000000);
    while (!READ_ONCE(mailbox->proceed)) {
        asm volatile("sti; hlt; mov $50000, %%ecx; 1: loop 1b" : : : "rcx");
    }
    asm volatile("cli");
    wrmsr(MSR_GLOBAL_CTRL, 0);
    take_records(s);
    WRITE_ONCE(s->stopped, true);
}

void test_crowd(void)
{
    traps.on_pmi = serve_pmi;
    start_other_cpus(sample);
    sample();
    for (const Sampler *s = samplers; s < samplers + MAX_CPUS; s++) {
        while (!READ_ONCE(s->stopped)) {
            asm volatile("pause");
        }
        expect("records", "damaged", s->damaged, 0);
        mailbox->measured += s->total;
    }
}
