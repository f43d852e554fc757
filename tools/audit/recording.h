/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The evidence in a perf.data file. */

#ifndef VPMU_AUDIT_RECORDING_H
#define VPMU_AUDIT_RECORDING_H

#include <linux/perf_event.h>

#include "audit.h"

/* More than any run can count, and far from overflowing a sum. */
#define MAX_COUNT (1ll << 48)

typedef struct RecordedEvent {
    char *name;
    char *pmu_name;         /* of attr.type; NULL if the file lacks it */
    struct perf_event_attr attr;    /* valid through the flags */

    gint64 samples;
    gint64 collided;        /* LOST_SAMPLES from the kernel */
    gint64 failed_writes;   /* LOST_SAMPLES from perf: records of any kind */
    gint64 filtered;        /* LOST_SAMPLES from a BPF filter */
    gint64 throttles;
} RecordedEvent;

typedef struct Recording {
    GPtrArray *events;
    gint64 throttles;
    gint64 orphan_samples;  /* with an ID that no event has */
    /* Records that found a ring full, if the file does not say whose. */
    gint64 anonymous_losses;
    /* What side-band.h finds missing; -1 if the file does not show it. */
    gint64 lost_side_band_records;

    gint64 write_time;      /* of the newest part, as g_get_real_time() */
    bool switches_output;   /* perf record had --switch-output */
    bool is_one_part;       /* and the path named a single part */
} Recording;

/*
 * Read @path or, if it does not exist, its parts from --switch-output.  Only
 * files that @run may have written qualify.  The caller clears @recording,
 * whatever the result.
 */
bool recording_read(Recording *recording, const char *path, const RunStamp *run,
                    GError **error);
void recording_clear(Recording *recording);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Recording, recording_clear)

/* recorded-event.c */
bool event_takes_samples(const RecordedEvent *event);
/* Whether it also writes mmap, comm or other side-band records. */
bool event_writes_side_band(const RecordedEvent *event);
/* Whether its output goes to the AUX area. */
bool event_writes_trace(const RecordedEvent *event);
unsigned event_get_rings(const RecordedEvent *event);
/* perf's name for a generic hardware or cache event; otherwise NULL. */
char *event_get_generic_name(const RecordedEvent *event);
void event_free(void *event);

#endif
