/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Messages for the user, and small services that every part needs. */

#ifndef VPMU_RUN_UTIL_H
#define VPMU_RUN_UTIL_H

#include <gio/gio.h>
#include <stdbool.h>

/* One line on stderr, whatever bytes the text holds. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The same, and exit as a run whose command never started. */
G_NORETURN void fail(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A path below the folder that holds our bin/. */
char *installed_path(const char *relative);

/* A file that has no name, and so cannot be left behind. */
int memory_file(void);

/* A name for @fd, which also holds in a child that inherits it. */
char *descriptor_path(int fd);

void socket_pair(int *ours, int *theirs);
void make_pipe(int ends[2]);
void unblock_signals(void);

bool is_open_on(int fd, const char *path);

GBytes *map_file(const char *path);

/* Run a program to its end and return its output, or fail. */
char *program_output(const char *const *argv);

#endif
