/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a code means, under its modifiers and the policy.
 */

#include "msrs.h"

#define CYCLES (&vpmu_quantities[VPMU_CYCLES])

const VPMUEvent *vpmu_profile_event(const VPMUProfile *profile, uint64_t code)
{
    for (const VPMUEvent *e = profile->events; e->quantity; e++) {
        if (e->code == code) {
            return e;
        }
    }
    return NULL;
}

static void set_measure(VPMUMeasure *measure, uint64_t code,
                        const VPMUQuantity *quantity, bool inverted)
{
    measure->code = code;
    measure->quantity = quantity;
    measure->inverted = inverted;
    for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
        int weight = quantity->weights[lane];

        measure->weights[lane] =
            inverted ? CYCLES->weights[lane] - weight : weight;
    }
}

/*
 * The counter mask compares a count per cycle.  Here that is 1 in every cycle
 * for the cycle events, and otherwise 1 in just one of an instruction's cycles.
 */
static void apply_modifiers(const VPMUProfile *profile, const VPMUEvent *event,
                            uint64_t code, VPMUMeasure *measure)
{
    unsigned mask = (code & PERFEVTSEL_CMASK) >> PERFEVTSEL_CMASK_SHIFT;
    bool inverted = mask && (code & PERFEVTSEL_INV);
    bool edge = code & PERFEVTSEL_EDGE;
    bool every_cycle = event->quantity->in_every_cycle;

    if (mask > 1) {
        /* Never reached, so the condition is constant. */
        if (inverted && !edge) {
            set_measure(measure, profile->vendor->cycles_code, CYCLES, false);
        }
    } else if (every_cycle && (edge || inverted)) {
        return;
    } else if (inverted && !edge) {
        set_measure(measure, code, event->quantity, true);
    } else {
        set_measure(measure, event->code, event->quantity, false);
    }
}

bool vpmu_profile_measure(const VPMUProfile *profile, uint64_t code,
                          VPMUMeasure *measure)
{
    const VPMUEvent *event = vpmu_profile_event(profile, code);

    *measure = (VPMUMeasure) { };
    if (event) {
        set_measure(measure, code, event->quantity, false);
    } else {
        event = vpmu_profile_event(profile, code & ~PERFEVTSEL_MODIFIERS);
        /* The cycles in which a model finds nothing have no bound in it. */
        if (!event || (event->quantity->outcomes && (code & PERFEVTSEL_INV))) {
            return false;
        }
        apply_modifiers(profile, event, code, measure);
    }
    measure->extra_register = event->extra_register;
    measure->first_version = event->first_version;
    measure->has_pebs = !event->lacks_pebs || profile->pebs_on_any_event;
    return true;
}

/*
 * A real core does several things in a cycle, and only the host knows how many.
 * Of the modifiers, that leaves the bound beyond any core: Linux's cycles:p.
 */
static bool holds_on_hardware(uint64_t code)
{
    return !(code & PERFEVTSEL_MODIFIERS) ||
           (code & PERFEVTSEL_CMASK) >> PERFEVTSEL_CMASK_SHIFT >= 16;
}

bool vpmu_config_look_up(const VPMUConfig *config, uint64_t code,
                         VPMUMeasure *measure)
{
    return vpmu_profile_measure(config->profile, code, measure) &&
           measure->first_version <= config->profile_version &&
           (config->source == VPMU_SOURCE_TCG || holds_on_hardware(code));
}

uint64_t vpmu_measure_needs(const VPMUMeasure *measure)
{
    return (measure->quantity ? VPMU_BIT(measure->quantity->id) : 0) |
           (measure->inverted ? VPMU_BIT(VPMU_CYCLES) : 0);
}

bool vpmu_config_measure(const VPMUConfig *config, uint64_t code,
                         VPMUMeasure *measure)
{
    if (!vpmu_config_look_up(config, code, measure) || !measure->quantity ||
        (vpmu_measure_needs(measure) & (config->unmeasured | config->denied))) {
        return false;
    }
    if (measure->quantity->id == VPMU_REF_CYCLES && config->timed_ref_cycles) {
        measure->is_timed = true;
        memset(measure->weights, 0, sizeof(measure->weights));
    }
    return true;
}

char *vpmu_quantity_names(uint64_t quantities, const char *separator)
{
    GString *names = g_string_new(NULL);

    VPMU_FOR_EACH_BIT(id, quantities & VPMU_BITS(VPMU_QUANTITIES - 1, 0)) {
        g_string_append_printf(names, "%s%s", names->len ? separator : "",
                               vpmu_quantities[id].name);
    }
    return g_string_free(names, false);
}

char *vpmu_measure_name(const VPMUMeasure *measure)
{
    return g_strconcat(measure->inverted ? "cycles-without-" : "",
                       measure->quantity->name, NULL);
}
