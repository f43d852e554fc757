/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Joins the events of a file to the rows of a ledger. */

#ifndef VPMU_AUDIT_SOURCE_H
#define VPMU_AUDIT_SOURCE_H

#include "hw/vpmu/profile.h"
#include "recording.h"

typedef enum Mechanism {
    MECHANISM_INTERRUPTS,
    MECHANISM_PEBS,
    MECHANISM_IBS,
    MECHANISM_BTS,
} Mechanism;

/* @profile may be NULL. */
Mechanism source_get_mechanism(const VPMUProfile *profile,
                               const RecordedEvent *event);

/* A source is a quantity and a ring filter, such as "instructions:u". */
char *source_format_name(const char *quantity, unsigned rings);

/* NULL for an event that no row of a ledger can account for. */
char *source_find_name(const VPMUProfile *profile, const RecordedEvent *event);

#endif
