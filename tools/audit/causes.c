/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The audit's words. */

#include "account.h"

const CauseInfo audit_causes[CAUSES] = {
    [CAUSE_KEPT] = { "kept", "kept" },
    [CAUSE_COLLIDED] = {
        "collided", "collided",
        "Before Skylake, Linux drops a record that two precise events share. "
        "Record them apart, or with longer periods that have no common factor.",
    },
    [CAUSE_BUFFER_FULL] = {
        "buffer-full", "PEBS buffer full",
        "The interrupt came too late to drain the buffer. Use {rate}, or "
        "less skid or delay.",
        .needs_ledger = true,
    },
    [CAUSE_UNMAPPED] = {
        "unmapped", "no PEBS buffer",
        "The driver left PEBS on with no usable buffer. The ledger's warnings "
        "say where.",
        .needs_ledger = true, .rare = true,
    },
    [CAUSE_SUPPRESSED] = {
        "suppressed", "suppressed",
        "No record is written in SMM or in a nested guest: sample user mode "
        "only (:u), or inside that guest. Under KVM, use {rate}.",
        .needs_ledger = true, .rare = true,
    },
    [CAUSE_INJECTED_LOSS] = {
        "injected-loss", "dropped by a fault",
        "Run without pebs-drop and pmi-drop.",
        .needs_ledger = true,
    },
    [CAUSE_NO_INTERRUPT] = {
        "no-interrupt", "interrupt not taken",
        "Linux cleared the overflow while its interrupt was on the way. Use "
        "less skid, or a precise event (:pp).",
        .needs_ledger = true, .rare = true,
    },
    [CAUSE_FROM_KERNEL] = {
        "from-kernel", "from the kernel",
        "BTS also stores each return to user mode. Linux drops those, as they "
        "hold a kernel address.",
        .needs_ledger = true, .rare = true,
    },
    [CAUSE_FILTERED] = {
        "filtered", "filtered out", "Record without --filter.", .rare = true,
    },
    [CAUSE_RING_FULL] = {
        "ring-full", "ring full",
        "perf did not keep up. Give it more ring pages (-m), or use {rate}."
        "{size}",
    },
};

const char *const audit_remarks[REMARKS] = {
    [REMARK_COMBINED] =
        "These events count the same thing in the same rings, so the ledger "
        "cannot tell them apart.",
    [REMARK_NOT_IN_LEDGER] =
        "No counter of the PMU has this event, so its triggers are unknown and "
        "it is no part of the total.",
    [REMARK_TRACE] =
        "This event writes a trace to the AUX area, which is not audited.",
    [REMARK_MIXED_WITH_SIDE_BAND] =
        "The ring's lost count mixes samples with mmap and comm records. For "
        "an exact count, record with -e dummy:u as the first event.",
    [REMARK_MIXED_WITH_REPORTS] =
        "The ring's lost count mixes samples with reports of collisions or "
        "throttling. For an exact count, remove those first.",
    [REMARK_ANONYMOUS_LOSSES] =
        "The ring's lost count covers all events, and mmap and comm records "
        "too. For an exact count, record with Linux and perf 6.1 or later, and "
        "-e dummy:u as the first event.",
    [REMARK_BTS] =
        "On Intel, Linux serves branches at period 1 with BTS, and counts one "
        "ring loss for a whole buffer.",
    [REMARK_UNDELIVERED] =
        "A later interrupt may have served an overflow whose own was dropped "
        "or not taken. For an exact count, use a precise event (:pp).",
    [REMARK_NO_PEBS] =
        "The counter overflowed and never triggered PEBS, so this CPU has no "
        "PEBS for the event. Record it without :p, or choose an event that has "
        "PEBS.",
    [REMARK_FALSE_COLLISIONS] =
        "Linux reported more collisions than cost this event a sample.",
    [REMARK_OVERWRITES] =
        "With --overwrite, old samples leave the ring uncounted.",
    [REMARK_RECORDS_VANISHED] =
        "The hardware wrote records that are neither in the file nor reported "
        "lost. The kernel dropped them in silence, as it does if the event "
        "stops before the interrupt comes; or they belong to another recording "
        "in the same run.",
    [REMARK_OVERFLOWS_VANISHED] =
        "Overflows led to neither a sample nor a report of loss. Linux ignores "
        "one whose event has stopped by the time of the interrupt; or they "
        "belong to another recording in the same run.",
    [REMARK_MISSING_PARTS] =
        "The recording was made with --switch-output. If a part was deleted or "
        "renamed, its samples are unexplained.",
    [REMARK_NEWER_FILE] =
        "The file was written after the ledger's run ended. Unless it is a "
        "copy, it is from another run.",
    [REMARK_SURPLUS] =
        "The file accounts for more samples than the hardware triggered. The "
        "kernel made some up, a full ring dropped the only reports of "
        "throttling, or the ledger is of another run.",
};
