/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The audit's result, as its two printers see it. */

#ifndef VPMU_AUDIT_ACCOUNT_H
#define VPMU_AUDIT_ACCOUNT_H

#include "audit.h"
#include "source.h"

/* What can become of a trigger, in the order of the table. */
typedef enum Cause {
    CAUSE_KEPT,
    CAUSE_COLLIDED,
    CAUSE_BUFFER_FULL,
    CAUSE_UNMAPPED,
    CAUSE_SUPPRESSED,
    CAUSE_INJECTED_LOSS,
    CAUSE_NO_INTERRUPT,
    CAUSE_FROM_KERNEL,
    CAUSE_FILTERED,
    CAUSE_RING_FULL,
    CAUSES
} Cause;

typedef struct CauseInfo {
    const char *key, *label;
    const char *remedy;     /* table.c expands {rate} and {size} */
    bool needs_ledger;
    bool rare;              /* the table has it only if it occurred */
} CauseInfo;

extern const CauseInfo audit_causes[CAUSES];

/* Circumstances that the reader has to know of. */
typedef enum Remark {
    REMARK_COMBINED,
    REMARK_NOT_IN_LEDGER,
    REMARK_TRACE,
    REMARK_MIXED_WITH_SIDE_BAND,
    REMARK_MIXED_WITH_REPORTS,
    REMARK_ANONYMOUS_LOSSES,
    REMARK_BTS,
    REMARK_UNDELIVERED,
    REMARK_NO_PEBS,
    REMARK_FALSE_COLLISIONS,
    REMARK_OVERWRITES,
    REMARK_RECORDS_VANISHED,
    REMARK_OVERFLOWS_VANISHED,
    REMARK_MISSING_PARTS,
    REMARK_SURPLUS,
    REMARK_NEWER_FILE,
    REMARKS
} Remark;

extern const char *const audit_remarks[REMARKS];

typedef struct Share {
    gint64 min, max;        /* the bounds from the evidence */
    gint64 count;           /* one of those two */
} Share;

typedef struct Account {
    char *name;
    Mechanism mechanism;
    bool uses_frequency;    /* perf record -F */
    bool dumps_stack;       /* perf record --call-graph dwarf */
    bool has_ledger;        /* else triggers and what is left are unknown */
    gint64 triggered;
    gint64 injected;        /* those of the triggers that a fault made up */
    Share shares[CAUSES];
    Share unexplained;
    unsigned remarks;       /* a bitmap */
} Account;

struct Audit {
    GPtrArray *accounts;
    Account total;          /* of those that match the ledger, if any do */
    bool has_ledger;
    gint64 throttles;
    gint64 orphan_samples;  /* with an ID that no event of the file has */
    gint64 other_triggers;  /* in the ledger, of events that the file lacks */
};

static inline bool account_knows(const Account *account, Cause cause)
{
    return account->has_ledger || !audit_causes[cause].needs_ledger;
}

#endif
