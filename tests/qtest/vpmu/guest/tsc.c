/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What follows the TSC.  Each bound holds however the host schedules the vCPU.
 */

#include "guest.h"

#define FIXED_REF_CYCLES 2
#define FIXED_CTRL_REF_CYCLES_KERNEL 0x100
#define FIXED_CTRL_REF_CYCLES_PMI 0x800

enum { INTERVAL_TICKS = 10000000, HALT_NS = 5000000, MAX_HALTS = 1000 };

static void spin_for_ticks(uint64_t ticks)
{
    uint64_t start = __builtin_ia32_rdtsc();

    while (__builtin_ia32_rdtsc() - start < ticks) {
        asm volatile("");
    }
}

static void check_running(const char *name, uint32_t index)
{
    uint64_t start = __builtin_ia32_rdtsc(), first = rdmsr(index), count;

    spin_for_ticks(INTERVAL_TICKS);
    count = rdmsr(index) - first;
    expect(name, "covers the loop", count >= INTERVAL_TICKS, true);
    expect(name, "within the TSC", count <= __builtin_ia32_rdtsc() - start,
           true);
}

/* The timer may expire before the halt, so it takes any number of them. */
static void check_halted(const char *name, uint32_t index)
{
    uint64_t uncounted = 0;

    WRITE_ONCE(*apic(APIC_LVT_TIMER), VECTOR_TIMER);
    for (unsigned i = 0; i < MAX_HALTS && uncounted < INTERVAL_TICKS; i++) {
        uint64_t first = rdmsr(index), start = __builtin_ia32_rdtsc();
        uint64_t elapsed, count;

        WRITE_ONCE(*apic(APIC_TIMER_COUNT), HALT_NS / 2);
        asm volatile("sti; hlt; cli");
        elapsed = __builtin_ia32_rdtsc() - start;
        count = rdmsr(index) - first;
        uncounted += elapsed > count ? elapsed - count : 0;
    }
    expect(name, "stops in a halt", uncounted >= INTERVAL_TICKS, true);
}

static void check_counter(const char *name, uint32_t index)
{
    check_running(name, index);
    check_halted(name, index);
}

void test_frequency_counters(void)
{
    check_counter("MPERF", MSR_MPERF);
    check_counter("APERF", MSR_APERF);
}

void test_reference_cycles(void)
{
    uint64_t start;

    reset_pmu();
    wrmsr(MSR_FIXED_CTRL,
          FIXED_CTRL_REF_CYCLES_KERNEL | FIXED_CTRL_REF_CYCLES_PMI);
    wrmsr(MSR_GLOBAL_CTRL, ALL_COUNTERS);
    check_counter("reference cycles", MSR_FIXED0 + FIXED_REF_CYCLES);

    start = __builtin_ia32_rdtsc();
    wrmsr(MSR_FIXED0 + FIXED_REF_CYCLES, -INTERVAL_TICKS & COUNT_MASK);
    while (!READ_ONCE(traps.pmis)) {
        asm volatile("");
    }
    expect("overflow", "after its period",
           __builtin_ia32_rdtsc() - start >= INTERVAL_TICKS, true);
}

static uint64_t handler_start, handler_end;

static void run_slow_handler(uint64_t ip)
{
    handler_start = __builtin_ia32_rdtsc();
    /* The IRET of this trap unblocks NMIs, but does not end the handler. */
    asm volatile("int3");
    for (unsigned i = 0; i < INTERVAL_TICKS; i++) {
        asm volatile("");
    }
    handler_end = __builtin_ia32_rdtsc();
}

/* Shows the handler's duration as it measured it. */
void test_handler_time(void)
{
    uint64_t start = __builtin_ia32_rdtsc();

    reset_pmu();
    traps.on_pmi = run_slow_handler;
    set_counter(0, EVENT_INSNS | SELECT_USER | SELECT_INT, 2);
    run_counted(sled);
    expect("handler", "starts after the last read", handler_start > start,
           true);
    expect("TSC", "has caught up",
           __builtin_ia32_rdtsc() - handler_start > INTERVAL_TICKS / 10, true);
    mailbox->measured = handler_end - handler_start > UINT32_MAX
                        ? UINT32_MAX : handler_end - handler_start;
}
