/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Stops the command at the system calls that have a hook, and runs the hook. */

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tracer.h"

enum { SYSCALL_STOP = SIGTRAP | 0x80 };

/* Returns NULL after the last. */
static const Hook *nth_hook(unsigned index)
{
    static const Hook *const lists[] = {
        clock_hooks, wait_hooks, random_hooks, file_time_hooks, NULL,
    };

    for (const Hook *const *list = lists; *list; list++) {
        for (const Hook *hook = *list; hook->leave; hook++) {
            if (!index--) {
                return hook;
            }
        }
    }
    return NULL;
}

#define LOAD(field) \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define IF_EQUAL(value) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1)
#define IF_UNEQUAL(value) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

/* The filter tells the tracer which hook it stopped for. */
bool tracer_install_filter(void)
{
    struct sock_filter code[BPF_MAXINSNS] = {
        LOAD(arch), IF_UNEQUAL(AUDIT_ARCH_X86_64), RETURN(SECCOMP_RET_ALLOW),
        LOAD(nr),
    };
    struct sock_fprog program = { 4, code };

    for (unsigned i = 0; nth_hook(i); i++) {
        code[program.len++] = (struct sock_filter)IF_EQUAL(nth_hook(i)->number);
        code[program.len++] = (struct sock_filter)RETURN(SECCOMP_RET_TRACE | i);
    }
    code[program.len++] = (struct sock_filter)RETURN(SECCOMP_RET_ALLOW);
    return !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

bool tracer_attach(pid_t pid)
{
    return !ptrace(PTRACE_SEIZE, pid, 0,
                   PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE |
                   PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK);
}

/* Returns whether to stop again when the call returns. */
static bool follow_call(Task *task)
{
    struct __ptrace_syscall_info call = { 0 };

    ptrace(PTRACE_GET_SYSCALL_INFO, task->id, sizeof(call), &call);
    if (call.op == PTRACE_SYSCALL_INFO_EXIT) {
        task->hook->leave(task, call.exit.rval);
    }
    if (call.op != PTRACE_SYSCALL_INFO_SECCOMP) {
        return false;
    }
    /* A filter of the command's own may have asked for the stop. */
    task->hook = nth_hook(call.seccomp.ret_data);
    if (!task->hook || task->hook->number != (int)call.seccomp.nr) {
        return false;
    }
    memcpy(task->args, call.seccomp.args, sizeof(task->args));
    return !task->hook->enter || task->hook->enter(task);
}

static void handle_stop(Task *task, int event, int signal)
{
    enum __ptrace_request resume = PTRACE_CONT;
    int deliver = 0;

    if (event == PTRACE_EVENT_SECCOMP || signal == SYSCALL_STOP) {
        resume = follow_call(task) ? PTRACE_SYSCALL : PTRACE_CONT;
    } else if (event == PTRACE_EVENT_EXEC) {
        random_replace_auxv(task);
    } else if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        resume = PTRACE_LISTEN; /* job control has stopped it */
    } else if (!event) {
        deliver = signal;
        /*
         * A wait that signals keep cutting short must still come to its end.
         * But the time that a child took is just what has to stay hidden.
         */
        if (signal != SIGCHLD) {
            clock_pass(&task->wait, false);
        }
    }
    ptrace(resume, task->id, 0, deliver);
}

void tracer_run(void)
{
    int status;
    pid_t id;

    while ((id = waitpid(-1, &status, __WALL)) > 0) {
        if (WIFSTOPPED(status)) {
            handle_stop(task_find(id), status >> 16, WSTOPSIG(status));
        } else {
            task_forget(task_find(id));
        }
    }
    _exit(0);
}
