/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The evidence in a ledger. */

#ifndef VPMU_AUDIT_HARDWARE_H
#define VPMU_AUDIT_HARDWARE_H

#include "audit.h"
#include "hw/vpmu/profile.h"
#include "recording.h"

/* The ledger's counts, by the names that it gives them. */
typedef struct Tallies {
    gint64 overflows, raised, delivered;
    gint64 triggered, injected, merged, collisions;
    gint64 lost_buffer_full, lost_unmapped, lost_injected, lost_suppressed;
} Tallies;

typedef struct BtsTallies {
    gint64 written, lost_buffer_full, lost_unmapped;
    /* Written with a kernel address.  An older ledger gives only bounds. */
    gint64 min_kernel, max_kernel;
} BtsTallies;

typedef struct Hardware {
    const VPMUProfile *profile;
    Tallies total;
    /*
     * By source, such as "instructions:u". Linux rewrites event codes, so the
     * rows of all codes that count the same are added up.
     */
    GHashTable *sources;
    BtsTallies bts;
    gint64 dropped_interrupts;
    RunStamp run;
} Hardware;

/* The caller clears @hardware, whatever the result. */
bool hardware_read(Hardware *hardware, JsonNode *ledger, GError **error);
void hardware_clear(Hardware *hardware);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hardware, hardware_clear)

#endif
