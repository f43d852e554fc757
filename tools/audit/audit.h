/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where each sample went between the hardware and a perf.data file.
 * See docs/audit.md.
 */

#ifndef VPMU_AUDIT_H
#define VPMU_AUDIT_H

#include <json-glib/json-glib.h>
#include <stdbool.h>

typedef struct Audit Audit;

JsonNode *audit_load_ledger(const char *path, GError **error);

/*
 * Each run starts its PIDs at a random value in this range, so that those in a
 * recording identify the run.  A PID namespace has lower ones.
 */
enum { AUDIT_MIN_FIRST_PID = 1 << 20, AUDIT_MAX_FIRST_PID = 3 << 20 };

typedef struct RunStamp {
    gint64 start_time, end_time;    /* as g_get_real_time(); 0 if unknown */
    gint64 first_pid, last_pid;     /* 0 if unknown */
} RunStamp;

/* Add the "run" member. */
void audit_stamp_ledger(JsonNode *ledger, const RunStamp *run);

/*
 * @ledger may be NULL.  Fails if @perf_data is not from the ledger's run, or is
 * older than @start_time, which may be 0.
 */
Audit *audit_new(const char *perf_data, JsonNode *ledger, gint64 start_time,
                 GError **error);
void audit_free(Audit *audit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Audit, audit_free)

/* The amount, as text; NULL if both loss and surplus are ruled out. */
char *audit_describe_unexplained(const Audit *audit);

char *audit_to_tables(const Audit *audit);
JsonNode *audit_to_json(const Audit *audit);

#endif
