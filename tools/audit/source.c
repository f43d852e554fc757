/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "source.h"

#include "hw/vpmu/util.h"

enum {
    /* The ring, interrupt and enable bits of a raw code, which Linux sets. */
    CONTROL_BITS = 0x7b0000,
    /* Linux's code for the instructions of fixed counter 0. */
    FIXED_INSTRUCTIONS = 0x0100,
    INTEL_BRANCHES = 0x00c4,
    /* Linux forwards this precise code to IBS op, which then counts ops. */
    AMD_RETIRED_OPS = 0x00c1,
    IBS_OP_COUNT_OPS = 1 << 19,
};

static bool has_pmu(const RecordedEvent *event, const char *pmu_name)
{
    return !g_strcmp0(event->pmu_name, pmu_name);
}

static bool is_raw(const RecordedEvent *event)
{
    return event->attr.type == PERF_TYPE_RAW || has_pmu(event, "cpu_core") ||
           has_pmu(event, "cpu_atom");
}

static char *find_counter_quantity(const VPMUProfile *profile,
                                   const RecordedEvent *event)
{
    g_autofree char *generic_name = event_get_generic_name(event);
    guint64 code = event->attr.config & ~(guint64)CONTROL_BITS;
    VPMUMeasure measure;

    if (generic_name) {
        const VPMUQuantity *quantity =
            vpmu_profile_find_generic(profile, generic_name);

        return quantity ? g_strdup(quantity->name) : NULL;
    }
    if (is_raw(event) && code == FIXED_INSTRUCTIONS) {
        return g_strdup(vpmu_quantities[VPMU_INSTRUCTIONS].name);
    }
    return is_raw(event) && vpmu_profile_measure(profile, code, &measure) &&
           measure.quantity ? vpmu_measure_name(&measure) : NULL;
}

static bool ibs_counts_instructions(const RecordedEvent *event)
{
    return has_pmu(event, "ibs_op")
           ? event->attr.config & IBS_OP_COUNT_OPS
           : has_pmu(event, "ibs_fetch") ||
             (is_raw(event) && event->attr.config == AMD_RETIRED_OPS);
}

/* Linux serves Intel's architectural branch event at period 1 with BTS. */
static bool uses_bts(const VPMUProfile *profile, const RecordedEvent *event)
{
    g_autofree char *generic_name = event_get_generic_name(event);

    return (!profile || vpmu_profile_suits_vendor(profile, "GenuineIntel")) &&
           !event->attr.freq && event->attr.sample_period == 1 &&
           (is_raw(event) ? (guint16)event->attr.config == INTEL_BRANCHES
                          : !g_strcmp0(generic_name, "branches"));
}

Mechanism source_get_mechanism(const VPMUProfile *profile,
                               const RecordedEvent *event)
{
    bool is_core = is_raw(event) || event->attr.type == PERF_TYPE_HARDWARE;

    if (has_pmu(event, "ibs_op") || has_pmu(event, "ibs_fetch") ||
        (profile && profile->ibs && is_core && event->attr.precise_ip)) {
        return MECHANISM_IBS;
    }
    if (uses_bts(profile, event)) {
        return MECHANISM_BTS;
    }
    return event->attr.precise_ip ? MECHANISM_PEBS : MECHANISM_INTERRUPTS;
}

char *source_format_name(const char *quantity, unsigned rings)
{
    return g_strconcat(quantity, ":", rings & VPMU_RING_USER ? "u" : "",
                       rings & VPMU_RING_KERNEL ? "k" : "", NULL);
}

char *source_find_name(const VPMUProfile *profile, const RecordedEvent *event)
{
    g_autofree char *quantity = find_counter_quantity(profile, event);
    Mechanism mechanism = source_get_mechanism(profile, event);

    /* The ledger has one count for it, and no row. */
    if (mechanism == MECHANISM_BTS) {
        return g_strdup("bts");
    }
    /* IBS has no ring filter. */
    if (mechanism == MECHANISM_IBS) {
        VPMUQuantityId id = ibs_counts_instructions(event) ? VPMU_INSTRUCTIONS
                                                           : VPMU_CYCLES;

        return source_format_name(vpmu_quantities[id].name, VPMU_RING_BOTH);
    }
    return quantity ? source_format_name(quantity, event_get_rings(event))
                    : NULL;
}
