/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The table of faults, and the text that names them.
 */

#include <inttypes.h>

#include "internal.h"

enum {
    KEY_COUNTER, KEY_NTH, KEY_EVERY, KEY_PROB, KEY_PERIOD_BELOW,
    KEY_INSNS, KEY_COUNT, KEY_MASK, KEYS
};

#define TRIGGERS VPMU_BITS(KEY_PERIOD_BELOW, KEY_COUNTER)
#define INSNS VPMU_BIT(KEY_INSNS)
#define COUNT VPMU_BIT(KEY_COUNT)
#define MASK VPMU_BIT(KEY_MASK)

static const struct {
    const char *name;
    unsigned sizes;             /* the keys that it takes beside triggers */
    unsigned required;
    unsigned default_count;
} kinds[VPMU_FAULT_KINDS] = {
    [VPMU_FAULT_PMI_DELAY] = { "pmi-delay", INSNS, INSNS },
    [VPMU_FAULT_PMI_DROP] = { "pmi-drop" },
    [VPMU_FAULT_PMI_SPURIOUS] = { "pmi-spurious", INSNS },
    [VPMU_FAULT_PMI_EXTRA_STATUS] = { "pmi-extra-status", MASK, MASK },
    [VPMU_FAULT_PEBS_COLLISION] = { "pebs-collision" },
    [VPMU_FAULT_PEBS_ZERO_STATUS] = { "pebs-zero-status" },
    [VPMU_FAULT_PEBS_EXTRA_STATUS] = { "pebs-extra-status", MASK },
    [VPMU_FAULT_PEBS_DROP] = { "pebs-drop" },
    [VPMU_FAULT_PEBS_BURST] = { "pebs-burst", COUNT, 0, 2 },
    [VPMU_FAULT_PEBS_STALE_CONFIG] = { "pebs-stale-config" },
    [VPMU_FAULT_PEBS_LATE_RECORD] = { "pebs-late-record" },
    [VPMU_FAULT_REOVERFLOW] = { "reoverflow", COUNT, 0, 1 },
    [VPMU_FAULT_BIOS_OWNS_COUNTER] = {
        "bios-owns-counter", COUNT | MASK, 0, 1
    },
};

typedef struct Key Key;
struct Key {
    const char *name;
    size_t offset;
    uint64_t min, max;
    /* NULL for a whole number from @min to @max. */
    bool (*parse)(const char *text, uint64_t *value);
    const char *accepts;
};

static bool parse_counter(const char *text, uint64_t *value)
{
    bool fixed = g_ascii_strncasecmp(text, "fixed", 5) == 0;
    unsigned first = fixed ? VPMU_FIRST_FIXED : 0;
    uint64_t n;

    if (!vpmu_parse_number(fixed ? text + 5 : text, 0,
                           VPMU_COUNTERS - 1 - first, &n)) {
        return false;
    }
    *value = VPMU_BIT(first + n);
    return true;
}

static bool parse_probability(const char *text, uint64_t *value)
{
    char *end;
    double probability = g_ascii_strtod(text, &end);
    bool percent = *end == '%';

    probability /= percent ? 100 : 1;
    if (end == text || end[percent] ||
        !(probability >= 0 && probability <= 1)) {
        return false;
    }
    *value = (1 - probability) * VPMU_BIT(32);
    return true;
}

#define FIELD(field) offsetof(VPMUFault, field)

static const Key keys[KEYS] = {
    [KEY_COUNTER] = { "counter", FIELD(counter), .parse = parse_counter,
                      .accepts = "0 to 39, or fixed0 to fixed7" },
    [KEY_NTH] = { "nth", FIELD(nth), 1, UINT64_MAX },
    [KEY_EVERY] = { "every", FIELD(every), 1, UINT64_MAX },
    [KEY_PROB] = { "prob", FIELD(skip_below), .parse = parse_probability,
                   .accepts = "0 to 1, or a percentage" },
    [KEY_PERIOD_BELOW] = { "period-below", FIELD(period_below), 1, UINT64_MAX },
    [KEY_INSNS] = { "insns", FIELD(insns), 0, INT32_MAX },
    [KEY_COUNT] = { "count", FIELD(count), 1, VPMU_MAX_FAULT_COUNT },
    [KEY_MASK] = { "mask", FIELD(mask), 1, UINT64_MAX },
};

const char *vpmu_fault_name(VPMUFaultKind kind)
{
    return kinds[kind].name;
}

static bool parse_name(const char *name, VPMUFault *fault, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (unsigned kind = 0; kind < VPMU_FAULT_KINDS; kind++) {
        if (g_ascii_strcasecmp(name, kinds[kind].name) == 0) {
            fault->kind = kind;
            fault->count = kinds[kind].default_count;
            return true;
        }
        g_string_append_printf(names, "%s%s", kind ? ", " : "",
                               kinds[kind].name);
    }
    return VPMU_FAIL(error, "the name is not one of %s", names->str);
}

static bool parse_value(const Key *key, const char *text, VPMUFault *fault,
                        GError **error)
{
    uint64_t *value = G_STRUCT_MEMBER_P(fault, key->offset);

    if (key->parse) {
        return key->parse(text, value) ||
               VPMU_FAIL(error, "%s accepts %s", key->name, key->accepts);
    }
    return vpmu_parse_number(text, key->min, key->max, value) ||
           VPMU_FAIL(error, "%s accepts a whole number from %" PRIu64
                     " to %" PRIu64, key->name, key->min, key->max);
}

static bool parse_setting(const char *setting, VPMUFault *fault,
                          unsigned *given, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
    g_autoptr(GString) names = g_string_new(NULL);

    VPMU_FOR_EACH_BIT(i, TRIGGERS | kinds[fault->kind].sizes) {
        if (parts[0] && parts[1] &&
            g_ascii_strcasecmp(g_strstrip(parts[0]), keys[i].name) == 0) {
            if (*given & VPMU_BIT(i)) {
                return VPMU_FAIL(error, "%s is given twice", keys[i].name);
            }
            *given |= VPMU_BIT(i);
            return parse_value(&keys[i], g_strstrip(parts[1]), fault, error);
        }
        g_string_append_printf(names, "%s%s=", i ? ", " : "", keys[i].name);
    }
    return VPMU_FAIL(error, "'%s' is not one of %s", setting, names->str);
}

static bool parse_spec(const char *spec, VPMUFault *fault, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(spec, ":", -1);
    unsigned given = 0, missing;

    if (g_strlcpy(fault->spec, spec, sizeof(fault->spec)) > VPMU_MAX_SPEC_LEN) {
        return VPMU_FAIL(error, "it is longer than %d characters",
                         VPMU_MAX_SPEC_LEN);
    }
    if (!parse_name(parts[0] ? g_strstrip(parts[0]) : "", fault, error)) {
        return false;
    }
    for (char **setting = parts + 1; *setting; setting++) {
        if (!parse_setting(*setting, fault, &given, error)) {
            return false;
        }
    }
    missing = kinds[fault->kind].required & ~given;
    return !missing ||
           VPMU_FAIL(error, "it needs %s=", keys[__builtin_ctz(missing)].name);
}

bool vpmu_faults_parse(const char *text, VPMUFaultSet *set, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    g_auto(GStrv) specs = g_strsplit(trimmed, "+", VPMU_MAX_FAULTS + 1);

    *set = (VPMUFaultSet) { };
    if (g_strv_length(specs) > VPMU_MAX_FAULTS) {
        return VPMU_FAIL(error, "at most %d faults can be armed",
                         VPMU_MAX_FAULTS);
    }
    for (char **spec = specs; *spec; spec++) {
        VPMUFault *fault = &set->faults[set->count++];

        if (!parse_spec(g_strstrip(*spec), fault, error)) {
            g_prefix_error(error, "fault '%s': ", fault->spec);
            return false;
        }
        set->kinds |= VPMU_BIT(fault->kind);
    }
    return true;
}
