/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest's init. It is static and uses libc alone, to start quickly. */

#ifndef VPMU_RUN_GUEST_H
#define VPMU_RUN_GUEST_H

#include <sys/types.h>

#include "protocol.h"

/* Init passes on output and signals, even if a --repeatable command spins. */
enum { COMMAND_PRIORITY = 1, TRACER_PRIORITY, INIT_PRIORITY };

typedef struct Guest {
    Job job;
    char **argv, **environment, **groups, **mounts;
    int ports[PORT_COUNT];
} Guest;

/* Print the failed step and errno on the console, and stop the guest. */
void stop_on_error(const char *step, ...)
    __attribute__((noreturn, format(printf, 1, 2)));

#define require(ok, ...) ((ok) ? (void)0 : stop_on_error(__VA_ARGS__))

/* One line for the user, as vpmu-run itself prints them. */
void print_diagnostic(int fd, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void send_to_host(MessageType type, int64_t value);

/* job.c */
char **job_read_list(int fd);
void job_receive(Guest *guest);

/* mounts.c */
/* Create @path and its parents, as far as that is possible. */
void make_directories(const char *path);
void mounts_add_devices(void);
/* Returns a descriptor of @file, at its offset. */
int mounts_open_stream(const StreamFile *file);
void mounts_enter_host_root(const Guest *guest);

/* network.c */
void network_start(const Job *job);

/* pids.c: without CONFIG_CHECKPOINT_RESTORE, the last PID reads as 0. */
void pids_set_next(pid_t pid);
pid_t pids_get_last(void);

/* pipes.c */
void pipes_open_files(const Job *job);
void pipes_open(const Guest *guest);
void pipes_attach_command(const Job *job);
int pipes_get_stderr(void);
void pipes_resize(const struct winsize *window);
void pipes_break(int stream);
void pipes_send_offsets(void);
void pipes_close(void);

/* repeatable.c: the first is for init, the others for the command's process. */
void repeatable_prepare(void);
void repeatable_enter(void);
void repeatable_gather_input(const StreamFile *file);

/* shutdown.c */
void shutdown_prepare(void);
void shutdown_end_processes(FinishMode mode);

/* command.c */
pid_t command_start(const Guest *guest);

#endif
