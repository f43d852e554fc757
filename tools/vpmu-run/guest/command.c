/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts the user's command. */

#include <errno.h>
#include <grp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest.h"

static bool become_user(const Guest *guest)
{
    static gid_t groups[NGROUPS_MAX];
    size_t count;

    for (count = 0; guest->groups[count]; count++) {
        groups[count] = atoll(guest->groups[count]);
    }
    return !setgroups(count, groups) && !setgid(guest->job.gid) &&
           !setuid(guest->job.uid);
}

static void set_resource_limits(const Job *job)
{
    /* The default of fs.nr_open, which the host may have raised. */
    enum { MAX_OPEN_FILES = 1 << 20 };

    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit = job->limits[resource];

        if (resource == RLIMIT_NOFILE) {
            limit.rlim_cur = MIN(limit.rlim_cur, MAX_OPEN_FILES);
            limit.rlim_max = MIN(limit.rlim_max, MAX_OPEN_FILES);
        }
        require(!setrlimit(resource, &limit), "set resource limit %d",
                resource);
    }
}

pid_t command_start(const Guest *guest)
{
    sigset_t none;
    pid_t pid;
    int status;

    require(!chdir(guest->job.directory), "enter %s", guest->job.directory);
    pid = fork();
    require(pid >= 0, "fork");
    if (pid) {
        return pid;
    }

    setsid();
    if (guest->job.repeatable) {
        repeatable_enter();
    }
    pipes_attach_command(&guest->job);
    if (guest->job.repeatable && guest->job.streams.stdin_is_file) {
        repeatable_gather_input(&guest->job.streams.files[STDIN_FILENO]);
    }
    set_resource_limits(&guest->job);
    require(become_user(guest), "become user %u", guest->job.uid);
    umask(guest->job.umask);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    environ = guest->environment;
    execvp(guest->argv[0], guest->argv);
    status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    print_diagnostic(STDERR_FILENO, "cannot run '%s': %m", guest->argv[0]);
    _exit(status);
}
