/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What follows the TSC while a vCPU is not halted: reference cycles, APERF and
 * MPERF.
 */

#include "msrs.h"

#define LEAF_POWER 6
#define POWER_ECX_APERF_MPERF VPMU_BIT(0)

/* The TSC is polled after this many instructions: fewer near an overflow. */
#define MIN_POLL_INSNS 256
#define MAX_POLL_INSNS 8192
#define POLL_TICKS_PER_INSN 8

static uint64_t get_elapsed_ticks(const VPMUCore *core)
{
    return core->clock.is_running
           ? core->host->get_tsc(core) - core->clock.last_tsc : 0;
}

uint64_t vpmu_clock_advance(VPMUCore *core)
{
    uint64_t ticks = get_elapsed_ticks(core);

    core->clock.last_tsc += ticks;
    for (unsigned n = 0; n < VPMU_FREQUENCY_COUNTERS; n++) {
        core->state.frequency_counts[n] += ticks;
    }
    return ticks;
}

void vpmu_core_start_clock(VPMUCore *core)
{
    if (!core->clock.is_running && core->config->aperf_mperf) {
        core->clock.is_running = true;
        core->clock.last_tsc = core->host->get_tsc(core);
    }
}

void vpmu_core_stop_clock(VPMUCore *core)
{
    if (core->derived.timed) {
        core->host->settle(core);
    }
    vpmu_clock_advance(core);
    core->clock.is_running = false;
}

static uint64_t sum_insns(const uint64_t insns[VPMU_CONTEXTS],
                          unsigned contexts)
{
    uint64_t sum = 0;

    VPMU_FOR_EACH_BIT(context, contexts) {
        sum += insns[context];
    }
    return sum;
}

/* No hook sees a ring change, so the contexts share the time by their work. */
void vpmu_core_count_time(VPMUCore *core, uint64_t insns[VPMU_CONTEXTS])
{
    uint64_t ticks = vpmu_clock_advance(core);
    uint64_t total = sum_insns(insns, VPMU_ANYWHERE);

    if (!total) {
        total = insns[core->host->get_context(core)] = 1;
    }
    VPMU_FOR_EACH_BIT(counter, core->derived.timed & core->derived.running) {
        uint64_t *pending = &core->clock.pending_ticks[counter];
        uint64_t counted;

        *pending += ticks * sum_insns(
            insns, core->derived.setups[counter].contexts) / total;
        /* An overflow needs an instruction to happen on. */
        counted = MIN(*pending, vpmu_counter_distance(core, counter) - 1);
        core->state.counts[counter] += counted;
        *pending -= counted;
    }
}

VPMUDeadline vpmu_clock_get_deadline(const VPMUCore *core, unsigned counter)
{
    uint64_t insns = vpmu_counter_distance(core, counter) / POLL_TICKS_PER_INSN;
    bool is_due = core->clock.pending_ticks[counter];

    return (VPMUDeadline) {
        .weights[VPMU_LANE_INSNS] = 1,
        .contexts = is_due ? core->derived.setups[counter].contexts
                           : VPMU_ANYWHERE,
        .distance = is_due ? 1 : CLAMP(insns, MIN_POLL_INSNS, MAX_POLL_INSNS),
    };
}

uint64_t vpmu_clock_take_pending(VPMUCore *core, unsigned counter,
                                 unsigned context)
{
    uint64_t ticks = core->derived.setups[counter].contexts & VPMU_BIT(context)
                     ? core->clock.pending_ticks[counter] : 0;

    core->clock.pending_ticks[counter] -= ticks;
    return ticks;
}

void vpmu_clock_cpuid(const VPMUConfig *config, uint32_t leaf, uint32_t regs[4])
{
    if (leaf == LEAF_POWER && config->aperf_mperf) {
        regs[ECX] |= POWER_ECX_APERF_MPERF;
    }
}

uint64_t vpmu_read_frequency_count(const VPMUCore *core, unsigned n)
{
    return core->state.frequency_counts[n] + get_elapsed_ticks(core);
}

bool vpmu_write_frequency_count(VPMUCore *core, unsigned n, uint64_t value)
{
    if (core->config->aperf_mperf) {
        core->state.frequency_counts[n] = value - get_elapsed_ticks(core);
    }
    return true;
}
