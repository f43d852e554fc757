/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "facts.h"

#define FACT(name, type, member) \
    { name, 0, 0, G_OPTION_ARG_##type, &facts.member }

Facts facts;

static const GOptionEntry entries[] = {
    FACT("profile", STRING, profile),
    FACT("amd", NONE, amd),
    FACT("global-control", NONE, global_control),
    FACT("ref-cycles", NONE, ref_cycles),
    FACT("linux-vendor", STRING, linux_vendor),
    FACT("counters", INT, counters),
    FACT("fixed-counters", INT, fixed_counters),
    FACT("counter-width", INT, counter_width),
    FACT("full-width", NONE, full_width),
    FACT("conditional-code", INT, conditional_code),
    FACT("load-code", INT, load_code),
    FACT("store-code", INT, store_code),
    FACT("pebs-format", INT, pebs_format),
    FACT("pebs-counters", INT, pebs_counters),
    FACT("record-size", INT, record_size),
    FACT("never-arming", INT64, never_arming),
    FACT("linux-name", STRING, linux_name),
    FACT("linux-pebs", STRING, linux_pebs),
    FACT("min-period", INT, min_period),
    FACT("max-precise", INT, max_precise),
    FACT("ibs", NONE, ibs),
    FACT("precise-memory", NONE, precise_memory),
    FACT("aliases-cycles", NONE, aliases_cycles),
    FACT("drains-before-layout-change", NONE, drains_before_layout_change),
    FACT("skid", INT, skid),
    FACT("one-late-at-times", NONE, one_late_at_times),
    FACT("pti", NONE, pti),
    { }
};

void parse_facts(int *argc, char ***argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;

    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, argc, argv, &error)) {
        g_error("%s", error->message);
    }
}
