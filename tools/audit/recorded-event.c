/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The properties of an event, derived from its perf_event_attr. */

#include "hw/vpmu/profile.h"
#include "recording.h"

bool event_takes_samples(const RecordedEvent *event)
{
    return event->samples ||
           (event->attr.sample_period &&
            (event->attr.type != PERF_TYPE_SOFTWARE ||
             event->attr.config != PERF_COUNT_SW_DUMMY));
}

bool event_writes_side_band(const RecordedEvent *event)
{
    const struct perf_event_attr *attr = &event->attr;

    return attr->mmap || attr->mmap2 || attr->mmap_data || attr->comm ||
           attr->task || attr->context_switch || attr->namespaces ||
           attr->ksymbol || attr->bpf_event || attr->cgroup ||
           attr->text_poke || attr->inherit_stat;
}

bool event_writes_trace(const RecordedEvent *event)
{
    return !g_strcmp0(event->pmu_name, "intel_bts") ||
           !g_strcmp0(event->pmu_name, "intel_pt");
}

unsigned event_get_rings(const RecordedEvent *event)
{
    return (event->attr.exclude_user ? 0 : VPMU_RING_USER) |
           (event->attr.exclude_kernel ? 0 : VPMU_RING_KERNEL);
}

static char *get_cache_event_name(guint32 config)
{
    static const char *const caches[] = {
        "L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
    };
    static const char *const operations[][2] = {
        { "loads", "load-misses" },
        { "stores", "store-misses" },
        { "prefetches", "prefetch-misses" },
    };
    guint8 cache = config, operation = config >> 8;
    guint32 result = config >> 16;

    if (cache >= G_N_ELEMENTS(caches) ||
        operation >= G_N_ELEMENTS(operations) ||
        result > PERF_COUNT_HW_CACHE_RESULT_MISS) {
        return NULL;
    }
    return g_strjoin("-", caches[cache], operations[operation][result], NULL);
}

char *event_get_generic_name(const RecordedEvent *event)
{
    static const char *const names[] = {
        "cycles", "instructions", "cache-references", "cache-misses",
        "branches", "branch-misses", "bus-cycles", "stalled-cycles-frontend",
        "stalled-cycles-backend", "ref-cycles",
    };
    /* The upper half may name the PMU. */
    guint32 config = event->attr.config;

    if (event->attr.type == PERF_TYPE_HW_CACHE) {
        return get_cache_event_name(config);
    }
    return event->attr.type == PERF_TYPE_HARDWARE &&
           config < G_N_ELEMENTS(names) ? g_strdup(names[config]) : NULL;
}

void event_free(void *opaque)
{
    RecordedEvent *event = opaque;

    g_free(event->name);
    g_free(event->pmu_name);
    g_free(event);
}
