/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A machine as it was when it had booted, kept to spare later runs the boot. */

#ifndef VPMU_RUN_SNAPSHOT_H
#define VPMU_RUN_SNAPSHOT_H

#include "kernel.h"
#include "machine.h"

typedef struct Snapshot {
    enum { SNAPSHOT_UNUSED, SNAPSHOT_WANTED, SNAPSHOT_FOUND } state;
    char *path;
    int file;
    char *uri;  /* of the same file, for QEMU */
    bool refused;
} Snapshot;

/* Look for that of @machine, and prepare the machine to load or to save it. */
void snapshot_open(Snapshot *snapshot, Machine *machine, const Kernel *kernel,
                   int initramfs);

#endif
