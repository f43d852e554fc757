/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which quantities a guest may count.  Names and codes are resolved to these,
 * so that no alias, fixed counter or modifier leads around the policy.
 */

#include "internal.h"

#define Q(which) VPMU_BIT(VPMU_##which)
#define EVERYTHING VPMU_BITS(VPMU_QUANTITIES - 1, 0)
#define OF_TIME (Q(CYCLES) | Q(REF_CYCLES))
#define OF_OWN_WORK (OF_TIME | Q(INSTRUCTIONS) | Q(BRANCHES))
/* On a real core these tell of the other guests on it too. */
#define OF_SHARED_PARTS \
    (Q(CACHE_REFERENCES) | Q(CACHE_MISSES) | Q(BRANCH_MISSES))

static const struct {
    uint64_t measured;
    uint64_t allowed_unasked;
} sources[VPMU_SOURCES] = {
    [VPMU_SOURCE_TCG] = { EVERYTHING, EVERYTHING },
    [VPMU_SOURCE_CLOCK] = { OF_TIME, EVERYTHING },
    [VPMU_SOURCE_PERF] = { OF_OWN_WORK | OF_SHARED_PARTS, OF_OWN_WORK },
    [VPMU_SOURCE_AUTO] = { OF_OWN_WORK | OF_SHARED_PARTS, OF_OWN_WORK },
};

/* To deny any of the first is to deny the second, which can count the same. */
static const uint64_t overlaps[][2] = {
    { Q(LOADS) | Q(STORES), Q(ACCESSES) },
    { Q(LOADS) | Q(L1D_LOAD_MISSES) | Q(CACHE_REFERENCES) | Q(CACHE_MISSES),
      Q(SLOW_LOADS) },
    { Q(CACHE_REFERENCES) | Q(CACHE_MISSES), Q(LLC_REQUESTS) },
    { Q(L1D_LOAD_MISSES) | Q(L1D_STORE_MISSES), Q(L1D_MISSES) },
    { Q(DTLB_LOAD_MISSES) | Q(DTLB_STORE_MISSES), Q(DTLB_MISSES) },
    { Q(L1D_LOAD_MISSES), Q(L1_HITS) | Q(L2_HITS) },
    { Q(CACHE_REFERENCES), Q(L2_HITS) | Q(L3_HITS) },
    { Q(CACHE_MISSES), Q(L3_HITS) },
    { Q(LOADS), Q(L1_HITS) },
};

/* As perf's r1c4, or as a number. */
static bool parse_code(const char *text, uint64_t *code)
{
    bool raw = g_ascii_tolower(*text) == 'r';
    g_autofree char *hex = raw ? g_strconcat("0x", text + 1, NULL) : NULL;

    return vpmu_parse_number(hex ?: text, 0, UINT64_MAX, code);
}

static bool parse_events(const VPMUProfile *profile, const char *property,
                         const char *text, uint64_t *quantities, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_auto(GStrv) words = g_strsplit(trimmed, "+", -1);

    *quantities = 0;
    for (char **word = words; *word; word++) {
        uint64_t named = vpmu_quantities_named(g_strstrip(*word)), code;
        VPMUMeasure measure;

        if (!named && !parse_code(*word, &code)) {
            g_autofree char *names = vpmu_quantity_names(EVERYTHING, ", ");

            return VPMU_FAIL(error, "%s: '%.64s' is neither a code such as "
                             "r00c0 nor one of %s", property, *word, names);
        }
        /* A code that this profile lacks counts nothing in any case. */
        if (!named && vpmu_profile_measure(profile, code, &measure) &&
            measure.quantity) {
            named = VPMU_BIT(measure.quantity->id);
        }
        *quantities |= named;
    }
    return true;
}

bool vpmu_resolve_policy(VPMUConfig *config, const VPMUSettings *settings,
                         GError **error)
{
    uint64_t allowed = sources[config->source].allowed_unasked;

    if ((settings->allow_events &&
         !parse_events(config->profile, "allow-events", settings->allow_events,
                       &allowed, error)) ||
        !parse_events(config->profile, "deny-events",
                      settings->deny_events ?: "", &config->denied, error)) {
        return false;
    }
    for (unsigned i = 0; i < G_N_ELEMENTS(overlaps); i++) {
        config->denied |= config->denied & overlaps[i][0] ? overlaps[i][1] : 0;
    }
    config->denied |= EVERYTHING & ~allowed;
    config->unmeasured = EVERYTHING & ~sources[config->source].measured;
    if (config->source == VPMU_SOURCE_TCG &&
        !vpmu_version_has_traces(config)) {
        config->unmeasured = VPMU_BITS(VPMU_QUANTITIES - 1,
                                       VPMU_CACHE_REFERENCES);
    }
    return true;
}

uint64_t vpmu_config_quantities(const VPMUConfig *config)
{
    uint64_t quantities = 0;

    for (const VPMUEvent *e = config->profile->events; e->quantity; e++) {
        if (e->first_version <= config->profile_version) {
            quantities |= VPMU_BIT(e->quantity->id);
        }
    }
    return quantities & ~(config->unmeasured | config->denied);
}
