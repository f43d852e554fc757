/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "sampling.h"

#include <time.h>

#include "buffer.h"
#include "facts.h"
#include "system.h"

enum { MARK_STEP = 8 };

#define LADDER_TURN ((Cost) { LADDER_RUNGS, 0, 0, 1, 1 })

/* The register that each rung writes. The last rung is the branch. */
static const uint8_t rung_registers[LADDER_RUNGS - 1] = {
    PERF_REG_X86_AX, PERF_REG_X86_BX, PERF_REG_X86_CX, PERF_REG_X86_DX,
    PERF_REG_X86_SI, PERF_REG_X86_DI, PERF_REG_X86_BP, PERF_REG_X86_R9,
    PERF_REG_X86_R10, PERF_REG_X86_R11, PERF_REG_X86_R12, PERF_REG_X86_R13,
    PERF_REG_X86_R14, PERF_REG_X86_R15, PERF_REG_X86_R8,
};

Attr sampling_attr(Quantity quantity, Mode mode, uint64_t period)
{
    Attr attr = counting_attr(quantity);

    attr.sample_period = period;
    attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD |
                       PERF_SAMPLE_REGS_INTR;
    for (unsigned rung = 0; rung < G_N_ELEMENTS(rung_registers); rung++) {
        attr.sample_regs_intr |= 1 << rung_registers[rung];
    }
    if (mode != MODE_INTERRUPT) {
        attr.precise_ip = has_pebs_format(FORMAT_WITH_EXACT_IP) ? 2 : 1;
    }
    attr.wakeup_events = mode == MODE_SOFTWARE_RELOAD;
    if (mode == MODE_AUTO_RELOAD) {
        /* No record holds the time of this clock, so Linux cannot batch. */
        attr.sample_type |= PERF_SAMPLE_TIME;
        attr.use_clockid = true;
        attr.clockid = CLOCK_MONOTONIC;
    }
    return attr;
}

Attr without_registers(Attr attr)
{
    attr.sample_type &= ~PERF_SAMPLE_REGS_INTR;
    attr.sample_regs_intr = 0;
    return attr;
}

Event *sampler_open(Attr attr)
{
    Event *event = event_open(attr, NULL);

    event_map(event, BIG_RING_PAGES);
    return event;
}

Cost ladder_cost(uint64_t turns)
{
    return cost_add(MEASURE_COST, turns, LADDER_TURN);
}

uint64_t ladder_turns_past(uint64_t instructions)
{
    return instructions / LADDER_RUNGS + 1;
}

void expect_ladder_sample(const Sample *sample, uint64_t turns,
                          uint64_t instructions, bool exact)
{
    /* The first instruction is the call. */
    uint64_t climbed = instructions - 1;

    if (facts.one_late_at_times &&
        sample->ip != (uintptr_t)ladder + climbed % LADDER_RUNGS * RUNG_BYTES) {
        climbed++;
    }
    g_assert_true(sample->user);
    g_assert_cmpint(sample->exact, ==, exact);
    g_assert_cmphex(sample->ip, ==, (uintptr_t)ladder +
                    (climbed - exact) % LADDER_RUNGS * RUNG_BYTES);
    for (unsigned rung = 0; rung < G_N_ELEMENTS(rung_registers); rung++) {
        unsigned reg = rung_registers[rung];
        uint64_t last_turn = (climbed - 1 - rung) / LADDER_RUNGS;
        int mark = reg == PERF_REG_X86_R8 ? -1 : (int)(rung + 1) * MARK_STEP;

        if (sample->regs_mask >> reg & 1) {
            g_assert_cmpuint(sample->regs[reg], ==, turns - last_turn + mark);
        }
    }
    if (sample->regs_mask & XMM_REGS) {
        g_assert_cmpmem(&sample->regs[PERF_REG_X86_XMM0], sizeof(xmm_marks),
                        xmm_marks, sizeof(xmm_marks));
    }
    /* No rung touches memory. */
    g_assert_cmphex(sample->address, ==, 0);
    g_assert_cmpuint(sample->weight, ==, 0);
}

Tallies sampling_tallies(const Attr *attr, Mode mode, uint64_t samples)
{
    uint64_t batch = mode == MODE_MULTI_RECORD ? buffer_threshold(attr) : 1;
    Tallies tallies = {
        .overflows = samples,
        .raised = samples / batch,
        .delivered = samples / batch,
    };

    if (mode != MODE_INTERRUPT) {
        tallies.triggered = tallies.written = samples;
        /* Linux takes the rest when the event stops. */
        tallies.drains = (samples + batch - 1) / batch;
        tallies.max_drain = MIN(samples, batch);
    }
    return tallies;
}

/* How many instructions of measure() it takes to reach that many events. */
static uint64_t instructions_for(Quantity quantity, uint64_t events)
{
    static const Cost call = { 1, 0, 1, 1, 0 }, plain_rung = { 1 };
    uint64_t each_turn = quantity_of(LADDER_TURN, quantity);
    uint64_t earlier = events - quantity_of(call, quantity) - 1;
    uint64_t last_rung = LADDER_RUNGS - 1;
    /* The branch has all the events that the plain rungs leave. */
    uint64_t rung = quantity_of(plain_rung, quantity)
                    ? MIN(earlier % each_turn, last_rung) : last_rung;

    return call.instructions + earlier / each_turn * LADDER_RUNGS + rung + 1;
}

void check_sampling(Attr attr, Plan plan)
{
    uint64_t span = attr.sample_period + plan.arms_first;
    uint64_t turns = ladder_turns_past(
        instructions_for(plan.quantity, plan.samples * span) + facts.skid);
    uint64_t lateness = plan.mode == MODE_INTERRUPT ? facts.skid : 0;
    g_autoptr(Event) event = sampler_open(attr);
    g_autoptr(Records) records = NULL;

    ledger_reset();
    measure_undisturbed(ladder, turns, NULL);
    records = event_take_records(event);
    g_assert_cmpuint(records->samples->len, ==, plan.samples);
    g_assert_cmpuint(records->total, ==, plan.samples);
    for (size_t i = 0; i < records->samples->len && !g_test_failed(); i++) {
        const Sample *sample = records_sample(records, i);

        g_assert_cmpuint(sample->period, ==, attr.sample_period);
        g_assert_cmphex(sample->regs_mask, ==, attr.sample_regs_intr);
        expect_ladder_sample(
            sample, turns,
            instructions_for(plan.quantity, (i + 1) * span) + lateness,
            is_exact(&attr));
    }
    /* Linux credits one period for a record, whatever it spanned. */
    g_assert_cmpuint(event_read(event).count + plan.arms_first * plan.samples,
                     ==, quantity_of(ladder_cost(turns), plan.quantity));
    ledger_expect(sampling_tallies(&attr, plan.mode, plan.samples));
}

void check_mode(Mode mode, uint64_t samples)
{
    check_sampling(sampling_attr(INSTRUCTIONS, mode, PERIOD),
                   (Plan) { INSTRUCTIONS, mode, samples });
}
