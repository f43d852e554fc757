/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Control of the guest's kernel.
 */

#ifndef GUEST_SYSTEM_H
#define GUEST_SYSTEM_H

#include <stdbool.h>

#include "workloads.h"

enum { PAGE_BYTES = 4096 };

/* Returns the result of a system call, or ends the program if it failed. */
long must(long result, const char *what);
void *must_map(uint64_t size, int protection, int flags, int fd, uint64_t at);

char *read_file(const char *path);
void write_file(const char *path, const char *text);

/* How often the text occurs in the kernel's log. */
#define UNKNOWN_NMI "NMI received for unknown reason"
unsigned times_logged(const char *text);

/* While it is on, Linux throttles an event at its first interrupt. */
void force_throttling(bool on);
void move_to_cpu(int cpu);

/*
 * Keeps every interrupt but the NMI from this CPU. A tick would use up skid,
 * and a context switch would drain the PEBS buffer, each at a moment that
 * depends on the host's load.
 */
void hold_interrupts(void);
void release_interrupts(void);
void measure_undisturbed(Workload workload, uint64_t turns, void *memory);

#endif
