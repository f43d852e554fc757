/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The virtual machine, as QEMU's arguments and our ends of its wires. */

#ifndef VPMU_RUN_MACHINE_H
#define VPMU_RUN_MACHINE_H

#include "options.h"
#include "protocol.h"

typedef struct Machine {
    GPtrArray *argv;
    GArray *inherited; /* the descriptors that argv names */
    int qmp, console, ports[PORT_COUNT];
    unsigned cmdline_index; /* in argv */
    int timeline; /* only with --timeline */
} Machine;

/* Takes over the two files. */
void machine_describe(Machine *machine, const Options *options, int kernel,
                      int initramfs);

/*
 * For a machine that will boot. Linux calibrates the TSC by polling the PIT,
 * and is wrong by as much as the vCPU's thread is preempted meanwhile.
 */
void machine_pass_tsc_frequency(Machine *machine, const Options *options);

/* Takes over their descriptors. */
void machine_pass_stream_files(Machine *machine, const StreamLayout *layout);

void machine_add_list(Machine *machine, const char *const *arguments);

#endif
