/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Process 1 of the guest: sets the system up, then does as the host says. */

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/reboot.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../one-line.h"
#include "guest.h"
#include "relay.h"

enum { PORT_WAIT_MS = 10000, MICROSECONDS = 1000000 };

static Guest guest;
static pid_t command;

void stop_on_error(const char *step, ...)
{
    const char *reason = strerror(errno);
    va_list args;

    va_start(args, step);
    fputs("\n" INIT_FAILURE "cannot ", stderr);
    vfprintf(stderr, step, args);
    fprintf(stderr, ": %s\n", reason);
    va_end(args);
    tcdrain(STDERR_FILENO);
    reboot(RB_AUTOBOOT);
    _exit(EXIT_FAILURE);
}

void print_diagnostic(int fd, const char *format, ...)
{
    char text[PATH_MAX];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    dprintf(fd, "vpmu-run: %s\n", as_one_line(text));
}

static void load_modules(void)
{
    int list = open(MODULE_LIST, O_RDONLY);
    char **names = job_read_list(list);

    close(list);
    for (char **name = names; *name; name++) {
        int fd = open(*name, O_RDONLY);

        require(!syscall(SYS_finit_module, fd, "", 0), "load %s", *name);
        close(fd);
    }
    free(names);
}

/* The driver learns of its ports in the background. */
static int open_port(int port)
{
    char path[32];
    int fd = -1;

    snprintf(path, sizeof(path), "/dev/vport0p%d", PORT_NUMBER(port));
    for (int ms = 0; ms < PORT_WAIT_MS; ms++) {
        fd = open(path, O_RDWR);
        if (fd >= 0) {
            break;
        }
        usleep(1000);
    }
    require(fd >= 0, "open %s, which takes CONFIG_VIRTIO_CONSOLE", path);
    return fd;
}

/*
 * A port reads as ended until the driver hears that its host side is open, and
 * it hears of the control port last.
 */
static void wait_for_host_side(void)
{
    struct pollfd control = { guest.ports[PORT_CONTROL], POLLOUT, 0 };

    while (poll(&control, 1, -1) < 0 || control.revents != POLLOUT) {
        usleep(1000);
    }
}

void send_to_host(MessageType type, int64_t value)
{
    Message message = { .type = type, .value = value };

    require(write_all(guest.ports[PORT_CONTROL], &message, sizeof(message)),
            "write to the host");
}

static void reap_children(int signals)
{
    struct signalfd_siginfo info;
    int status;
    pid_t pid;

    read_all(signals, &info, sizeof(info));
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0) {
        if (pid == command) {
            send_to_host(GUEST_EXITED, status);
        }
    }
}

static void finish(FinishMode mode)
{
    shutdown_end_processes(mode);
    sync();
    pipes_send_offsets();
    send_to_host(GUEST_FINISHED, pids_get_last());
    pipes_close();
}

static void obey_host(void)
{
    Message message;

    require(read_all(guest.ports[PORT_CONTROL], &message, sizeof(message)),
            "read from the host");
    switch (message.type) {
    case HOST_START:
        /* The RTC has whole seconds, and make compares times on shares. */
        settimeofday(&(struct timeval) { message.value / MICROSECONDS,
                                         message.value % MICROSECONDS }, NULL);
        command = command_start(&guest);
        break;
    case HOST_SIGNAL:
        /* The command may not have made its process group yet. */
        if (kill(-command, message.value)) {
            kill(command, message.value);
        }
        break;
    case HOST_RESIZE:
        pipes_resize(&message.window);
        break;
    case HOST_READER_GONE:
        pipes_break(message.value);
        break;
    case HOST_FINISH:
        finish(message.value);
        break;
    }
}

/* The host must see a warning, whatever console log level the command sets. */
static void print_all_kernel_messages(void)
{
    int fd = open("/sys/module/printk/parameters/ignore_loglevel", O_WRONLY);

    require(fd >= 0 && write_all(fd, "Y", 1),
            "set ignore_loglevel, which takes CONFIG_PRINTK");
    close(fd);
}

static int watch_children(void)
{
    sigset_t signals;
    int fd;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    fd = signalfd(-1, &signals, 0);
    require(fd >= 0, "watch signals, which takes CONFIG_SIGNALFD");
    return fd;
}

int main(void)
{
    int children;

    if (getpid() != 1) {
        fputs("This is the init of vpmu-run's guests.\n", stderr);
        return EXIT_FAILURE;
    }
    children = watch_children();
    load_modules();
    mounts_add_devices();
    for (int port = 0; port < PORT_COUNT; port++) {
        guest.ports[port] = open_port(port);
    }
    wait_for_host_side();
    send_to_host(GUEST_BOOTED, 0);

    job_receive(&guest);
    pipes_open_files(&guest.job);
    mounts_enter_host_root(&guest);
    require(!sethostname(guest.job.hostname, strlen(guest.job.hostname)),
            "set the host name");
    network_start(&guest.job);
    pipes_open(&guest);
    shutdown_prepare();
    print_all_kernel_messages();
    if (guest.job.repeatable) {
        repeatable_prepare();
    }
    pids_set_next(guest.job.first_pid);
    send_to_host(GUEST_READY, pids_get_last() + 1);

    for (;;) {
        struct pollfd ready[] = {
            { .fd = children, .events = POLLIN },
            { .fd = guest.ports[PORT_CONTROL], .events = POLLIN },
        };

        poll(ready, 2, -1);
        if (ready[0].revents) {
            reap_children(children);
        }
        if (ready[1].revents) {
            obey_host();
        }
    }
}
