/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "verdict.h"

#include <stdio.h>
#include <sys/wait.h>

#include "audit.h"
#include "ledger.h"
#include "output.h"
#include "util.h"

/* Returns the FAIL_ON_ conditions that held. */
static unsigned report_warnings(const Run *run)
{
    unsigned held = run->console.warning_count ? FAIL_ON_KERNEL_WARNING : 0;

    console_report_warnings(&run->console);
    if (run->ledger && ledger_report_warnings(run->ledger)) {
        held |= FAIL_ON_DRIVER_WARNING;
    }
    if (run->ledger && ledger_report_unfired(run->ledger)) {
        held |= FAIL_ON_UNFIRED;
    }
    if (run->ledger && ledger_report_absent_events(run->ledger)) {
        held |= FAIL_ON_ABSENT_EVENT;
    }
    return held;
}

/* Why the guest ended before it was told to, or NULL. */
static char *explain_breakdown(const Run *run)
{
    const char *hint = run->options->console
                       ? "" : " (--console FILE keeps the kernel's log)";
    bool ended = run->qemu.guest_stopped || run->console.halted;

    if (run->qemu_failed) {
        return qemu_explain_exit(&run->qemu);
    }
    if (run->qemu.internal_error) {
        return g_strdup("KVM stopped the guest with an internal error");
    }
    if (!run->started && (ended || run->boot_hung)) {
        return g_strdup_printf("the kernel did not boot: %s%s",
                               run->console.crash ?:
                               ended ? "the machine reset" : "it hangs", hint);
    }
    if (run->console.crash) {
        return g_strdup_printf("the kernel crashed: %s%s", run->console.crash,
                               hint);
    }
    return ended ? g_strdup("the guest shut down or reset under the command")
                 : NULL;
}

static bool report_lost_data(Run *run)
{
    static const char *const operations[STREAM_COUNT] = {
        "read stdin", "write stdout", "write stderr",
    };
    bool lost = false;

    for (int fd = 0; fd < STREAM_COUNT; fd++) {
        int error = g_atomic_int_get(&run->link.streams[fd].error);

        if (error) {
            say("cannot %s: %s", operations[fd], g_strerror(error));
            lost = true;
        }
    }
    /* A kernel that printed nothing must not leave an earlier run's log. */
    if (run->qemu.built) {
        output_write(&run->console.output, "", 0);
    }
    lost |= !output_close(&run->console.output);
    if (run->started) {
        lost |= !timeline_finish(&run->timeline);
    }
    if (run->started && run->options->ledger) {
        lost |= !output_write_json("--ledger", run->options->ledger,
                                   run->ledger);
    }
    return lost;
}

/* The command's own status may hide these, as that of perf stat does. */
static void report_killed_processes(const Run *run)
{
    if (run->console.oom_victim) {
        say("the guest's kernel killed '%s' for lack of memory; give it more "
            "than %" G_GUINT64_FORMAT "M with --memory",
            run->console.oom_victim, run->options->memory_mib);
    }
    if (run->console.sigill_victim && !run->options->kvm) {
        say("'%s' got SIGILL; if it uses AVX-512 or AMX, which TCG lacks, "
            "build it with -march=x86-64-v3, or use --accel kvm",
            run->console.sigill_victim);
    }
}

/* Returns whether all of the audit was given. */
static bool report_audit(const Run *run, unsigned *held)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Audit) audit = NULL;
    g_autofree char *tables = NULL;
    g_autofree char *unexplained = NULL;

    /* A large file takes a while, and nobody else now listens for Ctrl-C. */
    unblock_signals();
    audit = audit_new(run->options->audit, run->ledger, run->start_time,
                      &error);
    if (!audit) {
        say("--audit: %s", error->message);
        return false;
    }
    tables = audit_to_tables(audit);
    fputs(tables, stderr);
    unexplained = audit_describe_unexplained(audit);
    if (unexplained) {
        say("unexplained: %s of the samples of '%s'", unexplained,
            run->options->audit);
        *held |= FAIL_ON_UNEXPLAINED;
    }
    if (run->options->audit_json) {
        g_autoptr(JsonNode) json = audit_to_json(audit);

        return output_write_json("--audit-json", run->options->audit_json,
                                 json);
    }
    return true;
}

int verdict_give(Run *run)
{
    g_autofree char *breakdown = explain_breakdown(run);
    unsigned held = report_warnings(run);
    bool lost_data = report_lost_data(run);
    int status = run->link.wait_status;

    report_killed_processes(run);
    /* A recording that was cut short has nothing to tell. */
    if (run->options->audit && run->link.exited && !report_audit(run, &held)) {
        lost_data = true;
    }
    if (breakdown) {
        say("%s", breakdown);
        return run->started ? STATUS_KERNEL_FAILED : STATUS_NOT_STARTED;
    }
    if (run->interrupted) {
        return STATUS_SIGNAL_BASE + run->signal;
    }
    if (run->timed_out) {
        say("the time limit of %g s ran out%s", run->options->timeout_ms / 1e3,
            run->started ? "" : " before the command started");
        return STATUS_TIME_LIMIT;
    }
    if (held & run->options->fail_on) {
        return STATUS_KERNEL_FAILED;
    }
    if (lost_data && !status) {
        return STATUS_NOT_STARTED;
    }
    return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status)
                               : WEXITSTATUS(status);
}
