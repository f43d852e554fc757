/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The table of profiles.
 */

#include "events.h"
#include "internal.h"

/*
 * Under KVM a record has skid, which only format 1 lets Linux admit.  Its
 * tables take that format from Nehalem to Skylake; the rest go without PEBS.
 */
#define INTEL(stand_in, ...) .vendor = &vpmu_intel, .under_kvm = stand_in, \
                             .family_6_models = { __VA_ARGS__ }
#define AMD(...) .vendor = &vpmu_amd, .cpu_ranges = { __VA_ARGS__ }

#define COUNTERS(perfmon, usual, most, fixed, width)                        \
    .perfmon_version = perfmon, .counters = usual, .max_counters = most,    \
    .fixed_counters = fixed, .counter_width = width

#define LBR(depth, format) .lbr_depth = depth, .lbr_format = VPMU_LBR_##format

#define FIXED_0 VPMU_BIT(VPMU_FIRST_FIXED)
#define EVERY_COUNTER VPMU_BITS(VPMU_COUNTERS - 1, 0)

#define OFFCORE VPMU_BITS(37, 0)
#define LATENCY VPMU_BITS(15, 0)
#define WIDE VPMU_BITS(63, 0)

/* Errata AAK100, AAP53 and BD53. */
#define NEHALEM_WORKAROUND { 0x00b5, 0x00d2, 0x00b1 }

/* It has to run beside the load-latency event. */
#define MEM_LOADS_AUX 0x8203

/* A vendor's catch-all row comes after its others. */
const VPMUProfile vpmu_profiles[] = {
    {
        .name = "core2",
        .cpu_names = "Conroe, core2duo, Penryn",
        INTEL("generic", 15, 22, 23, 29),
        COUNTERS(2, 2, 2, 0x7, 40),
        .pebs_format = 0,
        .pebs_counters = 0x1,
        LBR(4, PLAIN),
        .events = vpmu_core2_events,
    }, {
        .name = "nehalem",
        .cpu_names = "Nehalem",
        INTEL("kvm", 26, 30, 31, 46),
        COUNTERS(3, 4, 4, 0x7, 48),
        .extra_bits = { 0xffff, 0, LATENCY },
        .pebs_format = 1,
        .pebs_counters = 0xf,
        LBR(16, FLAGS),
        .events = vpmu_nehalem_events,
        .erratum_codes = NEHALEM_WORKAROUND,
    }, {
        .name = "westmere",
        .cpu_names = "Westmere",
        INTEL("kvm", 37, 44, 47),
        COUNTERS(3, 4, 4, 0x7, 48),
        .extra_bits = { 0xffff, 0xffff, LATENCY },
        .pebs_format = 1,
        .pebs_counters = 0xf,
        LBR(16, FLAGS),
        .events = vpmu_nehalem_events,
        .erratum_codes = NEHALEM_WORKAROUND,
    }, {
        .name = "sandybridge",
        .cpu_names = "SandyBridge, IvyBridge",
        INTEL("kvm", 42, 45, 58, 62),
        COUNTERS(3, 4, 8, 0x7, 48),
        .full_width_writes = true,
        .extra_bits = { OFFCORE, OFFCORE, LATENCY },
        .pebs_format = 1,
        .pebs_counters = 0xf,
        .precise_store = true,
        LBR(16, FLAGS),
        .events = vpmu_sandybridge_events,
    }, {
        .name = "haswell",
        .cpu_names = "Haswell, Broadwell",
        INTEL("kvm", 60, 63, 69, 70, 61, 71, 79, 86),
        COUNTERS(3, 4, 8, 0x7, 48),
        .full_width_writes = true,
        .extra_bits = { OFFCORE, OFFCORE, LATENCY },
        .pebs_format = 2,
        .pebs_counters = 0xf,
        LBR(16, TSX_FLAGS),
        .events = vpmu_sandybridge_events,
    }, {
        .name = "skylake",
        .cpu_names = "Skylake-Client, Skylake-Server, Cascadelake-Server, "
                     "Cooperlake",
        INTEL("kvm", 78, 85, 94, 142, 158, 165, 166),
        COUNTERS(4, 4, 8, 0x7, 48),
        .full_width_writes = true,
        .extra_bits = { OFFCORE, OFFCORE, LATENCY, 0x7fff17 },
        .pebs_format = 3,
        .pebs_counters = 0xf,
        LBR(32, INFO),
        .events = vpmu_sandybridge_events,
    }, {
        .name = "icelake",
        .cpu_names = "Icelake-Server-v4 and later",
        INTEL("generic", 106, 108, 125, 126, 140, 141, 167),
        COUNTERS(5, 8, 8, 0xf, 48),
        .full_width_writes = true,
        .topdown_metrics = 4,
        .extra_bits = { OFFCORE, OFFCORE, LATENCY, 0x7fff17 },
        .pebs_format = 4,
        .pebs_counters = EVERY_COUNTER,
        .pebs_on_any_event = true,
        LBR(32, INFO),
        .events = vpmu_icelake_events,
    }, {
        .name = "sapphirerapids",
        .cpu_names = "SapphireRapids",
        INTEL("generic", 143, 207),
        COUNTERS(5, 8, 8, 0xf, 48),
        .full_width_writes = true,
        .topdown_metrics = 8,
        .extra_bits = { OFFCORE, OFFCORE, LATENCY, 0x7fff1f },
        .pebs_format = 4,
        .pebs_counters = EVERY_COUNTER,
        .pebs_on_any_event = true,
        .never_arming = FIXED_0 | 0x1,
        .source_format = VPMU_SOURCES_SAPPHIRE_RAPIDS,
        LBR(32, ARCHITECTURAL),
        .erratum_codes = { MEM_LOADS_AUX },
        .events = vpmu_sapphirerapids_events,
    }, {
        .name = "graniterapids",
        .cpu_names = "GraniteRapids, DiamondRapids",
        INTEL("generic", 173, 174),
        .cpu_ranges = { { 0x1301, 0x1301 } },
        COUNTERS(5, 8, 8, 0xf, 48),
        .full_width_writes = true,
        .topdown_metrics = 8,
        .extra_bits = { OFFCORE, OFFCORE, LATENCY, 0x7fff1f },
        .pebs_format = 5,
        .pebs_counters = EVERY_COUNTER,
        .pebs_on_any_event = true,
        .never_arming = FIXED_0 | 0x1,
        .source_format = VPMU_SOURCES_SAPPHIRE_RAPIDS,
        LBR(32, ARCHITECTURAL),
        .erratum_codes = { MEM_LOADS_AUX },
        .events = vpmu_sapphirerapids_events,
    }, {
        .name = "knightslanding",
        .cpu_names = "KnightsMill",
        INTEL("generic", 87, 133),
        COUNTERS(3, 2, 2, 0x7, 40),
        .full_width_writes = true,
        .extra_bits = { WIDE, WIDE },
        .pebs_format = 2,
        .pebs_counters = 0x1,
        .pebs_on_any_event = true,
        LBR(8, FLAGS),
        .events = vpmu_knightslanding_events,
    }, {
        .name = "goldmont",
        .cpu_names = "Denverton",
        INTEL("generic", 92, 95),
        COUNTERS(4, 4, 4, 0x7, 48),
        .full_width_writes = true,
        .extra_bits = { WIDE, WIDE },
        .pebs_format = 3,
        .pebs_counters = 0x1,
        .pebs_on_any_event = true,
        LBR(32, CYCLES_IN_TO),
        .events = vpmu_goldmont_events,
    }, {
        .name = "tremont",
        .cpu_names = "Snowridge, Icelake-Server to its v3",
        INTEL("generic", 134, 150, 156),
        COUNTERS(5, 4, 4, 0x7, 48),
        .full_width_writes = true,
        .extra_bits = { WIDE, WIDE },
        .pebs_format = 4,
        .pebs_counters = EVERY_COUNTER,
        .pebs_on_any_event = true,
        LBR(32, INFO_WITHOUT_TSX),
        .events = vpmu_tremont_events,
    }, {
        .name = "sierraforest",
        .cpu_names = "SierraForest",
        INTEL("generic", 175, 182),
        COUNTERS(5, 8, 8, 0x7, 48),
        .full_width_writes = true,
        .extra_bits = { WIDE, WIDE, LATENCY, 0, WIDE, WIDE },
        .pebs_format = 5,
        .pebs_counters = EVERY_COUNTER,
        .pebs_on_any_event = true,
        .never_arming = FIXED_0 | 0x3,
        .source_format = VPMU_SOURCES_CRESTMONT,
        LBR(32, ARCHITECTURAL),
        .events = vpmu_crestmont_events,
    }, {
        .name = "clearwaterforest",
        .cpu_names = "ClearwaterForest",
        INTEL("generic", 221),
        COUNTERS(6, 8, 8, 0x77, 48),
        .full_width_writes = true,
        .extra_bits = { WIDE, WIDE, LATENCY, 0, WIDE, WIDE },
        .pebs_format = VPMU_PEBS_ARCHITECTURAL,
        .pebs_counters = EVERY_COUNTER,
        .pebs_on_any_event = true,
        .never_arming = FIXED_0 | 0x3,
        .source_format = VPMU_SOURCES_CRESTMONT,
        LBR(32, ARCHITECTURAL),
        .events = vpmu_darkmont_events,
    }, {
        .name = "generic",
        .cpu_names = "kvm64, and any other 64-bit Intel",
        .vendor = &vpmu_intel,
        COUNTERS(2, 4, 8, 0x7, 48),
        .full_width_writes = true,
        .events = vpmu_generic_events,
    }, {
        .name = "kvm",
        .cpu_names = "under KVM, Nehalem to Cooperlake",
        .vendor = &vpmu_intel,
        COUNTERS(2, 4, 4, 0x7, 48),
        .full_width_writes = true,
        .pebs_format = 1,
        .pebs_counters = 0xf,
        .events = vpmu_sandybridge_events,
        .erratum_codes = NEHALEM_WORKAROUND,
    }, {
        .name = "bulldozer",
        .cpu_names = "Opteron_G4, Opteron_G5",
        AMD({ 0x1500, 0x15ff }),
        COUNTERS(1, 6, 6, 0, 48),
        .events = vpmu_k8_events,
    }, {
        .name = "zen",
        .cpu_names = "EPYC, EPYC-Rome, EPYC-Milan, Dhyana",
        AMD({ 0x1700, 0x190f }, { 0x1920, 0x195f }),
        COUNTERS(1, 6, 6, 0, 48),
        .ibs = true,
        .events = vpmu_zen_events,
    }, {
        .name = "zen4",
        .cpu_names = "EPYC-Genoa, EPYC-Turin",
        AMD({ 0x1910, 0x191f }, { 0x1960, 0xffff }),
        /* PerfMonV2 would more than double the exits of an interrupt. */
        .under_kvm = "zen",
        COUNTERS(2, 6, 6, 0, 48),
        LBR(16, AMD_V2),
        .ibs = true,
        .events = vpmu_zen_events,
    }, {
        .name = "k8",
        .cpu_names = "qemu64, max, and any other 64-bit AMD",
        .vendor = &vpmu_amd,
        COUNTERS(1, 4, 4, 0, 48),
        .events = vpmu_k8_events,
    },
    { }
};

const VPMUProfile *vpmu_profile_by_name(const char *name)
{
    for (const VPMUProfile *p = vpmu_profiles; p->name; p++) {
        if (g_ascii_strcasecmp(p->name, name) == 0) {
            return p;
        }
    }
    return NULL;
}

static bool takes_cpu(const VPMUProfile *p, unsigned family, unsigned model)
{
    unsigned cpu = family << 8 | model;
    bool taken = !p->family_6_models[0] && !p->cpu_ranges[0][0];

    for (const uint8_t *m = p->family_6_models; *m; m++) {
        taken |= family == 6 && *m == model;
    }
    for (const uint16_t (*range)[2] = p->cpu_ranges; **range; range++) {
        taken |= (*range)[0] <= cpu && cpu <= (*range)[1];
    }
    return taken;
}

const VPMUProfile *vpmu_profile_for_cpu(const char *vendor, unsigned family,
                                        unsigned model)
{
    for (const VPMUProfile *p = vpmu_profiles; p->name; p++) {
        if (vpmu_profile_suits_vendor(p, vendor) &&
            takes_cpu(p, family, model)) {
            return p;
        }
    }
    return NULL;
}

char *vpmu_profile_names(void)
{
    GString *names = g_string_new(NULL);

    for (const VPMUProfile *p = vpmu_profiles; p->name; p++) {
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", p->name);
    }
    return g_string_free(names, false);
}

bool vpmu_profile_suits_vendor(const VPMUProfile *profile, const char *vendor)
{
    return g_strv_contains(profile->vendor->cpuid_names, vendor);
}

const char *vpmu_profile_vendor(const VPMUProfile *profile)
{
    return profile->vendor->cpuid_names[0];
}
