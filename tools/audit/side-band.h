/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checks a recording's mmap, comm, fork and exit records against each other and
 * against its samples, to count those that a full ring dropped.  The result
 * does not depend on the order of the records, and the memory is constant.
 */

#ifndef VPMU_AUDIT_SIDE_BAND_H
#define VPMU_AUDIT_SIDE_BAND_H

#include <glib.h>

typedef struct SideBand SideBand;

typedef enum TaskRecord {
    TASK_STARTED,           /* a FORK or COMM record */
    TASK_SAMPLED,
    TASK_EXITED,
    TASK_RECORDS
} TaskRecord;

/* Free it with g_free(). */
SideBand *side_band_new(void);

void side_band_add_task(SideBand *side_band, TaskRecord record, guint32 tid);
void side_band_add_mapping(SideBand *side_band, guint64 address, guint64 size);
void side_band_add_sample(SideBand *side_band, guint64 ip);

/* Whether any record names a TID from @first to @last. */
bool side_band_has_task(const SideBand *side_band, guint64 first, guint64 last);

/* Whether each user-mode sample has a mapping, and each task a start. */
bool side_band_is_consistent(const SideBand *side_band);
gint64 side_band_count_missing_exits(const SideBand *side_band);

#endif
