/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "faults.h"

#include "hw/vpmu/fault.h"
#include "util.h"

#define PROPERTY "faults="

static void parse(const char *option, const char *text, VPMUFaultSet *set)
{
    g_autoptr(GError) error = NULL;

    if (!vpmu_faults_parse(text, set, &error)) {
        fail("%s: %s", option, error->message);
    }
}

static void add(GString *list, const VPMUFault *fault)
{
    g_string_append_printf(list, "%s%s", list->len ? "+" : "", fault->spec);
}

void faults_plan(FaultPlan *plan, char **faults, char **settings)
{
    GString *at_boot = g_string_new(NULL), *at_start = g_string_new(NULL);
    char **others = settings;
    VPMUFaultSet set;

    for (; *settings; settings++) {
        if (g_ascii_strncasecmp(*settings, PROPERTY, strlen(PROPERTY))) {
            *others++ = *settings;
            continue;
        }
        parse("--set", *settings + strlen(PROPERTY), &set);
        for (unsigned i = 0; i < set.count; i++) {
            add(at_boot, &set.faults[i]);
            add(at_start, &set.faults[i]);
        }
    }
    *others = NULL;
    for (; *faults; faults++) {
        parse("--fault", *faults, &set);
        for (unsigned i = 0; i < set.count; i++) {
            if (vpmu_fault_acts_at_boot(&set.faults[i])) {
                add(at_boot, &set.faults[i]);
            }
            add(at_start, &set.faults[i]);
        }
    }
    /* Together they may be too many. */
    parse("--fault", at_start->str, &set);
    plan->at_boot = g_string_free(at_boot, FALSE);
    plan->at_start = g_string_free(at_start, FALSE);
}
