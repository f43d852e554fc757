/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "console.h"

#include "protocol.h"
#include "util.h"

enum { MAX_LINE = 1024, WARNINGS_SHOWN = 10 };

/* The text of a line follows the time and the caller, both optional. */
static const char trouble_pattern[] =
    "^(?:\\[[ .0-9TC]+\\] ?)*(?:"
    "(?<halted>---\\[ end Kernel panic)|"
    "(?<crash>Kernel panic - |Oops: |.*: [0-9a-f]{4} \\[#\\d+\\]|"
        INIT_FAILURE ")|"
    "(?<warning>WARNING: |(?:watchdog: )?BUG: |kernel BUG at |UBSAN: |"
        "Uhhuh\\. NMI received|unchecked MSR access error|"
        "(?:rcu: )?INFO: (?:rcu_\\w+ (?:self-)?detected|task .* blocked|"
            "trying to register non-static key)|"
        "(?:[\\w ]+: )*Watchdog detected hard LOCKUP|"
        "kmemleak: \\d+ new suspected)|"
    "Out of memory.*: Killed process \\d+ "
        "\\((?<oom>.*)\\) total-vm|"
    "traps: (?<illegal>.*)\\[\\d+\\] trap invalid opcode)";

/* The line from where @group matched, or NULL. */
static char *text_from(GMatchInfo *match, const char *group)
{
    int start = -1;

    g_match_info_fetch_named_pos(match, group, &start, NULL);
    if (start < 0) {
        return NULL;
    }
    return g_strchomp(g_strdup(g_match_info_get_string(match) + start));
}

/* The text that @group matched, or NULL. */
static char *get_group(GMatchInfo *match, const char *group)
{
    g_autofree char *text = g_match_info_fetch_named(match, group);

    return text && *text ? g_steal_pointer(&text) : NULL;
}

static void on_line(const char *line, size_t size, void *opaque)
{
    Console *console = opaque;
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *warning = NULL;
    g_autofree char *halted = NULL;
    g_autoptr(GString) text = g_string_new_len(line, size);

    g_string_replace(text, "\r\n", "\n", 1);
    output_write(&console->output, text->str, text->len);
    if (!g_regex_match(console->trouble, text->str, 0, &match)) {
        return;
    }
    halted = text_from(match, "halted");
    console->halted |= halted != NULL;
    console->crash = console->crash ?: text_from(match, "crash");
    console->oom_victim = console->oom_victim ?: get_group(match, "oom");
    console->sigill_victim =
        console->sigill_victim ?: get_group(match, "illegal");
    warning = text_from(match, "warning");
    if (warning && console->warning_count++ < WARNINGS_SHOWN) {
        g_ptr_array_add(console->warnings, g_steal_pointer(&warning));
    }
}

void console_start(Console *console, int socket, const char *path)
{
    *console = (Console) {
        .reader = { MAX_LINE, true, on_line, console },
        .output = { "--console", path },
        .trouble = g_regex_new(trouble_pattern, G_REGEX_RAW, 0, NULL),
        .warnings = g_ptr_array_new_with_free_func(g_free),
    };
    reader_start(&console->reader, socket);
}

void console_report_warnings(const Console *console)
{
    for (guint i = 0; i < console->warnings->len; i++) {
        say("kernel-warning: %s", (char *)console->warnings->pdata[i]);
    }
    if (console->warning_count > WARNINGS_SHOWN) {
        say("kernel-warning: and %" G_GUINT64_FORMAT " more",
            console->warning_count - WARNINGS_SHOWN);
    }
}
