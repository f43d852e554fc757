/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "qemu.h"

#include <sys/prctl.h>

#include "../qmp.h"
#include "relay.h"
#include "util.h"

enum { MAX_ANSWER = 16 << 20, MAX_OUTPUT = 8192 };

void qemu_hold_output(QEMUChild *qemu)
{
    qemu->held_output = qemu->held_output ?: g_string_new(NULL);
}

void qemu_release_output(QEMUChild *qemu)
{
    g_autoptr(GString) text = g_steal_pointer(&qemu->held_output);

    if (text && qemu->migration != MIGRATION_FAILED) {
        write_all(STDERR_FILENO, text->str, text->len);
    }
}

static void on_output(const char *line, size_t size, void *opaque)
{
    QEMUChild *qemu = opaque;

    if (qemu->held_output && qemu->held_output->len < MAX_OUTPUT) {
        g_string_append_len(qemu->held_output, line, size);
    } else {
        qemu_release_output(qemu);
        write_all(STDERR_FILENO, line, size);
    }
}

static void on_event(QEMUChild *qemu, JsonObject *event)
{
    const char *name = json_object_get_string_member(event, "event");

    if (!strcmp(name, "SHUTDOWN")) {
        qemu->guest_stopped |= json_object_get_boolean_member(
            json_object_get_object_member(event, "data"), "guest");
    } else if (!strcmp(name, "STOP")) {
        /* It does not say why. The id keeps this answer from the others. */
        static const char why[] =
            "{\"execute\": \"query-status\", \"id\": 0}\n";

        write_all(qemu->qmp, why, strlen(why));
    } else if (!strcmp(name, "MIGRATION")) {
        const char *status = json_object_get_string_member(
            json_object_get_object_member(event, "data"), "status");

        if (!strcmp(status, "completed")) {
            qemu->migration = MIGRATION_DONE;
        } else if (!strcmp(status, "failed")) {
            qemu->migration = MIGRATION_FAILED;
        }
    }
}

static void on_monitor_line(const char *line, size_t size, void *opaque)
{
    g_autoptr(JsonNode) node = json_from_string(line, NULL);
    QEMUChild *qemu = opaque;
    JsonObject *message;

    if (!node || !JSON_NODE_HOLDS_OBJECT(node)) {
        return;
    }
    message = json_node_get_object(node);
    if (json_object_has_member(message, "event")) {
        on_event(qemu, message);
    } else if (json_object_has_member(message, "id")) {
        qemu->internal_error |= strstr(line, "\"internal-error\"") != NULL;
    } else if (!json_object_has_member(message, "QMP")) {
        g_clear_pointer(&qemu->answer, json_node_unref);
        qemu->answer = json_object_dup_member(message, "return");
        qemu->unanswered--;
        /* QEMU answers nothing until it has built the whole machine. */
        if (!qemu->built) {
            qemu->built = true;
            qemu_release_output(qemu);
        }
    }
}

static void on_process_end(GObject *process, GAsyncResult *result, void *opaque)
{
    QEMUChild *qemu = opaque;

    qemu->exited = true;
}

static void prepare_child(void *parent)
{
    /* The terminal's signals are for the command, and go through us. */
    setsid();
    unblock_signals();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != GPOINTER_TO_INT(parent)) {
        _exit(EXIT_FAILURE);
    }
}

void qemu_start(QEMUChild *qemu, Machine *machine)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDERR_MERGE);
    g_autoptr(GError) error = NULL;
    int output[2];

    make_pipe(output);
    g_subprocess_launcher_take_stdout_fd(launcher, output[1]);
    for (guint i = 0; i < machine->inherited->len; i++) {
        int fd = g_array_index(machine->inherited, int, i);

        g_subprocess_launcher_take_fd(launcher, fd, fd);
    }
    g_subprocess_launcher_set_child_setup(launcher, prepare_child,
                                          GINT_TO_POINTER(getpid()), NULL);
    *qemu = (QEMUChild) {
        .process = g_subprocess_launcher_spawnv(
            launcher, (const char *const *)machine->argv->pdata, &error),
        .qmp = machine->qmp,
        .monitor = { MAX_ANSWER, true, on_monitor_line, qemu },
        .output = { MAX_OUTPUT, true, on_output, qemu },
        .held_output = g_string_new(NULL),
    };
    if (!qemu->process) {
        fail("cannot start QEMU: %s", error->message);
    }
    g_subprocess_wait_async(qemu->process, NULL, on_process_end, qemu);
    reader_start(&qemu->monitor, qemu->qmp);
    reader_start(&qemu->output, output[0]);
    qemu_send(qemu, "qmp_capabilities", NULL, NULL);
}

void qemu_send(QEMUChild *qemu, const char *command, const char *key,
               const char *value)
{
    g_autofree char *request = qmp_request(command, key, value);
    g_autofree char *line = g_strconcat(request, "\n", NULL);

    qemu->unanswered++;
    write_all(qemu->qmp, line, strlen(line));
}

char *qemu_explain_exit(const QEMUChild *qemu)
{
    if (qemu->held_output && qemu->held_output->len) {
        return g_strdup(qemu->held_output->str);
    }
    if (g_subprocess_get_if_signaled(qemu->process)) {
        return g_strdup_printf("QEMU died: %s",
            g_strsignal(g_subprocess_get_term_sig(qemu->process)));
    }
    return g_strdup_printf("QEMU exited with status %d",
                           g_subprocess_get_exit_status(qemu->process));
}
