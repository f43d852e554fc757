/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Watches the guest kernel's log for trouble, and keeps it if asked to. */

#ifndef VPMU_RUN_CONSOLE_H
#define VPMU_RUN_CONSOLE_H

#include "output.h"
#include "reader.h"

typedef struct Console {
    Reader reader;
    Output output;
    GRegex *trouble;
    GPtrArray *warnings;    /* the first few */
    guint64 warning_count;
    char *crash;            /* the first line that tells of a panic or oops */
    /* The first process that ran out of memory, or had an invalid opcode. */
    char *oom_victim, *sigill_victim;
    bool halted;            /* after a panic with no restart */
} Console;

/* @path may be NULL. */
void console_start(Console *console, int socket, const char *path);
void console_report_warnings(const Console *console);

#endif
