/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Ends the processes that are left when the run is over. */

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guest.h"
#include "relay.h"

enum {
    POLL_INTERVAL_MS = 100,
    /* For a process such as tee, which exits once its input has ended. */
    EXIT_TIMEOUT_MS = 1000,
    /* After SIGTERM, and again after any read or write. */
    IDLE_TIMEOUT_MS = 10000,
};

typedef struct Processes {
    char names[256];
    unsigned long long io_bytes;
} Processes;

/* Under --repeatable, the tracer later mounts its own over it. */
static DIR *proc;
static int proc_fd;

void shutdown_prepare(void)
{
    proc_fd = open("/proc", O_RDONLY);
    proc = proc_fd < 0 ? NULL : fdopendir(proc_fd);
    require(proc, "open /proc");
}

/* Reads nothing from a process that has just exited. */
static void read_proc_file(const char *pid, const char *name, char *text,
                           size_t size)
{
    char path[NAME_MAX + 32];
    int fd;

    snprintf(path, sizeof(path), "%s/%s", pid, name);
    memset(text, 0, size);
    fd = openat(proc_fd, path, O_RDONLY);
    if (fd >= 0) {
        read_all(fd, text, size - 1);
        close(fd);
    }
}

static Processes list_processes(void)
{
    Processes list = {};
    struct dirent *entry;

    rewinddir(proc);
    while ((entry = readdir(proc))) {
        unsigned long long read_bytes = 0, written_bytes = 0;
        size_t length = strlen(list.names);
        pid_t pid = atoi(entry->d_name);
        char text[128];

        /* Kernel threads and the tracer are in session 0, with init. */
        if (pid <= 0 || getsid(pid) <= 0) {
            continue;
        }
        read_proc_file(entry->d_name, "io", text, sizeof(text));
        sscanf(text, "rchar: %llu wchar: %llu", &read_bytes, &written_bytes);
        list.io_bytes += read_bytes + written_bytes;
        read_proc_file(entry->d_name, "comm", text, sizeof(text));
        snprintf(list.names + length, sizeof(list.names) - length, "%s%.*s",
                 length ? ", " : "", (int)strcspn(text, "\n"), text);
    }
    return list;
}

/* Every orphan becomes a child of init, or of the tracer, which is one. */
static bool reap_all_children(void)
{
    pid_t pid;

    do {
        pid = waitpid(-1, NULL, WNOHANG);
    } while (pid > 0);
    return pid < 0;
}

/* Returns whether all have exited. */
static bool wait_for_exits(int timeout_ms, bool io_restarts_timeout)
{
    const struct timespec interval = { .tv_nsec = POLL_INTERVAL_MS * 1000000 };
    unsigned long long io_bytes = 0;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (int idle_ms = 0, total_ms = 0; !reap_all_children();
         idle_ms += POLL_INTERVAL_MS, total_ms += POLL_INTERVAL_MS) {
        if (idle_ms >= timeout_ms || total_ms >= TERMINATION_SECONDS * 1000) {
            return false;
        }
        send_to_host(GUEST_FINISHING, 0);
        if (sigtimedwait(&signals, NULL, &interval) < 0 &&
            io_restarts_timeout) {
            unsigned long long previous = io_bytes;

            io_bytes = list_processes().io_bytes;
            idle_ms = io_bytes == previous ? idle_ms : 0;
        }
    }
    return true;
}

void shutdown_end_processes(FinishMode mode)
{
    if (mode == FINISH_AFTER_EXIT && !wait_for_exits(EXIT_TIMEOUT_MS, false)) {
        print_diagnostic(pipes_get_stderr(),
                         "terminating what the command left running: %s",
                         list_processes().names);
    }
    if (mode != FINISH_BY_KILL) {
        kill(-1, SIGTERM);
        kill(-1, SIGCONT);
        wait_for_exits(IDLE_TIMEOUT_MS, true);
    }
    kill(-1, SIGKILL);
    /* A dying process may still dirty a mapped file. */
    while (wait(NULL) > 0) {
        continue;
    }
}
