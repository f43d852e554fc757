/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The QEMU process and its monitor. */

#ifndef VPMU_RUN_QEMU_H
#define VPMU_RUN_QEMU_H

#include <json-glib/json-glib.h>

#include "machine.h"
#include "reader.h"

typedef struct QEMUChild {
    GSubprocess *process;
    int qmp;
    Reader monitor, output;
    unsigned unanswered;    /* commands sent */
    JsonNode *answer;       /* to the last one, or NULL if that failed */
    GString *held_output;   /* at first, until the machine is known to work */
    bool built;
    enum { MIGRATION_PENDING, MIGRATION_DONE, MIGRATION_FAILED } migration;
    bool guest_stopped;
    bool internal_error;    /* KVM cannot run the guest any further */
    bool exited;
} QEMUChild;

/* Starts it, and opens the monitor with a first command. */
void qemu_start(QEMUChild *qemu, Machine *machine);

/* It has no argument if @key is NULL. */
void qemu_send(QEMUChild *qemu, const char *command, const char *key,
               const char *value);

/* What it says of a migration that fails is dropped: the run goes on. */
void qemu_hold_output(QEMUChild *qemu);
void qemu_release_output(QEMUChild *qemu);

/* Why it ended by itself. */
char *qemu_explain_exit(const QEMUChild *qemu);

#endif
