/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From the user's settings to a PMU, and what a guest can see of that.
 */

#include "internal.h"

/* An interrupt costs a KVM guest about eight exits to QEMU. */
#define KVM_PMI_RATE 10000

static const char *const source_names[VPMU_SOURCES] = {
    [VPMU_SOURCE_TCG] = "tcg",
    [VPMU_SOURCE_CLOCK] = "clock",
    [VPMU_SOURCE_PERF] = "perf",
    [VPMU_SOURCE_AUTO] = "auto",
};

const char *vpmu_source_name(VPMUSource source)
{
    return source_names[source];
}

bool vpmu_parse_number(const char *text, uint64_t min, uint64_t max,
                       uint64_t *value)
{
    bool hex = g_ascii_strncasecmp(text, "0x", 2) == 0;
    guint64 number;

    if (!g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, min,
                                    max, &number, NULL)) {
        return false;
    }
    *value = number;
    return true;
}

static bool is_word(const char *text, const char *word)
{
    return g_ascii_strcasecmp(text, word) == 0;
}

static bool choose_profile(VPMUConfig *config, const VPMUMachine *machine,
                           GError **error)
{
    const VPMUProfile *profile =
        vpmu_profile_for_cpu(machine->vendor, machine->family, machine->model);

    if (!profile || !machine->has_64_bits) {
        return VPMU_FAIL(error, "CPU model '%s' has no PMU profile; -cpu "
                         "accepts any 64-bit Intel, AMD or Hygon model, such "
                         "as Haswell or EPYC", machine->cpu_name);
    }
    config->profile = machine->kvm && profile->under_kvm
                      ? vpmu_profile_by_name(profile->under_kvm) : profile;
    return true;
}

static bool take_profile(VPMUConfig *config, const char *name,
                         const VPMUMachine *machine, GError **error)
{
    const VPMUProfile *profile = vpmu_profile_by_name(name);

    if (!profile) {
        g_autofree char *names = vpmu_profile_names();

        return VPMU_FAIL(error, "profile '%s' is unknown; it accepts auto, %s",
                         name, names);
    }
    /* A guest picks its driver by the vendor. */
    if (!vpmu_profile_suits_vendor(profile, machine->vendor)) {
        return VPMU_FAIL(error, "profile '%s' accepts a %s CPU, and this one "
                         "is %s", profile->name, vpmu_profile_vendor(profile),
                         machine->vendor);
    }
    if (machine->kvm && profile->under_kvm) {
        return VPMU_FAIL(error, "profile '%s' needs TCG; under KVM, take auto "
                         "or %s", profile->name, profile->under_kvm);
    }
    config->profile = profile;
    return true;
}

static bool resolve_version(VPMUConfig *config, uint32_t given, GError **error)
{
    config->profile_version =
        given == VPMU_NOT_GIVEN ? VPMU_PROFILE_VERSION : given;
    if (config->profile_version < 1 ||
        config->profile_version > VPMU_PROFILE_VERSION) {
        return VPMU_FAIL(error, "profile-version=%u is unknown; the newest is "
                         "%d, and the first 1", given, VPMU_PROFILE_VERSION);
    }
    return true;
}

static bool resolve_counters(VPMUConfig *config, uint32_t given, GError **error)
{
    const VPMUProfile *profile = config->profile;
    uint32_t choices = profile->vendor->counter_choices(profile);
    unsigned least = __builtin_ctz(choices), most = profile->max_counters;
    g_autofree char *rest = NULL;

    config->counters = given == VPMU_NOT_GIVEN ? profile->counters : given;
    if (config->counters <= most && (choices & VPMU_BIT(config->counters))) {
        return true;
    }
    rest = g_strdup_printf(" %s %u", choices >> least & 2 ? "to" : "or", most);
    return VPMU_FAIL(error, "counters=%u is out of range; the %s profile "
                     "accepts %u%s", given, profile->name, least,
                     least < most ? rest : " only");
}

static bool resolve_timing(VPMUConfig *config, const char *timing,
                           GError **error)
{
    config->pebs_arms_first = is_word(timing, "next");
    return config->pebs_arms_first || is_word(timing, "overflow") ||
           VPMU_FAIL(error, "pebs-timing '%s' is unknown; it accepts "
                     "overflow, next", timing);
}

static bool resolve_source(VPMUConfig *config, const char *name,
                           const VPMUMachine *machine, GError **error)
{
    VPMUSource source = VPMU_SOURCE_CLOCK;

    while (!is_word(name, source_names[source])) {
        if (++source == VPMU_SOURCES) {
            return VPMU_FAIL(error, "source '%s' is unknown; it accepts auto, "
                             "clock, perf", name);
        }
    }
    /* One policy may serve a host's domains of both kinds. */
    config->source = !machine->kvm ? VPMU_SOURCE_TCG :
                     source == VPMU_SOURCE_AUTO ? machine->auto_source : source;
    return true;
}

static void resolve_features(VPMUConfig *config, const VPMUSettings *settings,
                             const VPMUMachine *machine)
{
    const VPMUProfile *profile = config->profile;
    bool traces = config->source == VPMU_SOURCE_TCG &&
                  vpmu_version_has_traces(config);

    config->pebs = settings->pebs && profile->pebs_counters;
    config->ibs = settings->pebs && profile->ibs && traces;
    config->lbr = settings->lbr && profile->lbr_depth && traces;
    config->bts = settings->bts && profile->lbr_depth && traces &&
                  profile->vendor == &vpmu_intel;
    config->aperf_mperf = config->source == VPMU_SOURCE_TCG &&
                          config->profile_version >= VPMU_VERSION_WITH_CLOCK;
    config->timed_ref_cycles =
        settings->timed_ref_cycles && config->aperf_mperf && !machine->icount;
}

bool vpmu_config_resolve(VPMUConfig *config, const VPMUSettings *settings,
                         const VPMUMachine *machine, GError **error)
{
    const char *profile = settings->profile ?: "auto";

    *config = (VPMUConfig) {
        .skid = settings->skid,
        .max_pmi_rate = settings->max_pmi_rate != VPMU_NOT_GIVEN
                        ? settings->max_pmi_rate
                        : machine->kvm ? KVM_PMI_RATE : 0,
        .linear_address_bits = machine->linear_address_bits,
    };
    if (!(is_word(profile, "auto")
          ? choose_profile(config, machine, error)
          : take_profile(config, profile, machine, error))) {
        return false;
    }
    if (!resolve_version(config, settings->profile_version, error) ||
        !resolve_counters(config, settings->counters, error) ||
        !resolve_timing(config, settings->pebs_timing ?: "overflow", error) ||
        !resolve_source(config, settings->source ?: "auto", machine, error)) {
        return false;
    }
    resolve_features(config, settings, machine);
    return vpmu_resolve_policy(config, settings, error);
}

static const char *on_off(bool on)
{
    return on ? "on" : "off";
}

char *vpmu_config_shape(const VPMUConfig *config)
{
    g_autofree char *events =
        vpmu_quantity_names(vpmu_config_quantities(config), "+");

    return g_strdup_printf("profile=%s,profile-version=%u,source=%s,"
                           "counters=%u,pebs=%s,ibs=%s,lbr=%s,bts=%s,"
                           "events=%s",
                           config->profile->name, config->profile_version,
                           source_names[config->source], config->counters,
                           on_off(config->pebs), on_off(config->ibs),
                           on_off(config->lbr), on_off(config->bts), events);
}
