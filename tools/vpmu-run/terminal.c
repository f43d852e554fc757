/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "terminal.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util.h"

static const struct termios *saved;

static bool same_file(int a, int b)
{
    g_autofree char *path = descriptor_path(b);

    return is_open_on(a, path);
}

static bool in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);

    return foreground > 0 && foreground != getpgrp();
}

void terminal_survey(StreamLayout *layout)
{
    int access_mode = fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE;
    struct stat input = {};

    fstat(STDIN_FILENO, &input);
    *layout = (StreamLayout) {
        .stdin_is_file = S_ISREG(input.st_mode) && access_mode != O_WRONLY,
        .stdin_error = access_mode == O_WRONLY ? EBADF :
                       S_ISDIR(input.st_mode) ? EISDIR : 0,
        /* One stream in the guest too keeps their order. */
        .stderr_is_stdout = same_file(STDOUT_FILENO, STDERR_FILENO),
    };
    for (int fd = 0; fd < STREAM_COUNT; fd++) {
        layout->is_null[fd] = is_open_on(fd, "/dev/null");
    }
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        layout->is_terminal[fd] = !tcgetattr(fd, &layout->termios);
    }
    /* Or a pager would wait for keys that cannot reach it. */
    layout->is_terminal[STDOUT_FILENO] &= isatty(STDIN_FILENO);
    /* In a pipeline or in the background, others need the terminal as it is. */
    layout->is_terminal[STDIN_FILENO] =
        same_file(STDIN_FILENO, STDOUT_FILENO) && !in_background() &&
        !tcgetattr(STDIN_FILENO, &layout->termios);
}

void terminal_make_raw(const StreamLayout *layout)
{
    struct termios raw = layout->termios;

    if (!layout->is_terminal[STDIN_FILENO]) {
        return;
    }
    cfmakeraw(&raw);
    raw.c_lflag |= ISIG;
    raw.c_cc[VINTR] = raw.c_cc[VSUSP] = _POSIX_VDISABLE;
    raw.c_cc[VQUIT] = CTRL(']');
    saved = &layout->termios;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
}

void terminal_restore(void)
{
    if (saved) {
        tcsetattr(STDIN_FILENO, TCSANOW, saved);
    }
}

bool terminal_get_size(struct winsize *size)
{
    return !ioctl(STDOUT_FILENO, TIOCGWINSZ, size) ||
           !ioctl(STDERR_FILENO, TIOCGWINSZ, size);
}
