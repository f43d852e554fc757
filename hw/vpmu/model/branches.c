/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What follows from branches: prediction, instruction fetch, and the LBR.
 */

#include "cache.h"
#include "lbr.h"

#define MAX_INSN_BYTES 15

G_STATIC_ASSERT(VPMU_OUT_CONDITIONAL & ~VPMU_OUT_NOT_TAKEN & 1);

#define ELEMENT(array, index) ((array)[(index) % G_N_ELEMENTS(array)])

/* Two-bit counters, chosen by the address and the last branches' directions. */
static inline bool mispredicts_direction(VPMUHistory *history, uint32_t *path,
                                         uint64_t from, bool taken)
{
    /* By direction and state, in a register: the next branch may need it. */
    const unsigned next = 0xf990;
    uint8_t *counter = &ELEMENT(history->directions, from ^ *path << 2);
    unsigned state = *counter & 3;

    *counter = next >> 8 * taken >> 2 * state & 3;
    *path = *path << 1 | taken;
    return state >> 1 != taken;
}

static inline bool mispredicts_target(VPMUHistory *history, uint32_t path,
                                      VPMUOutcome kind, uint64_t from,
                                      uint32_t to)
{
    bool wrong = false;

    if (kind == VPMU_OUT_RETURN) {
        wrong = to - ELEMENT(history->calls, history->depth--) > MAX_INSN_BYTES;
    } else if (kind == VPMU_OUT_INDIRECT_CALL ||
               kind == VPMU_OUT_INDIRECT_JUMP) {
        uint32_t *last = &ELEMENT(history->targets, from ^ (path & 0x3f) << 4);

        wrong = *last != to;
        *last = to;
    }
    if (kind == VPMU_OUT_CALL || kind == VPMU_OUT_INDIRECT_CALL) {
        ELEMENT(history->calls, ++history->depth) = from;
    }
    return wrong;
}

/*
 * A branch fetches the straight run of code that led to it.  That is the same
 * however the host has cut the code into blocks.
 */
static void fetch_run(VPMUCore *core, const VPMUTrace *t, uint32_t watched,
                      uint32_t *outcomes)
{
    const VPMUCache *caches = core->models.caches;
    uint64_t *start = &core->models.history->fetched[vpmu_trace_context(t) &
                                                     VPMU_CONTEXT_USER];
    uint64_t last = t->address >> LINE_SHIFT;
    uint64_t lines = last - (*start >> LINE_SHIFT);

    lines = lines < VPMU_MAX_FETCH_LINES ? lines + 1 : 1;
    for (uint64_t back = lines; back--;) {
        uint64_t address = (last - back) << LINE_SHIFT;

        outcomes[VPMU_OUT_FETCH]++;
        if (watched & VPMU_OUT(ICACHE_MISS)) {
            outcomes[VPMU_OUT_ICACHE_MISS] += cache_touch(
                &caches[VPMU_L1I], address, LINE_SHIFT, core->address_space);
        }
        if (watched & VPMU_OUT(ITLB_MISS)) {
            outcomes[VPMU_OUT_ITLB_MISS] += cache_touch(
                &caches[VPMU_ITLB], address, PAGE_SHIFT, core->address_space);
        }
    }
    *start = vpmu_trace_target(t);
}

static inline bool is_recorded(const VPMUCore *core, const VPMUTrace *t)
{
    return core->derived.recorded[vpmu_trace_context(t)] >>
           vpmu_trace_kind(t) & 1;
}

/* What a loop does besides to predict.  Each use gets a loop of its own. */
typedef enum Duty { JUST_TURNS, COUNTS, FETCHES } Duty;

/*
 * Replay entries while their context stays the same, and return the next.
 * Without @lbr, the LBR only turns.
 */
static inline G_ALWAYS_INLINE const VPMUTrace *
replay_run(VPMUCore *core, const VPMUTrace *t, const VPMUTrace *end,
           LbrWriter *lbr, Duty duty, bool predicts, uint32_t *own)
{
    const unsigned context = vpmu_trace_context(t);
    const uint32_t watched = core->derived.watched[context];
    const uint32_t recorded = core->derived.recorded[context];
    VPMUHistory *history = core->models.history;
    uint32_t *outcomes = own ?: core->outcomes[context];
    uint32_t path = history->path, mispredicts = 0, turns = 0;

    for (; t < end && vpmu_trace_has_context(t, context); t++) {
        VPMUOutcome kind = vpmu_trace_kind(t);
        bool wrong = false;

        if (predicts) {
            wrong = G_LIKELY(kind <= VPMU_OUT_CONDITIONAL)
                ? mispredicts_direction(history, &path, t->address, kind & 1)
                : mispredicts_target(history, path, kind, t->address,
                                     vpmu_trace_target(t));
        }
        if (lbr) {
            lbr_offer(lbr, t, recorded >> kind & 1, wrong);
        } else {
            turns += recorded >> kind & 1;
        }
        if (duty >= COUNTS) {
            outcomes[kind]++;
            mispredicts += wrong;
        }
        /* A far branch has the context that it leads to, and counts nothing. */
        if (duty >= FETCHES && (watched & VPMU_OF_FETCHES) &&
            kind != VPMU_OUT_FAR) {
            fetch_run(core, t, watched, outcomes);
        }
    }
    outcomes[VPMU_OUT_MISPREDICT] += mispredicts;
    history->path = path;
    core->state.regs[VPMU_REG_LBR_TOS] += turns;
    return t;
}

static bool is_predicted(const VPMUCore *core, const VPMUTrace *t)
{
    return core->derived.predicted_contexts >> vpmu_trace_context(t) & 1;
}

static void replay_into_lbr(VPMUCore *core, const VPMUTrace *t,
                            const VPMUTrace *end, uint32_t *own)
{
    LbrWriter lbr = lbr_open(core);

    while (t < end) {
        t = replay_run(core, t, end, &lbr, FETCHES, is_predicted(core, t), own);
    }
    lbr_close(core, &lbr);
}

/* Of many branches, the LBR keeps the last; but a call stack may keep any. */
void vpmu_replay_branches(VPMUCore *core, const VPMUTrace *t, size_t count,
                          uint32_t *own)
{
    const VPMUTrace *end = t + count;
    const VPMUTrace *kept = core->derived.call_stack ? t : end;
    unsigned room = core->derived.recorded[0] |
                    core->derived.recorded[VPMU_CONTEXT_USER]
                    ? core->config->profile->lbr_depth : 0;

    while (room && kept > t) {
        room -= is_recorded(core, --kept);
    }
    while (t < kept) {
        uint32_t watched = core->derived.watched[vpmu_trace_context(t)];
        bool predicts = is_predicted(core, t);

        if (predicts && !watched) {
            t = replay_run(core, t, kept, NULL, JUST_TURNS, true, own);
        } else if (!(watched & VPMU_OF_FETCHES)) {
            t = replay_run(core, t, kept, NULL, COUNTS, predicts, own);
        } else {
            t = replay_run(core, t, kept, NULL, FETCHES, predicts, own);
        }
    }
    if (t < end) {
        replay_into_lbr(core, t, end, own);
    }
}
