/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The frame that every case runs in.
 */

#ifndef GUEST_CASES_H
#define GUEST_CASES_H

#include "facts.h"

/*
 * The case starts on CPU 0 with a zeroed ledger, and must leave one that adds
 * up and holds no warning.
 */
void add_case(const char *group, const char *name, GTestDataFunc run,
              const void *data);

/* A case for each row of a table, which has a member called name. */
#define ADD_CASES(group, table, run)                                        \
    for (unsigned row = 0; row < G_N_ELEMENTS(table); row++) {              \
        add_case(group, (table)[row].name, run, &(table)[row]);             \
    }

/* If the condition fails, marks the case as skipped and returns true. */
bool skip_unless(bool condition, const char *reason);

static inline bool skip_without_pebs(void)
{
    return skip_unless(facts.max_precise, "no PEBS");
}

static inline bool skip_before_format(int first)
{
    return skip_without_pebs() ||
           skip_unless(has_pebs_format(first), "the PEBS format is too old");
}

static inline bool skip_without_pebs_pair(void)
{
    return skip_without_pebs() ||
           skip_unless(facts.pebs_counters > 1, "only one counter has PEBS");
}

void add_amd_cases(void);
void add_boot_cases(void);
void add_clock_cases(void);
void add_complaint_cases(void);
void add_count_cases(void);
void add_cpu_cases(void);
void add_exit_cases(void);
void add_fault_cases(void);
void add_firmware_cases(void);
void add_layout_cases(void);
void add_loss_cases(void);
void add_modifier_cases(void);
void add_pair_cases(void);
void add_precise_cases(void);
void add_sample_cases(void);
void add_watchdog_cases(void);

#endif
