/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The audit for people. */

#include <inttypes.h>

#include "account.h"

enum { BAR_WIDTH = 24, TEXT_WIDTH = 78 };

static G_GNUC_PRINTF(3, 4) void add_paragraph(GString *out, const char *indent,
                                              const char *format, ...)
{
    g_autofree char *text = NULL;
    g_auto(GStrv) words = NULL;
    size_t line = out->len;
    va_list args;

    va_start(args, format);
    text = g_strdup_vprintf(format, args);
    va_end(args);
    words = g_strsplit(text, " ", -1);
    g_string_append_printf(out, "%s%s", indent, words[0]);
    for (char **word = words + 1; *word; word++) {
        if (out->len - line + strlen(*word) >= TEXT_WIDTH) {
            line = out->len + 1;
            g_string_append_printf(out, "\n%s ", indent);
        }
        g_string_append_printf(out, " %s", *word);
    }
    g_string_append_c(out, '\n');
}

/* Anything at all gets a sliver. */
static void add_bar(GString *out, double fraction)
{
    static const char *const eighths[] = {
        "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█",
    };
    int length = CLAMP(fraction * BAR_WIDTH * 8, 1, BAR_WIDTH * 8);

    g_string_append_printf(out, " %6.1f%%  ", 100 * fraction);
    for (; length > 0; length -= 8) {
        g_string_append(out, eighths[MIN(length, 8) - 1]);
    }
}

/* With a @whole of 0 there is no bar. The caller ends the line. */
static void add_row(GString *out, const char *label, gint64 count, gint64 whole)
{
    g_string_append_printf(out, "  %-19s %11" PRId64, label, count);
    if (count > 0 && whole > 0) {
        add_bar(out, (double)count / whole);
    }
}

static void add_share(GString *out, const char *label, const Share *share,
                      gint64 whole)
{
    add_row(out, label, share->count, whole);
    if (share->min != share->max) {
        g_string_append_printf(out, "  (range: %" PRId64 " to %" PRId64 ")",
                               share->min, share->max);
    }
    g_string_append_c(out, '\n');
}

static char *expand_text(const char *template, const Account *account)
{
    GString *text = g_string_new(template);

    g_string_replace(text, "{rate}", account->uses_frequency
                     ? "a lower frequency (-F)" : "a longer period (-c)", 0);
    g_string_replace(text, "{size}", account->dumps_stack
                     ? " Each sample holds a copy of the stack: make it "
                       "smaller (--call-graph dwarf,SIZE), or use --call-graph "
                       "fp or lbr." : "", 0);
    return g_string_free(text, FALSE);
}

static void add_shares(GString *out, const Account *account)
{
    gint64 whole = account->unexplained.count;

    for (Cause cause = 0; cause < CAUSES; cause++) {
        whole += account->shares[cause].count;
    }
    for (Cause cause = 0; cause < CAUSES; cause++) {
        const CauseInfo *info = &audit_causes[cause];

        if (account_knows(account, cause) &&
            (!info->rare || account->shares[cause].max)) {
            add_share(out,
                      cause == CAUSE_BUFFER_FULL &&
                      account->mechanism == MECHANISM_BTS ? "BTS buffer full"
                                                          : info->label,
                      &account->shares[cause], whole);
        }
    }
    if (account->has_ledger) {
        add_share(out, "unexplained", &account->unexplained, whole);
    }
}

static void add_advice(GString *out, const Account *account)
{
    for (Cause cause = 0; cause < CAUSES; cause++) {
        const CauseInfo *info = &audit_causes[cause];

        if (info->remedy && account->shares[cause].max) {
            g_autofree char *remedy = expand_text(info->remedy, account);

            add_paragraph(out, "  ", "* %s: %s", info->label, remedy);
        }
    }
    for (Remark remark = 0; remark < REMARKS; remark++) {
        if (account->remarks & 1u << remark) {
            add_paragraph(out, "  ", "* %s", audit_remarks[remark]);
        }
    }
}

static void add_table(GString *out, const Account *account)
{
    static const char *const mechanisms[] = {
        [MECHANISM_INTERRUPTS] = "interrupts", [MECHANISM_PEBS] = "PEBS",
        [MECHANISM_IBS] = "IBS", [MECHANISM_BTS] = "BTS",
    };

    /* The name comes from the file, and must not drive the terminal. */
    for (const char *c = account->name; *c; c = g_utf8_next_char(c)) {
        gunichar letter = g_utf8_get_char(c);

        g_string_append_unichar(out, g_unichar_iscntrl(letter) ? '?' : letter);
    }
    if (account->has_ledger) {
        g_string_append_printf(out, " (%s)", mechanisms[account->mechanism]);
    }
    g_string_append_c(out, '\n');
    if (account->has_ledger) {
        add_row(out, "triggered", account->triggered, 0);
        if (account->injected) {
            g_string_append_printf(out, "  (%" PRId64 " made up by a fault)",
                                   account->injected);
        }
        g_string_append_c(out, '\n');
    }
    add_shares(out, account);
    add_advice(out, account);
}

char *audit_to_tables(const Audit *audit)
{
    GString *out = g_string_new(
        audit->accounts->len ? "" : "The file has no event that samples.\n");

    for (guint i = 0; i < audit->accounts->len; i++) {
        g_string_append(out, i ? "\n" : "");
        add_table(out, audit->accounts->pdata[i]);
    }
    if (audit->throttles) {
        g_autofree char *rate = expand_text("{rate}", &audit->total);

        add_paragraph(out, "", "\n* Times throttled: %" PRId64 ". A throttled "
                      "event triggers nothing until the next tick, so the "
                      "profile has gaps. Use %s, or raise "
                      "kernel.perf_event_max_sample_rate.", audit->throttles,
                      rate);
    }
    if (audit->orphan_samples) {
        add_paragraph(out, "", "\n* Samples whose ID belongs to no event of "
                      "the file: %" PRId64 ".", audit->orphan_samples);
    }
    if (audit->other_triggers) {
        add_paragraph(out, "", "\n* Triggers of events that are not in this "
                      "file: %" PRId64 ".", audit->other_triggers);
    }
    if (!audit->has_ledger) {
        add_paragraph(out, "", "\n* With no ledger, the triggers are unknown, "
                      "and so is whatever the hardware or the kernel lost in "
                      "silence.");
    }
    return g_string_free(out, FALSE);
}
