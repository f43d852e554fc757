/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --repeatable: the surroundings in which the command starts. */

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest.h"
#include "relay.h"
#include "tracer.h"

static int tracer_socket;

static void set_priority(int priority)
{
    require(!sched_setscheduler(0, SCHED_RR,
                                &(struct sched_param) { priority }),
            "set a real-time priority");
}

/* Before the command starts, when a failure can still be told as such. */
static void check_kernel(void)
{
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL);
    require(errno == EFAULT, "filter calls, which takes CONFIG_SECCOMP_FILTER");
    require(task_read(&(Task) { .id = getpid() }, 0, NULL, 0),
            "read a process, which takes CONFIG_CROSS_MEMORY_ATTACH");
}

static void become_tracer(int socket)
{
    pid_t command;

    /* No stream could end while this process held its pipe. */
    dup2(socket, STDIN_FILENO);
    closefrom(STREAM_COUNT);
    set_priority(TRACER_PRIORITY);
    require(!mount("proc", "/proc", "proc", 0, NULL), "mount /proc");
    require(read_all(STDIN_FILENO, &command, sizeof(command)) &&
            tracer_attach(command), "trace the command");
    close(STDIN_FILENO);
    tracer_run();
}

void repeatable_prepare(void)
{
    int ends[2];
    pid_t pid;

    check_kernel();
    set_priority(INIT_PRIORITY);
    /* Kernel threads come and go, and use up numbers. The tracer gets 1. */
    require(!unshare(CLONE_NEWPID),
            "number processes afresh, which takes CONFIG_PID_NS");
    require(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends),
            "make a socket, which takes CONFIG_UNIX");
    pid = fork();
    require(pid >= 0, "fork");
    if (!pid) {
        become_tracer(ends[0]);
    }
    close(ends[0]);
    tracer_socket = ends[1];
}

void repeatable_enter(void)
{
    pid_t pid = getpid();

    write_all(tracer_socket, &pid, sizeof(pid));
    read_all(tracer_socket, &pid, 1); /* until the tracer hangs up */
    /* Now a thread runs until it blocks, and not until some tick. */
    set_priority(COMMAND_PRIORITY);
    require(tracer_install_filter(), "filter calls");
}

/* The reads of a pipe would return however much had arrived. */
static void copy_input_to_memory(void)
{
    int file = memfd_create("stdin", 0);
    ssize_t count;

    do {
        count = splice(STDIN_FILENO, NULL, file, NULL, INT_MAX, 0);
    } while (count > 0);
    require(!count, "hold the input in memory");
    lseek(file, 0, SEEK_SET);
    dup2(file, STDIN_FILENO);
    close(file);
}

void repeatable_gather_input(const StreamFile *file)
{
    struct stat input;

    if (!file->descriptor) {
        copy_input_to_memory();
    } else if (!fstat(STDIN_FILENO, &input)) {
        /* Fill the page cache, so that no read waits for the host. */
        munmap(mmap(NULL, input.st_size, PROT_READ, MAP_SHARED | MAP_POPULATE,
                    STDIN_FILENO, 0), input.st_size);
    }
}
