/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tracer of --repeatable. Each call still goes to the kernel, which judges
 * its arguments; the tracer then overwrites what would vary between boots.
 */

#ifndef VPMU_RUN_TRACER_H
#define VPMU_RUN_TRACER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { SYSCALL_ARGS = 6 };

/* In nanoseconds. */
typedef struct Span {
    int64_t length;         /* 0 for none */
    int64_t start;          /* on the command's clock */
    int64_t kernel_start;   /* on the kernel's monotonic clock */
} Span;

typedef struct Task Task;

typedef struct Hook {
    int number;
    /* Returns whether to call leave(). Without it, that is always called. */
    bool (*enter)(Task *task);
    void (*leave)(Task *task, long result);
    const void *data;
} Hook;

struct Task {
    pid_t id;
    const Hook *hook;
    uint64_t args[SYSCALL_ARGS];
    uint64_t random_words;  /* how many it has drawn */
    Span wait, timer;
    long timeout_result;    /* what that wait returns if its time runs out */
};

/* task.c */
Task *task_find(pid_t id);
void task_forget(Task *task);
bool task_read(const Task *task, uint64_t address, void *data, size_t size);
bool task_write(const Task *task, uint64_t address, const void *data,
                size_t size);
uint64_t task_stack(const Task *task);
void task_set_argument(const Task *task, int index, uint64_t value);
void task_set_result(const Task *task, long value);

/* The lists of hooks end in one without leave(). */

/* clock.c */
extern const Hook clock_hooks[];
int64_t clock_remaining(int64_t deadline, int64_t *kernel_now);
Span clock_span(int64_t length);
void clock_pass(Span *span, bool whole);

/* waits.c */
extern const Hook wait_hooks[];

/* file-times.c */
extern const Hook file_time_hooks[];

/* random.c */
extern const Hook random_hooks[];
void random_replace_auxv(Task *task);

/* tracer.c */
bool tracer_install_filter(void);
bool tracer_attach(pid_t pid);
void tracer_run(void) __attribute__((noreturn));

#define NANOSECONDS 1000000000LL

#endif
