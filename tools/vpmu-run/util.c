/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "util.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "../one-line.h"
#include "protocol.h"
#include "qemu-args.h"

static G_GNUC_PRINTF(1, 0) void say_list(const char *format, va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);

    fprintf(stderr, "vpmu-run: %s\n", as_one_line(text));
}

void say(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    say_list(format, args);
    va_end(args);
}

void fail(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    say_list(format, args);
    va_end(args);
    exit(STATUS_NOT_STARTED);
}

char *installed_path(const char *relative)
{
    g_autofree char *from_self = g_build_filename("..", relative, NULL);
    char *path = path_from_self(from_self, NULL);

    if (!path) {
        fail("cannot find myself without /proc");
    }
    return path;
}

int memory_file(void)
{
    int fd = memfd_create("vpmu-run", MFD_CLOEXEC);

    if (fd < 0) {
        fail("cannot make a file in memory: %m");
    }
    return fd;
}

char *descriptor_path(int fd)
{
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

void socket_pair(int *ours, int *theirs)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        fail("cannot make a socket: %m");
    }
    *ours = ends[0];
    *theirs = ends[1];
}

void make_pipe(int ends[2])
{
    if (pipe2(ends, O_CLOEXEC)) {
        fail("cannot make a pipe: %m");
    }
}

void unblock_signals(void)
{
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

bool is_open_on(int fd, const char *path)
{
    struct stat a, b;

    return !fstat(fd, &a) && !stat(path, &b) &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

GBytes *map_file(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &error);

    if (!file) {
        fail("%s", error->message);
    }
    return g_mapped_file_get_bytes(file);
}

char *program_output(const char *const *argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *complaint = NULL;
    char *output;
    int status;

    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_SEARCH_PATH, NULL,
                      NULL, &output, &complaint, &status, &error)) {
        fail("%s", error->message);
    }
    if (status) {
        fail("%s failed: %s %s", argv[0], complaint, output);
    }
    return output;
}
