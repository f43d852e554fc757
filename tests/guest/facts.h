/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the machine should be. The tables in profiles/meson.build supply all of
 * it, and nothing is taken from the device or from Linux.
 */

#ifndef GUEST_FACTS_H
#define GUEST_FACTS_H

#include <glib.h>
#include <stdbool.h>

/* The PEBS formats that first have each feature. */
enum {
    FORMAT_WITH_STATUS = 1,
    FORMAT_WITH_EXACT_IP = 2,
    FORMAT_WITH_OWN_STATUS = 3,     /* it names no unrelated counter */
    FORMAT_ADAPTIVE = 4,
    FORMAT_ARCHITECTURAL = 15,
};

typedef struct Facts {
    char *profile;
    gboolean amd;
    gboolean global_control;    /* counters can start together */
    gboolean ref_cycles;        /* Linux has them, and they are exact */
    int counters, fixed_counters, counter_width;
    gboolean full_width;
    int conditional_code, load_code, store_code;    /* 0 if there is none */
    int pebs_format;
    int pebs_counters;          /* general ones */
    int record_size;            /* without optional groups */
    gint64 never_arming;        /* as bits of IA32_PERF_GLOBAL_CTRL */

    char *linux_name, *linux_pebs, *linux_vendor;   /* of the boot message */
    int min_period;
    int max_precise;
    gboolean ibs;
    gboolean precise_memory;    /* Linux allows PEBS on loads and stores */
    gboolean aliases_cycles;    /* to an event that no fixed counter has */
    gboolean drains_before_layout_change;

    int skid;
    /* Linux on the host resumes a counter with at least two events to go. */
    gboolean one_late_at_times;
    gboolean pti;
} Facts;

extern Facts facts;

/* Takes each --NAME=VALUE and --FLAG out of the arguments. */
void parse_facts(int *argc, char ***argv);

static inline bool has_pebs_format(int first)
{
    return facts.max_precise && facts.pebs_format >= first;
}

#endif
