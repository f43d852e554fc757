/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counting and overflow, the same for every vendor.
 */

#include "msrs.h"

void vpmu_counter_program(VPMUCore *core, unsigned counter, uint64_t code,
                          uint64_t select, unsigned contexts)
{
    VPMUCounterSetup *setup = &core->derived.setups[counter];
    bool user = select & PERFEVTSEL_USR, kernel = select & PERFEVTSEL_OS;

    /* Most writes leave the event alone.  Code 0 is none, as a new setup is. */
    if (setup->code != code) {
        setup->code = code;
        if (!vpmu_config_measure(core->config, code, &setup->measure)) {
            setup->measure.quantity = NULL;
        }
    }
    if (!setup->measure.quantity || !(user || kernel)) {
        return;
    }
    setup->outcomes = setup->measure.quantity->outcomes;
    setup->rings = user * VPMU_RING_USER | kernel * VPMU_RING_KERNEL;
    setup->contexts =
        contexts & ((user ? VPMU_IN_USER : 0) | (kernel ? ~VPMU_IN_USER : 0));
    core->derived.programmed |= VPMU_BIT(counter);
    if (setup->measure.is_timed) {
        core->derived.timed |= VPMU_BIT(counter);
    }
    if (select & PERFEVTSEL_INT) {
        core->derived.interrupting |= VPMU_BIT(counter);
    }
}

void vpmu_counter_set(VPMUCore *core, unsigned counter, uint64_t value)
{
    value &= vpmu_count_mask(core->config);
    core->state.counts[counter] = value;
    core->state.reloads[counter] = value;
    core->clock.pending_ticks[counter] = 0;
    core->state.pebs_armed &= ~VPMU_BIT(counter);
}

VPMULedgerRow *vpmu_counter_row(VPMUCore *core, unsigned counter)
{
    const VPMUCounterSetup *setup = &core->derived.setups[counter];

    return vpmu_ledger_row(&core->ledger, setup->measure.code, setup->rings);
}

void vpmu_tally(VPMUCore *core, uint64_t counters, VPMUTally tally)
{
    VPMU_FOR_EACH_BIT(counter, counters) {
        vpmu_counter_row(core, counter)->tallies[tally]++;
    }
}

void vpmu_counter_overflow(VPMUCore *core, uint64_t counters, uint64_t ip)
{
    core->state.regs[VPMU_REG_GLOBAL_STATUS] |= counters;
    vpmu_tally(core, counters, VPMU_TALLY_OVERFLOWS);
    vpmu_note(core, VPMU_NOTE_OVERFLOW, counters, ip);
}

static uint64_t armed_counters(const VPMUCore *core)
{
    return core->state.pebs_armed & core->derived.precise;
}

/* Events until the counter overflows, or until it makes the record it owes. */
uint64_t vpmu_counter_distance(const VPMUCore *core, unsigned counter)
{
    if (armed_counters(core) & VPMU_BIT(counter)) {
        return 1;
    }
    return vpmu_count_mask(core->config) + 1 - core->state.counts[counter];
}

unsigned vpmu_core_deadlines(const VPMUCore *core,
                             VPMUDeadline deadlines[VPMU_MAX_DEADLINES])
{
    VPMUDeadline *next = deadlines;

    VPMU_FOR_EACH_BIT(counter, core->derived.running & core->derived.timed) {
        *next++ = vpmu_clock_get_deadline(core, counter);
    }
    VPMU_FOR_EACH_BIT(counter, core->derived.running & ~core->derived.timed) {
        const VPMUCounterSetup *setup = &core->derived.setups[counter];

        for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
            next->weights[lane] = MAX(setup->measure.weights[lane], 0);
        }
        next->contexts = setup->contexts;
        next->is_bound = setup->outcomes;
        next++->distance = vpmu_counter_distance(core, counter);
    }
    for (unsigned i = 0; i < VPMU_PMIS; i++) {
        uint32_t distance = vpmu_pmi_distance(core, i);

        if (distance) {
            *next++ = (VPMUDeadline) {
                .weights[VPMU_LANE_INSNS] = 1,
                .contexts = VPMU_ANYWHERE,
                .distance = distance,
            };
        }
    }
    /* Each branch that BTS might store is stepped. */
    if (core->derived.bts_contexts) {
        *next++ = (VPMUDeadline) {
            .weights[VPMU_LANE_BRANCHES] = 1,
            .contexts = core->derived.bts_contexts,
            .distance = 1,
        };
    }
    return next - deadlines;
}

static uint64_t events_in(const VPMUCore *core, unsigned counter,
                          unsigned context, const uint64_t work[VPMU_LANES],
                          const uint32_t outcomes[VPMU_OUTCOMES])
{
    const VPMUCounterSetup *setup = &core->derived.setups[counter];
    uint64_t events = 0;

    if (!(setup->contexts & VPMU_BIT(context))) {
        return 0;
    }
    VPMU_FOR_EACH_BIT(outcome, setup->outcomes) {
        events += outcomes[outcome];
    }
    for (unsigned lane = 0; !setup->outcomes && lane < VPMU_LANES; lane++) {
        events += setup->measure.weights[lane] * work[lane];
    }
    return events;
}

void vpmu_core_count(VPMUCore *core, unsigned context,
                     const uint64_t work[VPMU_LANES])
{
    uint32_t *outcomes = core->outcomes[context];

    VPMU_FOR_EACH_BIT(counter, core->derived.running) {
        uint64_t events = events_in(core, counter, context, work, outcomes);

        g_assert(events < vpmu_counter_distance(core, counter));
        core->state.counts[counter] += events;
    }
    if (core->derived.streams) {
        memset(outcomes, 0, sizeof(core->outcomes[context]));
    }
    vpmu_pmi_advance(core, work[VPMU_LANE_INSNS], false);
}

static uint64_t arming_counters(const VPMUCore *core)
{
    return core->config->pebs_arms_first
           ? core->derived.precise & ~core->config->profile->never_arming : 0;
}

/* These counters have gone their distance, all in the one instruction. */
static void reach_deadlines(VPMUCore *core, uint64_t reached,
                            const VPMUInsn *insn)
{
    uint64_t triggered = reached & armed_counters(core);
    /* Topdown's hidden counters run unprogrammed, and just wrap. */
    uint64_t overflowed = reached & ~triggered & core->derived.programmed;
    uint64_t interrupting = overflowed & core->derived.interrupting;
    uint64_t precise = overflowed & core->derived.precise;
    uint64_t arming = overflowed & arming_counters(core);

    if (overflowed) {
        vpmu_counter_overflow(core, overflowed, insn->ip);
    }
    core->state.pebs_armed |= arming;
    triggered |= precise & ~arming;
    if (triggered) {
        vpmu_pebs_trigger(core, triggered, insn);
    }
    if (overflowed & core->derived.tagging) {
        core->config->profile->vendor->tag(
            core, overflowed & core->derived.tagging, insn);
    }
    if (interrupting) {
        vpmu_pmi_raise(core, interrupting, interrupting);
    }
    vpmu_faults_after_overflow(core, overflowed);
}

/* Count @events up to the next deadline.  Returns whether they reach it. */
static bool take_events(VPMUCore *core, unsigned counter, uint64_t *events)
{
    uint64_t distance = vpmu_counter_distance(core, counter);
    uint64_t taken = MIN(*events, distance);

    core->state.counts[counter] =
        (core->state.counts[counter] + taken) & vpmu_count_mask(core->config);
    *events -= taken;
    return taken == distance;
}

/* If the counter has just had a record, the whole periods left get none. */
static void miss_records(VPMUCore *core, unsigned counter, uint64_t *events)
{
    uint64_t recorded = core->derived.precise & ~core->state.pebs_armed;
    uint64_t span = vpmu_counter_distance(core, counter) +
                    (arming_counters(core) >> counter & 1);

    g_assert(span);
    if ((recorded & VPMU_BIT(counter)) && *events >= span) {
        vpmu_pebs_miss(core, counter, *events / span);
        *events %= span;
    }
}

/* Returns whether it met a deadline. */
static bool count_insn(VPMUCore *core, const VPMUInsn *insn)
{
    uint64_t counting = core->derived.running;
    uint64_t events[VPMU_COUNTERS];
    bool met_deadline = false;

    VPMU_FOR_EACH_BIT(counter, counting) {
        events[counter] = events_in(core, counter, insn->context, insn->work,
                                    insn->outcomes);
    }
    VPMU_FOR_EACH_BIT(counter, counting & core->derived.timed) {
        events[counter] = vpmu_clock_take_pending(core, counter, insn->context);
    }
    /* A period of a few cycles can end more than once in one instruction. */
    while (counting) {
        uint64_t reached = 0;

        VPMU_FOR_EACH_BIT(counter, counting) {
            if (take_events(core, counter, &events[counter])) {
                reached |= VPMU_BIT(counter);
            }
        }
        if (reached) {
            reach_deadlines(core, reached, insn);
            met_deadline = true;
        }
        VPMU_FOR_EACH_BIT(counter, reached & core->derived.timed) {
            miss_records(core, counter, &events[counter]);
        }
        counting = reached & ~core->derived.tagging;
    }
    return met_deadline;
}

bool vpmu_core_retire(VPMUCore *core, VPMUInsn *insn)
{
    /* First, so that this instruction is no part of the skid that it starts. */
    bool met_deadline = vpmu_pmi_advance(core, 1, false);

    if (core->derived.streams) {
        vpmu_bts_store(core, &insn->traces[VPMU_SLOT_BRANCH]);
    }
    met_deadline |= count_insn(core, insn);
    return vpmu_pmi_advance(core, 0, !insn->casts_shadow) || met_deadline;
}

/* No lane bounds a REP's misses, so each is counted as it comes. */
void vpmu_core_element(VPMUCore *core, VPMUInsn *insn)
{
    if (vpmu_core_observe(core, insn)) {
        core->host->settle(core);
        count_insn(core, insn);
    }
}

bool vpmu_core_catch_up(VPMUCore *core, const uint64_t events[VPMU_COUNTERS],
                        uint64_t insns)
{
    bool met_deadline = vpmu_pmi_advance(core, insns, false);

    /* One by one, as nothing says that two fell on the same instruction. */
    VPMU_FOR_EACH_BIT(counter, core->derived.running) {
        uint64_t bit = VPMU_BIT(counter), left = events[counter];

        while (take_events(core, counter, &left)) {
            VPMUInsn insn = { .context = core->host->get_context(core) };
            VPMURegisters regs;

            core->host->get_registers(core, &regs);
            insn.ip = regs.ip;
            reach_deadlines(core, bit, &insn);
            miss_records(core, counter, &left);
            met_deadline = true;
        }
    }
    return vpmu_pmi_advance(core, 0, true) || met_deadline;
}
