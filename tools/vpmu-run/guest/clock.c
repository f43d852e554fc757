/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The command's clock. Even under -icount the kernel's depends on how long the
 * host takes to serve a file, and programs turn time into names and seeds. This
 * one moves only when it is read and when a wait runs out.
 */

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

#include "tracer.h"

/* May 2033: later than any file, or make would complain of clock skew. */
#define EPOCH (2000000000 * NANOSECONDS)
/* About what a reading takes, so that a busy wait lasts as long as it means. */
#define TICK 200000

static int64_t now = NANOSECONDS, busy;

static int64_t clock_kernel(clockid_t id)
{
    struct timespec time;

    clock_gettime(id, &time);
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

/* A timer's clock is not among its arguments, so the size has to tell. */
int64_t clock_remaining(int64_t deadline, int64_t *kernel_now)
{
    bool is_date = deadline > EPOCH / 2;

    *kernel_now = clock_kernel(is_date ? CLOCK_REALTIME : CLOCK_MONOTONIC);
    return deadline - now - (is_date ? EPOCH : 0);
}

Span clock_span(int64_t length)
{
    return (Span) { length, now, clock_kernel(CLOCK_MONOTONIC) };
}

static int64_t time_in(const Span *span)
{
    return clock_kernel(CLOCK_MONOTONIC) - span->kernel_start;
}

/* Moves the clock over the @whole of @span, or as much as has really passed. */
void clock_pass(Span *span, bool whole)
{
    int64_t passed = whole ? span->length : time_in(span);

    if (passed >= span->length) {
        passed = span->length;
        span->length = 0;
    }
    if (now < span->start + passed) {
        now = span->start + passed;
    }
}

static struct timespec read_clock(Task *task, clockid_t id)
{
    int64_t time;

    if (task->timer.length && time_in(&task->timer) >= task->timer.length) {
        clock_pass(&task->timer, true);
    }
    now += TICK;
    busy += TICK;
    switch (id) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_TAI:
        time = EPOCH + now;
        break;
    case CLOCK_MONOTONIC:
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_BOOTTIME:
    case CLOCK_BOOTTIME_ALARM:
        time = now;
        break;
    default: /* the CPU time of some process or thread */
        time = busy;
    }
    return (struct timespec) { time / NANOSECONDS, time % NANOSECONDS };
}

static void leave_clock_gettime(Task *task, long result)
{
    struct timespec time = read_clock(task, task->args[0]);

    if (!result) {
        task_write(task, task->args[1], &time, sizeof(time));
    }
}

static void leave_gettimeofday(Task *task, long result)
{
    struct timespec time = read_clock(task, CLOCK_REALTIME);
    struct timeval coarse;

    TIMESPEC_TO_TIMEVAL(&coarse, &time);
    task_write(task, task->args[0], &coarse, sizeof(coarse));
}

static void leave_time(Task *task, long result)
{
    time_t seconds = read_clock(task, CLOCK_REALTIME).tv_sec;

    if (result >= 0) {
        task_write(task, task->args[0], &seconds, sizeof(seconds));
        task_set_result(task, seconds);
    }
}

/* The counts of faults and switches, and the peak size, vary too. */
static void leave_getrusage(Task *task, long result)
{
    struct timespec time = read_clock(task, CLOCK_PROCESS_CPUTIME_ID);
    struct rusage usage = {};

    TIMESPEC_TO_TIMEVAL(&usage.ru_utime, &time);
    if (!result) {
        task_write(task, task->args[1], &usage, sizeof(usage));
    }
}

const Hook clock_hooks[] = {
    { SYS_clock_gettime, .leave = leave_clock_gettime },
    { SYS_gettimeofday, .leave = leave_gettimeofday },
    { SYS_time, .leave = leave_time },
    { SYS_getrusage, .leave = leave_getrusage },
    { 0 },
};
