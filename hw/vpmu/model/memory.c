/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model of the data caches and the data TLB.
 */

#include "cache.h"

enum { MEMORY_LEVEL = 4 };

static const uint8_t latencies[MEMORY_LEVEL + 1] = { 0, 5, 14, 50, 200 };

static void miss_l1(const VPMUCache *caches, uint64_t address, uint32_t space,
                    uint32_t *outcomes)
{
    outcomes[VPMU_OUT_L1_MISS]++;
    if (!cache_touch(&caches[VPMU_L2], address, LINE_SHIFT, space)) {
        outcomes[VPMU_OUT_L2_HIT]++;
        return;
    }
    outcomes[VPMU_OUT_L2_MISS]++;
    outcomes[cache_touch(&caches[VPMU_L3], address, LINE_SHIFT, space)
             ? VPMU_OUT_L3_MISS : VPMU_OUT_L3_HIT]++;
}

/* Replay entries while their context stays the same, and return the next. */
static inline G_ALWAYS_INLINE const VPMUTrace *
replay_run(VPMUCore *core, const VPMUTrace *t, const VPMUTrace *end,
           bool in_caches, bool in_tlb, bool counts_hits, uint32_t *outcomes)
{
    const VPMUCache *caches = core->models.caches;
    const VPMUCache l1 = caches[VPMU_L1D], dtlb = caches[VPMU_DTLB];
    const uint32_t space = core->address_space;
    const unsigned context = vpmu_trace_context(t);

    for (; t < end && vpmu_trace_has_context(t, context); t++) {
        /* A store's outcomes follow a load's. */
        uint32_t *own = outcomes + (t->tag & VPMU_OUT_STORE);

        if (in_caches && cache_touch(&l1, t->address, LINE_SHIFT, space)) {
            miss_l1(caches, t->address, space, own);
        } else if (counts_hits) {
            own[VPMU_OUT_L1_HIT]++;
        }
        if (in_tlb && cache_touch(&dtlb, t->address, PAGE_SHIFT, space)) {
            own[VPMU_OUT_DTLB_MISS]++;
        }
    }
    return t;
}

void vpmu_replay_data(VPMUCore *core, const VPMUTrace *t, size_t count,
                      uint32_t *own)
{
    const VPMUTrace *end = t + count;

    while (t < end) {
        unsigned context = vpmu_trace_context(t);
        uint32_t *outcomes = own ?: core->outcomes[context];
        uint32_t watched = core->derived.watched[context];
        bool in_caches = watched & VPMU_OF_CACHES;
        bool in_tlb = watched & VPMU_OUT_BOTH(DTLB_MISS);
        bool counts_hits = watched & VPMU_OUT(L1_HIT);

        /* The usual case gets a loop of its own. */
        t = in_caches && !in_tlb && !counts_hits
            ? replay_run(core, t, end, true, false, false, outcomes)
            : replay_run(core, t, end, in_caches, in_tlb, counts_hits,
                         outcomes);
    }
}

VPMUDataSource vpmu_data_source(const VPMUCore *core, const VPMUInsn *insn,
                                bool prefer_store)
{
    const VPMUTrace *load = &insn->traces[VPMU_SLOT_LOAD];
    const VPMUTrace *store = &insn->traces[VPMU_SLOT_STORE];
    bool is_store = store->tag && (prefer_store || !load->tag);
    const uint32_t *own = insn->outcomes + is_store;
    VPMUDataSource source = {
        .exists = is_store || load->tag,
        .is_store = is_store,
        .address = is_store ? store->address : load->tag ? load->address : 0,
        .missed_tlb = own[VPMU_OUT_DTLB_MISS],
    };

    if (source.exists &&
        (core->derived.watched[insn->context] & VPMU_OF_CACHES)) {
        source.level = 1 + own[VPMU_OUT_L1_MISS] + own[VPMU_OUT_L2_MISS] +
                       own[VPMU_OUT_L3_MISS];
        source.latency = latencies[source.level];
    }
    return source;
}

uint32_t vpmu_loads_slower_than(unsigned cycles)
{
    static const uint32_t from_level[MEMORY_LEVEL + 1] = {
        [2] = VPMU_OUT(L1_MISS), VPMU_OUT(L2_MISS), VPMU_OUT(L3_MISS)
    };

    for (unsigned level = 1; level <= MEMORY_LEVEL; level++) {
        if (latencies[level] > cycles) {
            return from_level[level];
        }
    }
    return VPMU_OUT(NEVER);
}
