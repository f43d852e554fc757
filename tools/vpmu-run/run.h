/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One run of a guest, from QEMU's start to its end. */

#ifndef VPMU_RUN_RUN_H
#define VPMU_RUN_RUN_H

#include "console.h"
#include "link.h"
#include "qemu.h"
#include "snapshot.h"
#include "timeline.h"

typedef struct Run {
    const Options *options;
    StreamLayout layout;
    GBytes *job;
    Machine machine;
    Snapshot snapshot;
    QEMUChild qemu;
    Console console;
    Link link;
    Timeline timeline;

    bool started;       /* the command */
    bool timed_out;
    bool boot_hung;
    bool interrupted;   /* by a signal that the command did not end on */
    bool qemu_failed;
    int signal;         /* the last one that asked us to stop */
    gint64 start_time;  /* of the command, from g_get_real_time() */
    JsonNode *ledger;
} Run;

/* The caller fills in the first five fields. QEMU is gone on return. */
void run_guest(Run *run);

#endif
