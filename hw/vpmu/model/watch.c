/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which traces the guest's settings need, and their way to the models.
 */

#include "lbr.h"

/* A sample that describes its data needs more than its counter does. */
static uint32_t outcomes_needed(const VPMUCore *core, unsigned counter)
{
    const VPMUCounterSetup *setup = &core->derived.setups[counter];
    VPMUQuantityId id = setup->measure.quantity->id;

    if (counter == VPMU_IBS_OP && core->config->ibs) {
        return VPMU_OF_DATA | VPMU_OUT(MISPREDICT);
    }
    if ((core->derived.precise & VPMU_BIT(counter)) &&
        (id == VPMU_SLOW_LOADS || id == VPMU_STORES) &&
        vpmu_version_has_traces(core->config)) {
        return setup->outcomes | VPMU_OF_DATA;
    }
    return setup->outcomes |
           (setup->outcomes & VPMU_OUT(L1_HIT) ? VPMU_OUT(L1_MISS) : 0);
}

void vpmu_derive_watch(VPMUCore *core)
{
    VPMUDerived *derived = &core->derived;
    const LbrLayout *lbr = vpmu_lbr_layout(core->config->profile->lbr_format);
    bool flags_mispredicts = lbr->from_if_wrong | lbr->info_if_wrong;
    uint32_t all = derived->bts_contexts ? VPMU_OUT(FAR) : 0;
    unsigned predicted = 0;

    for (unsigned context = 0; context < VPMU_CONTEXTS; context++) {
        derived->watched[context] = 0;
        all |= derived->recorded[context];
        predicted |= (flags_mispredicts && derived->recorded[context])
                     << context;
    }
    VPMU_FOR_EACH_BIT(counter, derived->programmed) {
        uint32_t needed = outcomes_needed(core, counter);

        all |= needed;
        if (needed && (derived->running & VPMU_BIT(counter))) {
            VPMU_FOR_EACH_BIT(context, derived->setups[counter].contexts) {
                derived->watched[context] |= needed;
                predicted |= !!(needed & VPMU_OUT(MISPREDICT)) << context;
            }
        }
    }
    derived->predicted_contexts = predicted;
    derived->streams = !!(all & VPMU_OF_DATA) << VPMU_STREAM_DATA |
                       !!(all & VPMU_OF_BRANCHES) << VPMU_STREAM_BRANCHES;
    if (derived->streams) {
        vpmu_models_start(&core->models);
    }
}

static void replay(VPMUCore *core, unsigned stream, const VPMUTrace *traces,
                   size_t count, uint32_t *own)
{
    if (core->derived.streams & VPMU_BIT(stream)) {
        (stream == VPMU_STREAM_DATA ? vpmu_replay_data : vpmu_replay_branches)(
            core, traces, count, own);
    }
}

void vpmu_core_replay(VPMUCore *core, unsigned stream, const VPMUTrace *traces,
                      size_t count)
{
    replay(core, stream, traces, count, NULL);
}

bool vpmu_core_observe(VPMUCore *core, VPMUInsn *insn)
{
    uint32_t events = 0;

    for (unsigned slot = 0; slot < VPMU_SLOTS_PER_INSN; slot++) {
        const VPMUTrace *trace = &insn->traces[slot];

        if (trace->tag) {
            /* A far branch has the context that it leads to. */
            replay(core, vpmu_stream_of(slot), trace, 1,
                   vpmu_trace_context(trace) == insn->context ? insn->outcomes
                                                              : NULL);
        }
    }
    VPMU_FOR_EACH_BIT(outcome, core->derived.watched[insn->context]) {
        events |= insn->outcomes[outcome];
    }
    return events;
}

void vpmu_core_interrupted(VPMUCore *core, const VPMUTrace *branch)
{
    if (core->derived.streams & VPMU_BIT(VPMU_STREAM_BRANCHES)) {
        core->host->settle(core);
        vpmu_core_replay(core, VPMU_STREAM_BRANCHES, branch, 1);
        vpmu_bts_store(core, branch);
    }
}
