/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The threads under the tracer, and their memory and registers. */

#include <search.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/reg.h>
#include <sys/uio.h>

#include "guest.h"
#include "tracer.h"

static void *tasks;

static int compare_ids(const void *a, const void *b)
{
    return ((const Task *)a)->id - ((const Task *)b)->id;
}

Task *task_find(pid_t id)
{
    Task **known = tfind(&(Task) { .id = id }, &tasks, compare_ids);
    Task *task;

    if (known) {
        return *known;
    }
    task = malloc(sizeof(*task));
    require(task, "hold a task");
    *task = (Task) { .id = id };
    require(tsearch(task, &tasks, compare_ids), "list a task");
    return task;
}

void task_forget(Task *task)
{
    tdelete(task, &tasks, compare_ids);
    free(task);
}

bool task_read(const Task *task, uint64_t address, void *data, size_t size)
{
    struct iovec ours = { data, size }, theirs = { (void *)address, size };

    return process_vm_readv(task->id, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

bool task_write(const Task *task, uint64_t address, const void *data,
                size_t size)
{
    struct iovec ours = { (void *)data, size };
    struct iovec theirs = { (void *)address, size };

    return process_vm_writev(task->id, &ours, 1, &theirs, 1, 0) ==
           (ssize_t)size;
}

uint64_t task_stack(const Task *task)
{
    return ptrace(PTRACE_PEEKUSER, task->id, RSP * sizeof(long), 0);
}

void task_set_argument(const Task *task, int index, uint64_t value)
{
    static const int registers[SYSCALL_ARGS] = { RDI, RSI, RDX, R10, R8, R9 };

    ptrace(PTRACE_POKEUSER, task->id, registers[index] * sizeof(long), value);
}

void task_set_result(const Task *task, long value)
{
    ptrace(PTRACE_POKEUSER, task->id, RAX * sizeof(long), value);
}
