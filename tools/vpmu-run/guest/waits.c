/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Calls that take a time limit. A deadline is on the command's clock, and the
 * kernel needs it on its own. When the time is up, the command's clock says so.
 */

#include <errno.h>
#include <linux/futex.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>

#include "tracer.h"

/* A longer time is as good as for ever, and sums of it would overflow. */
#define MAX_SECONDS (INT64_MAX / NANOSECONDS / 2)

enum { RED_ZONE = 128 };

typedef enum Form { MILLISECONDS, SECONDS, TIMEVAL, TIMESPEC } Form;

typedef enum Origin {
    RELATIVE,
    ABSOLUTE,
    BY_FLAG,    /* TIMER_ABSTIME in the second argument */
    BY_FUTEX_OP,
} Origin;

typedef struct Limit {
    int arg;
    Form form;
    Origin origin;
    long timeout_result;
    bool is_timer;  /* it returns at once, and its structure has two times */
} Limit;

/* A timeval has the same layout as a timespec. */
typedef struct Times {
    struct timespec part[2];
} Times;

static size_t size_of_times(const Limit *limit)
{
    return (1 + limit->is_timer) * sizeof(struct timespec);
}

/* Returns 0 if there is none, or none that the kernel will accept. */
static int64_t read_limit(const Task *task, const Limit *limit, Times *times)
{
    const struct timespec *time = &times->part[limit->is_timer];
    uint64_t arg = task->args[limit->arg];
    int scale = limit->form == TIMEVAL ? 1000 : 1;

    if (limit->form == MILLISECONDS || limit->form == SECONDS) {
        return MAX((int)arg, 0) *
               (limit->form == SECONDS ? NANOSECONDS : NANOSECONDS / 1000);
    }
    if (!arg || !task_read(task, arg, times, size_of_times(limit)) ||
        (uint64_t)time->tv_sec > MAX_SECONDS ||
        (uint64_t)time->tv_nsec >= (uint64_t)NANOSECONDS / scale) {
        return 0;
    }
    return time->tv_sec * NANOSECONDS + time->tv_nsec * scale;
}

static bool is_absolute(const Task *task, Origin origin)
{
    return origin == ABSOLUTE ||
           (origin == BY_FLAG && task->args[1] & TIMER_ABSTIME) ||
           (origin == BY_FUTEX_OP &&
            (task->args[1] & FUTEX_CMD_MASK) != FUTEX_WAIT);
}

/*
 * Gives the kernel a copy below the stack, as the original may be read-only or
 * shared. Returns how far off the deadline is.
 */
static int64_t move_deadline(Task *task, const Limit *limit, Times *times,
                             int64_t deadline)
{
    uint64_t copy = task_stack(task) - RED_ZONE - sizeof(*times);
    int64_t kernel_now;
    int64_t length = clock_remaining(deadline, &kernel_now);

    deadline = kernel_now + MAX(length, 0);
    times->part[limit->is_timer] = (struct timespec) {
        deadline / NANOSECONDS, deadline % NANOSECONDS,
    };
    if (task_write(task, copy, times, size_of_times(limit))) {
        task_set_argument(task, limit->arg, copy);
    }
    return MAX(length, 0);
}

static bool enter_wait(Task *task)
{
    const Limit *limit = task->hook->data;
    Times times;
    int64_t length = read_limit(task, limit, &times);
    bool moves = length && is_absolute(task, limit->origin);

    if (moves) {
        length = move_deadline(task, limit, &times, length);
    }
    *(limit->is_timer ? &task->timer : &task->wait) = clock_span(length);
    task->timeout_result = limit->timeout_result;
    return moves || (length && !limit->is_timer);
}

/* The other operations use that argument for something else. */
static bool enter_futex(Task *task)
{
    switch (task->args[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_WAIT_REQUEUE_PI:
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2:
        return enter_wait(task);
    default:
        return false;
    }
}

static void leave_wait(Task *task, long result)
{
    /* The kernel's own codes for a call that a signal interrupted. */
    enum { ERESTARTSYS = 512, ERESTART_RESTARTBLOCK = 516 };
    const Limit *limit = task->hook->data;

    if (limit) {
        task_set_argument(task, limit->arg, task->args[limit->arg]);
    }
    if (result == task->timeout_result) {
        clock_pass(&task->wait, true);
    } else if (result != -EINTR &&
               (-result < ERESTARTSYS || -result > ERESTART_RESTARTBLOCK)) {
        task->wait.length = 0;
    }
}

#define WAIT(name, ...) \
    { SYS_##name, enter_wait, leave_wait, &(const Limit) { __VA_ARGS__ } }
#define TIMER(name, arg, form, origin) \
    WAIT(name, arg, form, origin, .timeout_result = INT64_MIN, .is_timer = true)

const Hook wait_hooks[] = {
    WAIT(nanosleep, 0, TIMESPEC),
    WAIT(clock_nanosleep, 2, TIMESPEC, BY_FLAG),
    WAIT(poll, 2, MILLISECONDS),
    WAIT(ppoll, 2, TIMESPEC),
    WAIT(select, 4, TIMEVAL),
    WAIT(pselect6, 4, TIMESPEC),
    WAIT(epoll_wait, 3, MILLISECONDS),
    WAIT(epoll_pwait, 3, MILLISECONDS),
    WAIT(epoll_pwait2, 3, TIMESPEC),
    WAIT(rt_sigtimedwait, 2, TIMESPEC, RELATIVE, -EAGAIN),
    WAIT(semtimedop, 3, TIMESPEC, RELATIVE, -EAGAIN),
    WAIT(mq_timedsend, 4, TIMESPEC, ABSOLUTE, -ETIMEDOUT),
    WAIT(mq_timedreceive, 4, TIMESPEC, ABSOLUTE, -ETIMEDOUT),
    WAIT(futex_waitv, 3, TIMESPEC, ABSOLUTE, -ETIMEDOUT),
    { SYS_futex, enter_futex, leave_wait,
      &(const Limit) { 3, TIMESPEC, BY_FUTEX_OP, -ETIMEDOUT } },
    { SYS_restart_syscall, .leave = leave_wait },
    TIMER(alarm, 0, SECONDS, RELATIVE),
    TIMER(setitimer, 1, TIMEVAL, RELATIVE),
    TIMER(timer_settime, 2, TIMESPEC, BY_FLAG),
    TIMER(timerfd_settime, 2, TIMESPEC, BY_FLAG),
    { 0 },
};
