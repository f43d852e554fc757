/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The command line, checked and with its defaults filled in. */

#ifndef VPMU_RUN_OPTIONS_H
#define VPMU_RUN_OPTIONS_H

#include <glib.h>
#include <stdint.h>
#include <sys/types.h>

#include "faults.h"

enum {
    FAIL_ON_KERNEL_WARNING = 1 << 0,
    FAIL_ON_DRIVER_WARNING = 1 << 1,
    FAIL_ON_UNFIRED = 1 << 2,
    FAIL_ON_UNEXPLAINED = 1 << 3,
    FAIL_ON_ABSENT_EVENT = 1 << 4,
};

/* Lists end in NULL, and are empty rather than missing. */
typedef struct Options {
    char **command;
    char *kernel, *append;
    char *qemu, *cpu, *smp;
    char **settings, **qemu_args;
    FaultPlan faults;
    uint64_t memory_mib;
    char *directory;
    char **mounts; /* as protocol.h describes them */
    uid_t uid;
    gid_t gid;
    char **groups;
    gboolean kvm, network, no_pmu, repeatable;
    gboolean has_own_qemu; /* and so the options of our patches */
    gboolean icount; /* among the arguments for QEMU */
    gboolean fresh_boot; /* asked for, or needed by another option */
    char *ledger, *console, *timeline;
    char *audit, *audit_json;
    unsigned fail_on;
    gboolean limit_boot;
    guint timeout_ms; /* 0 for none */
} Options;

/* Exits on --help, on --version and on a mistake. */
void options_parse(Options *options, char **argv);

#endif
