/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "cmdline.h"

#include "util.h"

enum { COMMAND_LINE_SIZE = 2048 };

typedef struct Parameter {
    const char *text;
    const char *unless; /* left out if the user's parameters match this */
} Parameter;

/* The user's parameters come after these, and the later one wins. */
static const Parameter defaults[] = {
    { "console=ttyS0" },
    /* End the run on a crash; QEMU pauses where the guest would restart. */
    { "oops=panic panic=-1 reboot=triple" },
    { "nmi_watchdog=0" },
    /* Debian's 3 would keep perf from a --user. */
    { "sysctl.kernel.perf_event_paranoid=2" },
    /* It sets perf's ring size.  An emulated perf drains its ring late. */
    { "sysctl.kernel.perf_event_mlock_kb=2052" },
    /* As under systemd.  The PIDs of a run identify it to the audit. */
    { "sysctl.kernel.pid_max=4194304" },
    /* Undo what slow NMIs did to the rate during the boot. */
    { "sysctl.kernel.perf_event_max_sample_rate=100000" },
    /* For speed; neither hides a bug. */
    { "init_on_alloc=0 noreplace-smp" },
    /* A loaded host would fail these checks. */
    { "tsc=reliable no_timer_check" },
};

/* Once this is set, the sample rate cannot be, so it follows the user's. */
static const Parameter steady_rate = {
    "sysctl.kernel.perf_cpu_time_max_percent=0", "perf_cpu_time_max_percent=",
};

/* TCG has no register to tell Linux that other CPUs need no PTI. */
#define MELTDOWN_MODELS \
    "^(conroe|core2|penryn|nehalem|westmere|(sandy|ivy)bridge|haswell|" \
    "broadwell|skylake)"
static const Parameter no_pti = { "pti=off", "pti=|mitigations=" };

/* PTI disables BTS, so only a kernel that may be under test gets it. */
static bool needs_pti(const Options *options)
{
    return options->kernel &&
           g_regex_match_simple(MELTDOWN_MODELS, options->cpu ?: "",
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void add(GString *line, const Parameter *parameter, const char *append)
{
    if (!parameter->unless ||
        !g_regex_match_simple(parameter->unless, append, G_REGEX_RAW, 0)) {
        g_string_append_printf(line, " %s", parameter->text);
    }
}

/* Returns the length of the kernel's part: init gets all that follows "--". */
static int find_init_arguments(const char *append)
{
    const char *separator = NULL;
    bool is_quoted = false;

    for (const char *c = append; *c; c++) {
        is_quoted ^= *c == '"';
        if (!separator && !is_quoted && g_str_has_prefix(c, "--") &&
            (c == append || g_ascii_isspace(c[-1])) &&
            (!c[2] || g_ascii_isspace(c[2]))) {
            separator = c;
        }
    }
    if (is_quoted) {
        fail("--append: '%s' has an unterminated quotation mark", append);
    }
    return separator ? (size_t)(separator - append) : strlen(append);
}

char *cmdline_build(const Options *options, uint32_t tsc_khz)
{
    /* The serial port is slow, so it gets only warnings unless one asks. */
    GString *line = g_string_new(options->console ? "loglevel=7"
                                                  : "loglevel=5");
    int length = find_init_arguments(options->append);

    /* Or the user's level could hide a warning in the boot. */
    if (g_regex_match_simple("\\b(quiet\\b|loglevel=)", options->append,
                             G_REGEX_RAW, 0)) {
        g_string_append(line, " ignore_loglevel");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        add(line, &defaults[i], options->append);
    }
    if (!options->kvm && !needs_pti(options)) {
        add(line, &no_pti, options->append);
    }
    /* The width is fixed so that the limit on --append is. */
    g_string_append_printf(line, " tsc_early_khz=%-8u", tsc_khz);
    if (options->repeatable) {
        /* The vDSO would read the clock behind the tracer's back. */
        g_string_append(line, " norandmaps vdso=0"
                        " sysctl.kernel.sched_rr_timeslice_ms=1000");
    }
    g_string_append_printf(line, " %.*s", length, options->append);
    add(line, &steady_rate, options->append);
    g_string_append_printf(line, " %s", options->append + length);
    if (line->len >= COMMAND_LINE_SIZE) {
        fail("--append: Linux has room for %zu bytes of it",
             COMMAND_LINE_SIZE - 1 - (line->len - strlen(options->append)));
    }
    return g_string_free(line, FALSE);
}
