/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "run.h"

#include <glib-unix.h>
#include <sys/signalfd.h>

#include "audit.h"
#include "cache.h"
#include "relay.h"
#include "terminal.h"
#include "util.h"

enum {
    BOOT_LIMIT_SECONDS = 120,
    /* For a command that got a signal: perf, say, has a file to complete. */
    SIGNAL_GRACE_SECONDS = 10,
    /* For the ledger, files and output of a run that is being cut short. */
    CLEANUP_GRACE_SECONDS = 3,
};

typedef bool Condition(Run *run);

static gboolean set_flag(void *flag)
{
    *(bool *)flag = true;
    return G_SOURCE_REMOVE;
}

static bool cut_short(Run *run)
{
    return run->timed_out || run->boot_hung || run->interrupted;
}

static bool guest_is_gone(Run *run)
{
    return run->qemu.monitor.ended || run->qemu.guest_stopped ||
           run->qemu.internal_error || run->console.halted ||
           run->snapshot.refused;
}

static bool has_ended_early(Run *run)
{
    return guest_is_gone(run) || cut_short(run);
}

static bool guest_has_booted(Run *run)
{
    return run->link.booted || has_ended_early(run);
}

static bool migration_is_over(Run *run)
{
    return run->qemu.migration || has_ended_early(run);
}

static bool guest_is_ready(Run *run)
{
    return run->link.ready || has_ended_early(run);
}

static bool command_is_over(Run *run)
{
    return run->link.exited || has_ended_early(run);
}

static bool guest_has_finished(Run *run)
{
    return (run->link.finished && link_output_ended(&run->link)) ||
           guest_is_gone(run);
}

static bool qemu_has_answered(Run *run)
{
    return !run->qemu.unanswered || run->qemu.monitor.ended;
}

static bool qemu_has_exited(Run *run)
{
    return run->qemu.exited;
}

static bool all_is_read(Run *run)
{
    return run->qemu.output.ended && run->console.reader.ended &&
           (!run->timeline.buffer || run->timeline.reader.ended) &&
           (!run->started || link_output_ended(&run->link));
}

/* Once the run is cut short, each wait has a limit. */
static void wait_until(Run *run, Condition *condition)
{
    bool out_of_grace = false;
    guint timer = 0;

    while (!condition(run) && !out_of_grace) {
        if (!timer && cut_short(run)) {
            timer = g_timeout_add(CLEANUP_GRACE_SECONDS * 1000, set_flag,
                                  &out_of_grace);
        }
        g_main_context_iteration(NULL, TRUE);
    }
    if (timer && !out_of_grace) {
        g_source_remove(timer);
    }
}

/* The answer lasts until the next one comes. */
static JsonNode *ask(Run *run, const char *command, const char *key,
                     const char *value)
{
    qemu_send(&run->qemu, command, key, value);
    wait_until(run, qemu_has_answered);
    return run->qemu.unanswered ? NULL : run->qemu.answer;
}

static JsonNode *ask_device(Run *run, const char *command)
{
    return run->options->no_pmu ? NULL : ask(run, command, NULL, NULL);
}

static gboolean on_signal(int fd, GIOCondition condition, void *opaque)
{
    struct signalfd_siginfo info = { 0 };
    Run *run = opaque;

    read_all(fd, &info, sizeof(info));
    if (info.ssi_signo == SIGWINCH) {
        if (run->started) {
            link_send_window_size(&run->link);
        }
        return G_SOURCE_CONTINUE;
    }
    if (run->started && !run->link.exited && info.ssi_signo != SIGQUIT) {
        link_send(&run->link, HOST_SIGNAL, info.ssi_signo);
        g_timeout_add(run->signal ? 1000 : SIGNAL_GRACE_SECONDS * 1000,
                      set_flag, &run->interrupted);
    } else {
        run->interrupted = true;
    }
    run->signal = info.ssi_signo;
    return G_SOURCE_CONTINUE;
}

/* Before any thread starts, so that all of them block these. */
static void watch_signals(Run *run)
{
    struct sigaction hangup;
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGQUIT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGWINCH);
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) { /* as under nohup */
        sigaddset(&signals, SIGHUP);
    }
    sigprocmask(SIG_BLOCK, &signals, NULL);
    g_unix_fd_add(signalfd(-1, &signals, SFD_CLOEXEC), G_IO_IN, on_signal, run);
    signal(SIGPIPE, SIG_IGN);
    /* In the background, a terminal on stdin reads as empty. */
    signal(SIGTTIN, SIG_IGN);
}

static gboolean on_boot_limit(void *opaque)
{
    Run *run = opaque;

    run->boot_hung = !run->link.ready;
    return G_SOURCE_REMOVE;
}

static void set_time_limit(Run *run)
{
    if (run->options->limit_boot) {
        g_timeout_add_seconds(BOOT_LIMIT_SECONDS, on_boot_limit, run);
    } else if (run->options->timeout_ms) {
        g_timeout_add(run->options->timeout_ms, set_flag, &run->timed_out);
    }
}

static void migrate(Run *run, const char *command)
{
    /* Its first answer lets out what it has said so far. */
    wait_until(run, qemu_has_answered);
    qemu_hold_output(&run->qemu);
    if (ask(run, command, "uri", run->snapshot.uri)) {
        wait_until(run, migration_is_over);
    }
    /* QEMU reports the end a moment before it is ready to go on. */
    while (!ask(run, "cont", NULL, NULL) && !command_is_over(run)) {
        continue;
    }
}

static void boot(Run *run)
{
    if (run->snapshot.state == SNAPSHOT_FOUND) {
        migrate(run, "migrate-incoming");
        run->snapshot.refused =
            run->qemu.migration != MIGRATION_DONE && !cut_short(run);
        return;
    }
    wait_until(run, guest_has_booted);
    if (run->snapshot.state == SNAPSHOT_WANTED && !command_is_over(run)) {
        ask(run, "stop", NULL, NULL);
        migrate(run, "migrate");
        /* A later run would not see the warning. */
        if (run->qemu.migration == MIGRATION_DONE &&
            !run->console.warning_count) {
            cache_store(run->snapshot.file, run->snapshot.path);
        }
    }
}

/* A guest that reports progress gets longer than wait_until() would give it. */
static void finish_guest(Run *run)
{
    int64_t deadline = g_get_monotonic_time() +
                       TERMINATION_SECONDS * (int64_t)G_USEC_PER_SEC;
    unsigned finishing_count;

    link_send(&run->link, HOST_FINISH,
              run->interrupted ? FINISH_BY_KILL :
              run->timed_out || run->signal ? FINISH_BY_TERM
                                            : FINISH_AFTER_EXIT);
    do {
        finishing_count = run->link.finishing_count;
        wait_until(run, guest_has_finished);
    } while (!guest_has_finished(run) && !run->interrupted &&
             run->link.finishing_count != finishing_count &&
             g_get_monotonic_time() < deadline);
}

static void run_command(Run *run)
{
    JsonNode *ledger;

    ask_device(run, "vpmu-reset-ledger");
    if (*run->options->faults.at_start) {
        ask(run, "vpmu-inject", "faults", run->options->faults.at_start);
    }
    run->started = true;
    terminal_make_raw(&run->layout);
    link_send_window_size(&run->link);
    link_send(&run->link, HOST_START, g_get_real_time());
    link_start_streams(&run->link, &run->layout);
    wait_until(run, command_is_over);
    finish_guest(run);

    ledger = ask_device(run, "query-vpmu");
    run->ledger = ledger ? json_node_ref(ledger) : NULL;
}

static void stop_qemu(Run *run)
{
    run->qemu_failed = run->qemu.monitor.ended;
    /* Politely at first, as it may have files of its own to write. */
    qemu_send(&run->qemu, "quit", NULL, NULL);
    wait_until(run, qemu_has_exited);
    g_subprocess_force_exit(run->qemu.process);
    g_subprocess_wait(run->qemu.process, NULL, NULL);
}

void run_guest(Run *run)
{
    console_start(&run->console, run->machine.console, run->options->console);
    if (run->options->timeline) {
        timeline_start(&run->timeline, run->machine.timeline,
                       run->options->timeline);
    }
    watch_signals(run);
    set_time_limit(run);
    link_open(&run->link, run->machine.ports);
    qemu_start(&run->qemu, &run->machine);
    boot(run);
    link_send_job(&run->link, run->job);
    wait_until(run, guest_is_ready);
    if (!command_is_over(run)) {
        qemu_release_output(&run->qemu);
        run->start_time = g_get_real_time();
        run_command(run);
    }
    if (run->ledger) {
        audit_stamp_ledger(run->ledger, &(RunStamp) {
            run->start_time, g_get_real_time(), run->link.first_pid,
            run->link.last_pid
        });
    }
    stop_qemu(run);
    wait_until(run, all_is_read);
    terminal_restore();
}
