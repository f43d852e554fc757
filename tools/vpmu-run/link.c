/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each stream has a thread, because the standard descriptors are shared with
 * other programs and must stay blocking.
 */

#include "link.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "relay.h"
#include "stream-files.h"
#include "terminal.h"

static void on_message(const char *data, size_t size, void *opaque)
{
    Link *link = opaque;
    Message message;

    memcpy(&message, data, sizeof(message));
    link->booted |= message.type == GUEST_BOOTED;
    link->ready |= message.type == GUEST_READY;
    link->finished |= message.type == GUEST_FINISHED;
    link->finishing_count += message.type == GUEST_FINISHING;
    if (message.type == GUEST_READY) {
        link->first_pid = message.value;
    }
    if (message.type == GUEST_FINISHED) {
        link->last_pid = message.value;
    }
    if (message.type == GUEST_EXITED) {
        link->exited = true;
        link->wait_status = message.value;
    } else if (message.type - GUEST_OFFSET < STREAM_COUNT) {
        stream_files_set_offset(message.type - GUEST_OFFSET, message.value);
    }
}

void link_open(Link *link, const int *ports)
{
    *link = (Link) {
        .ports = ports,
        .control = { sizeof(Message), false, on_message, link },
    };
    reader_start(&link->control, ports[PORT_CONTROL]);
}

/* Only a guest that has stopped listening lets the socket fill up. */
static void send_message(Link *link, const Message *message)
{
    send(link->ports[PORT_CONTROL], message, sizeof(*message), MSG_DONTWAIT);
}

void link_send(Link *link, MessageType type, int64_t value)
{
    send_message(link, &(Message) { .type = type, .value = value });
}

void link_send_window_size(Link *link)
{
    Message message = { .type = HOST_RESIZE };

    if (terminal_get_size(&message.window)) {
        send_message(link, &message);
    }
}

static void *copy_job(void *opaque)
{
    Link *link = opaque;

    write_all(link->ports[STDIN_FILENO], g_bytes_get_data(link->job, NULL),
              g_bytes_get_size(link->job));
    return NULL;
}

/* It may be more than the socket holds, and the guest may never read it. */
void link_send_job(Link *link, GBytes *job)
{
    link->job = job;
    g_thread_unref(g_thread_new("job", copy_job, link));
}

static void *copy_input(void *opaque)
{
    Stream *stream = opaque;
    int port = stream->link->ports[stream->fd];
    int error = relay_send(stream->fd, port);

    /*
     * A terminal gives EIO in the background. Any error is stored before the
     * command can see the end of its input.
     */
    if (!isatty(stream->fd)) {
        g_atomic_int_set(&stream->error, error);
    }
    relay_send_end(port);
    return NULL;
}

static void *copy_output(void *opaque)
{
    Stream *stream = opaque;
    int port = stream->link->ports[stream->fd];
    int error = relay_receive(port, stream->fd);

    if (error) {
        int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

        g_atomic_int_set(&stream->error, error == EPIPE ? 0 : error);
        link_send(stream->link, HOST_READER_GONE, stream->fd);
        relay_receive(port, nowhere);
        close(nowhere);
    }
    g_atomic_int_set(&stream->ended, true);
    g_main_context_wakeup(NULL);
    return NULL;
}

void link_start_streams(Link *link, const StreamLayout *layout)
{
    bool relays_stdin =
        !layout->stdin_error && !layout->files[STDIN_FILENO].descriptor;

    for (int fd = relays_stdin ? STDIN_FILENO : STDOUT_FILENO;
         fd < STREAM_COUNT; fd++) {
        link->streams[fd] = (Stream) { link, fd };
        g_thread_unref(g_thread_new("stream", fd ? copy_output : copy_input,
                                    &link->streams[fd]));
    }
}

bool link_output_ended(Link *link)
{
    return g_atomic_int_get(&link->streams[STDOUT_FILENO].ended) &&
           g_atomic_int_get(&link->streams[STDERR_FILENO].ended);
}
