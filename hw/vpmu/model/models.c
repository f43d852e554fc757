/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The memory of the caches, TLBs and branch predictor.
 */

#include "cache.h"

/* Second-level TLBs, as a guest's events count the walks. */
static const VPMUGeometry tlb = { .sets = 128, .ways = 12 };

static VPMUGeometry geometry_of(const VPMUModels *models, VPMUCacheId id)
{
    VPMUGeometry geometry = id < VPMU_DTLB ? models->geometry[id] : tlb;

    /* Sets are picked by a mask; a cache that is not there holds one line. */
    return geometry.sets && geometry.ways
           ? (VPMUGeometry) { VPMU_BIT(g_bit_storage(geometry.sets) - 1),
                              MIN(geometry.ways, MAX_WAYS) }
           : (VPMUGeometry) { 1, 1 };
}

void vpmu_models_start(VPMUModels *models)
{
    size_t starts[VPMU_CACHES], tags = 0;

    if (models->history) {
        return;
    }
    for (unsigned id = 0; id < VPMU_CACHES; id++) {
        VPMUGeometry geometry = geometry_of(models, id);

        models->caches[id].set_mask = geometry.sets - 1;
        models->caches[id].ways = geometry.ways;
        starts[id] = tags;
        tags += geometry.sets * geometry.ways;
    }
    models->history_size = sizeof(VPMUHistory) + tags * sizeof(uint32_t);
    models->history = g_malloc0(models->history_size +
                                VECTOR_WAYS * sizeof(uint32_t));
    for (unsigned id = 0; id < VPMU_CACHES; id++) {
        models->caches[id].tags = models->history->tags + starts[id];
    }
}

void vpmu_models_stop(VPMUModels *models)
{
    g_clear_pointer(&models->history, g_free);
    models->history_size = 0;
}
