/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The command's standard streams. It gets files, pipes or a terminal and not
 * the ports, which can be opened only once and so would break /dev/stdout.
 */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <pty.h>
#include <unistd.h>

#include "guest.h"
#include "relay.h"

typedef struct Pipe {
    int port, init_end, command_end;
    int file;   /* replaces command_end: a StreamFile, /dev/null or 0 */
    pthread_t relay;
} Pipe;

static Pipe pipes[STREAM_COUNT];

static void *relay_input(void *opaque)
{
    Pipe *input = opaque;

    relay_receive(input->port, input->init_end);
    close(input->init_end);
    return NULL;
}

static void *relay_output(void *opaque)
{
    Pipe *output = opaque;

    relay_send(output->init_end, output->port);
    relay_send_end(output->port);
    return NULL;
}

static void open_pipe(Pipe *p, bool is_input)
{
    int ends[2];

    require(!pipe(ends), "make a pipe");
    p->init_end = ends[is_input];
    p->command_end = ends[!is_input];
}

static void open_terminal(Pipe *p, const StreamLayout *layout)
{
    struct termios termios = layout->termios;

    /* Unless it is raw, the host's terminal does this already. */
    if (!layout->is_terminal[STDIN_FILENO]) {
        termios.c_oflag &= ~OPOST;
    }
    require(!openpty(&p->init_end, &p->command_end, NULL, &termios, NULL),
            "open a terminal");
}

static void open_stream(int stream, const StreamLayout *layout)
{
    Pipe *p = &pipes[stream];

    if (!layout->is_terminal[stream]) {
        open_pipe(p, stream == STDIN_FILENO);
    } else if (stream == STDIN_FILENO) {
        p->init_end = dup(pipes[STDOUT_FILENO].init_end);
        p->command_end = dup(pipes[STDOUT_FILENO].command_end);
        require(p->init_end >= 0 && p->command_end >= 0, "share the terminal");
    } else {
        open_terminal(p, layout);
    }
}

/* Before the root changes, which leaves their mount out of reach. */
void pipes_open_files(const Job *job)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (job->streams.files[stream].descriptor) {
            pipes[stream].file =
                mounts_open_stream(&job->streams.files[stream]);
        } else if (job->streams.is_null[stream]) {
            pipes[stream].file = open("/dev/null", O_RDWR);
            require(pipes[stream].file >= 0, "open /dev/null");
        }
    }
}

void pipes_open(const Guest *guest)
{
    const Job *job = &guest->job;

    /* Backwards, as stdin may borrow stdout's terminal. */
    for (int stream = STDERR_FILENO; stream >= 0; stream--) {
        Pipe *p = &pipes[stream];

        p->port = guest->ports[stream];
        open_stream(stream, &job->streams);
        require(!fchown(p->command_end, job->uid, job->gid), "own a pipe");
        /* The relay of an output then ends at once. */
        if (p->file) {
            dup2(p->file, p->command_end);
        }
        errno = pthread_create(&p->relay, NULL,
                               stream ? relay_output : relay_input, p);
        require(!errno, "start a thread");
        /* Pass output on at once: the kernel may be about to panic. */
        if (stream != STDIN_FILENO) {
            pthread_setschedparam(p->relay, SCHED_FIFO,
                                  &(struct sched_param) { INIT_PRIORITY });
        }
    }
}

void pipes_attach_command(const Job *job)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        dup2(pipes[stream].command_end, stream);
    }
    if (job->streams.stdin_error) {
        int fd = job->streams.stdin_error == EISDIR
                 ? open("/", O_RDONLY) : open("/dev/null", O_WRONLY);

        require(fd >= 0, "open stdin");
        dup2(fd, STDIN_FILENO);
    }
    if (job->streams.stderr_is_stdout) {
        dup2(STDOUT_FILENO, STDERR_FILENO);
    }
    if (job->streams.is_terminal[STDIN_FILENO]) {
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    }
    closefrom(STREAM_COUNT);
}

int pipes_get_stderr(void)
{
    return pipes[STDERR_FILENO].command_end;
}

void pipes_resize(const struct winsize *window)
{
    ioctl(pipes[STDOUT_FILENO].init_end, TIOCSWINSZ, window);
    ioctl(pipes[STDERR_FILENO].init_end, TIOCSWINSZ, window);
}

/* The relay reads an end of file next, and the command gets its SIGPIPE. */
void pipes_break(int stream)
{
    int ends[2];

    require(!pipe(ends), "make a pipe");
    close(ends[1]);
    dup2(ends[0], pipes[stream].init_end);
    close(ends[0]);
}

void pipes_send_offsets(void)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        if (pipes[stream].file) {
            send_to_host(GUEST_OFFSET + stream,
                         get_stream_offset(stream, pipes[stream].file));
        }
    }
}

/* Returns when all output has left, which takes every other writer's end. */
void pipes_close(void)
{
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        close(pipes[stream].command_end);
    }
    pthread_join(pipes[STDOUT_FILENO].relay, NULL);
    pthread_join(pipes[STDERR_FILENO].relay, NULL);
}
