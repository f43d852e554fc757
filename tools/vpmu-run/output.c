/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "util.h"

enum {
    POLL_INTERVAL_MS = 50,
    /* After the timeout, a reader may still take this long for each write. */
    SLOW_READER_US = 2 * G_USEC_PER_SEC,
};

static int64_t deadline = INT64_MAX;

/* The main loop, which handles these, does not run during a write. */
static bool has_termination_signal(void)
{
    sigset_t pending;

    sigpending(&pending);
    return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM) ||
           sigismember(&pending, SIGHUP) || sigismember(&pending, SIGQUIT);
}

/* Sets errno if the wait that began at @start must end. */
static bool should_stop_waiting(int64_t start)
{
    int64_t now = g_get_monotonic_time();

    errno = now > deadline ? ETIMEDOUT : EINTR;
    return now > start + SLOW_READER_US &&
           (now > deadline || has_termination_signal());
}

static int open_path(const char *path, int flags)
{
    int64_t start = g_get_monotonic_time();
    int fd;

    /* Opening /dev/stdout again would truncate the file behind it. */
    for (fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        if (is_open_on(fd, path)) {
            return fcntl(fd, F_DUPFD_CLOEXEC, 0);
        }
    }
    flags |= O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC;
    for (;;) {
        struct stat file = {};

        stat(path, &file);
        fd = open(path, flags, 0666);
        /* A FIFO gives ENXIO until it has a reader. */
        if (fd >= 0 || errno != ENXIO || !S_ISFIFO(file.st_mode) ||
            should_stop_waiting(start)) {
            return fd;
        }
        g_usleep(POLL_INTERVAL_MS * 1000);
    }
}

/* Whether two writers of @path would overwrite each other. */
static bool is_truncated_on_open(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           !is_open_on(STDOUT_FILENO, path) && !is_open_on(STDERR_FILENO, path);
}

void output_check_paths(const Options *options)
{
    struct {
        const char *option, *path;
        bool is_new;
    } files[] = {
        { "--ledger", options->ledger },
        { "--audit-json", options->audit_json },
        { "--timeline", options->timeline },
        { "--console", options->console },
        { "--audit", options->audit },
    };
    /* The last of them is an input. */
    const size_t output_count = G_N_ELEMENTS(files) - 1;
    g_autofree char *problem = NULL;

    if (options->timeout_ms) {
        deadline = g_get_monotonic_time() + options->timeout_ms * 1000LL;
    }
    for (size_t i = 0; i < output_count && !problem; i++) {
        const char *path = files[i].path;
        struct stat file;
        int fd;

        if (!path) {
            continue;
        }
        files[i].is_new = lstat(path, &file);
        /* Never closed, as a FIFO's reader would take that for end of file. */
        fd = open_path(path, 0);
        if (fd < 0) {
            problem = g_strdup_printf("%s: cannot write '%s': %m",
                                      files[i].option, path);
        }
        for (size_t j = i + 1; j < G_N_ELEMENTS(files) && !problem; j++) {
            if (files[j].path && is_open_on(fd, files[j].path) &&
                is_truncated_on_open(path)) {
                problem = g_strdup_printf("%s and %s both name the file '%s'",
                                          files[i].option, files[j].option,
                                          path);
            }
        }
    }
    for (size_t i = 0; i < output_count; i++) {
        if (files[i].is_new) {
            unlink(files[i].path);
        }
    }
    if (problem) {
        fail("%s", problem);
    }
}

/* After POLLOUT, a write of PIPE_BUF bytes does not block. */
static ssize_t write_part(int fd, const char *data, size_t size)
{
    int64_t start = g_get_monotonic_time();
    struct pollfd ready = { fd, POLLOUT };

    while (poll(&ready, 1, POLL_INTERVAL_MS) <= 0) {
        if (should_stop_waiting(start)) {
            return -1;
        }
    }
    return write(fd, data, MIN(size, PIPE_BUF));
}

void output_write(Output *output, const void *data, size_t size)
{
    if (output->path && !output->fd) {
        output->fd = open_path(output->path, O_TRUNC);
        output->error = output->fd < 0 ? errno : output->error;
    }
    for (size_t done = 0; output->path && !output->error && done < size;) {
        ssize_t count = write_part(output->fd, data + done, size - done);

        output->error = count < 0 && errno != EAGAIN ? errno : 0;
        done += MAX(count, 0);
    }
}

bool output_close(Output *output)
{
    if (output->fd > 0 && close(output->fd) && !output->error) {
        output->error = errno;
    }
    if (output->error) {
        say("%s: cannot write '%s': %s", output->option, output->path,
            g_strerror(output->error));
    }
    return !output->error;
}

bool output_write_json(const char *option, const char *path, JsonNode *json)
{
    g_autofree char *body = json ? json_to_string(json, TRUE) : NULL;
    Output output = { option, path };

    if (body) {
        output_write(&output, body, strlen(body));
        output_write(&output, "\n", 1);
    } else {
        output.error = ENODATA;
    }
    return output_close(&output);
}
