/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What is modelled, from the tables that the device itself uses.
 */

#include <inttypes.h>
#include <stdio.h>

#include "hw/vpmu/profile.h"
#include "verbs.h"

bool list_profiles(char **args, GError **error)
{
    g_auto(GStrv) operands = parse_verb(args, NULL, NEEDS_NOTHING, 0, error);

    if (!operands) {
        return false;
    }
    printf("%-17s %-8s %-9s %-5s %s\n", "PROFILE", "PERFMON", "COUNTERS",
           "PEBS", "CPU MODELS");
    for (const VPMUProfile *p = vpmu_profiles; p->name; p++) {
        g_autofree char *format = g_strdup_printf("%d", p->pebs_format);

        printf("%-17s %-8d %d+%-7d %-5s %s\n", p->name, p->perfmon_version,
               p->counters, __builtin_popcount(p->fixed_counters),
               !p->pebs_counters ? "none" :
               p->pebs_format == VPMU_PEBS_ARCHITECTURAL ? "arch" : format,
               p->cpu_names);
    }
    return true;
}

bool list_events(char **args, GError **error)
{
    g_auto(GStrv) operands = parse_verb(args, NULL, NEEDS_NOTHING, 1, error);
    const VPMUProfile *only;

    if (!operands) {
        return false;
    }
    only = operands[0] ? vpmu_profile_by_name(operands[0]) : NULL;
    if (operands[0] && !only) {
        g_autofree char *names = vpmu_profile_names();

        return VPMU_FAIL(error, "'%s' is not a profile; the profiles are %s",
                         operands[0], names);
    }
    printf("%-17s %-10s %-22s %s\n", "PROFILE", "CODE", "COUNTS", "FIDELITY");
    for (const VPMUProfile *p = vpmu_profiles; p->name; p++) {
        for (const VPMUEvent *e = p->events;
             e->quantity && (!only || p == only); e++) {
            printf("%-17s r%-9.4" PRIx64 " %-22s %s\n", p->name, e->code,
                   e->quantity->name,
                   e->quantity->modelled ? "modelled" : "exact");
        }
    }
    return true;
}
