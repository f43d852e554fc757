/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Which PMU a CPU model and the settings give.
 */

#include "machine.h"

#define INTEL "GenuineIntel"
#define AMD "AuthenticAMD"

static char *shape_of(const char *vendor, unsigned family, unsigned model,
                      VPMUSource source)
{
    VPMUMachine machine = {
        .family = family, .model = model, .has_64_bits = true,
        .kvm = source != VPMU_SOURCE_TCG, .auto_source = source,
    };
    VPMUConfig config;

    g_strlcpy(machine.vendor, vendor, sizeof(machine.vendor));
    return vpmu_config_resolve(&config, &VPMU_DEFAULT_SETTINGS, &machine, NULL)
           ? vpmu_config_shape(&config) : NULL;
}

static void test_choice(void)
{
    static const struct {
        const char *vendor;
        unsigned family, model;
        const char *under_tcg, *under_kvm;
    } cpus[] = {
        { INTEL, 6, 23, "core2", "generic" },
        { INTEL, 6, 26, "nehalem", "kvm" },
        { INTEL, 6, 60, "haswell", "kvm" },
        { INTEL, 6, 85, "skylake", "kvm" },
        { INTEL, 6, 106, "icelake", "generic" },
        { INTEL, 6, 134, "tremont", "generic" },
        { INTEL, 15, 60, "generic", "generic" },
        { AMD, 15, 107, "k8", "k8" },
        { AMD, 0x15, 2, "bulldozer", "bulldozer" },
        { AMD, 0x16, 0, "k8", "k8" },
        { AMD, 0x17, 0x31, "zen", "zen" },
        { AMD, 0x19, 0x01, "zen", "zen" },
        { AMD, 0x19, 0x11, "zen4", "zen" },
        { AMD, 0x19, 0x21, "zen", "zen" },
        { AMD, 0x1a, 0x02, "zen4", "zen" },
        { "HygonGenuine", 0x18, 0, "zen", "zen" },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(cpus); i++) {
        for (unsigned kvm = 0; kvm <= 1; kvm++) {
            g_autofree char *shape =
                shape_of(cpus[i].vendor, cpus[i].family, cpus[i].model,
                         kvm ? VPMU_SOURCE_CLOCK : VPMU_SOURCE_TCG);

            *strchr(shape, ',') = '\0';
            g_assert_cmpstr(shape + strlen("profile="), ==,
                            kvm ? cpus[i].under_kvm : cpus[i].under_tcg);
        }
    }
    g_assert_null(shape_of("CentaurHauls", 7, 11, VPMU_SOURCE_TCG));
}

static void test_kvm_shapes(void)
{
    g_autofree char *clock = shape_of(INTEL, 6, 60, VPMU_SOURCE_CLOCK);
    g_autofree char *perf = shape_of(AMD, 15, 107, VPMU_SOURCE_PERF);

    g_assert_cmpstr(strstr(clock, "source"), ==, "source=clock,counters=4,"
                    "pebs=on,ibs=off,lbr=off,bts=off,"
                    "events=cycles+ref-cycles");
    g_assert_cmpstr(strstr(perf, "source"), ==, "source=perf,counters=4,"
                    "pebs=off,ibs=off,lbr=off,bts=off,"
                    "events=instructions+cycles+branches");
}

void add_config_tests(void)
{
    g_test_add_func("/config/choice", test_choice);
    g_test_add_func("/config/kvm-shapes", test_kvm_shapes);
}
