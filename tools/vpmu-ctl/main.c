/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * vpmu-ctl: pick the verb.
 */

#include <stdio.h>
#include <stdlib.h>

#include "../one-line.h"
#include "verbs.h"

static const struct {
    const char *name;
    const char *arguments;
    const char *help;
    bool (*run)(char **args, GError **error);
} verbs[] = {
    { "profiles", "", "List the PMU profiles", list_profiles },
    { "events", "[PROFILE]", "List the events that a profile counts",
      list_events },
    { "check-host", "", "Tell which accelerators and sources work here",
      check_host },
    { "audit", "PERF_DATA [--ledger FILE] [--json]",
      "Show where each sample of a recording went", audit_file },
    { "enable", "DOMAIN [PROP=VALUE...] [--dry-run]",
      "Give a libvirt domain the PMU, or change its settings", enable_domain },
    { "disable", "DOMAIN [--dry-run]", "Undo what enable did", disable_domain },
    { "show", "DOMAIN", "Show a domain's settings and the shape of its PMU",
      show_domain },
    { "compare", "DOMAIN OTHER [--other-connect URI]",
      "Tell whether their PMUs let one migrate to the other", compare_domains },
    { "ledger", "DOMAIN [--json]", "Print a running domain's ledger",
      print_ledger },
    { "inject", "DOMAIN SPEC", "Replace the faults armed in a running domain",
      inject_faults },
};

const char *connect_uri, *closing_remark;
static unsigned chosen_verb;

char **parse_verb(char **args, const GOptionEntry *options,
                  const char *const *needs, unsigned optional, GError **error)
{
    const char *name = verbs[chosen_verb].name;
    g_autofree char *program = g_strconcat("vpmu-ctl ", name, NULL);
    g_autoptr(GOptionContext) context =
        g_option_context_new(verbs[chosen_verb].arguments);
    /* GLib skips the first word, which here is the verb. */
    g_auto(GStrv) words = g_strdupv(args - 1);
    g_auto(GStrv) operands = NULL;
    const GOptionEntry rest[] = {
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands },
        { }
    };
    unsigned i;

    g_set_prgname(program);
    g_option_context_set_summary(context, verbs[chosen_verb].help);
    g_option_context_add_main_entries(context, rest, NULL);
    if (options) {
        g_option_context_add_main_entries(context, options, NULL);
    }
    if (!g_option_context_parse_strv(context, &words, error)) {
        return NULL;
    }
    for (i = 0; needs[i]; i++) {
        if (!operands || !operands[i]) {
            g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                        "%s needs %s", name, needs[i]);
            return NULL;
        }
    }
    if (operands && g_strv_length(operands) - i > optional) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                    "'%s' is one argument too many", operands[i + optional]);
        return NULL;
    }
    return operands ? g_steal_pointer(&operands) : g_new0(char *, 1);
}

static bool run_verb(char **args, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (unsigned i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (args[0] && g_ascii_strcasecmp(args[0], verbs[i].name) == 0) {
            chosen_verb = i;
            return verbs[i].run(args + 1, error);
        }
        g_string_append_printf(names, "%s%s", i ? ", " : "", verbs[i].name);
    }
    g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_FAILED,
                "'%s' is not a verb; the verbs are %s", args[0] ?: "",
                names->str);
    return false;
}

static bool flush_output(GError **error)
{
    if (fflush(stdout) || ferror(stdout)) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_IO,
                    "cannot write the output: %m");
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    g_autoptr(GOptionContext) context = g_option_context_new("VERB [ARG...]");
    g_autoptr(GString) summary = g_string_new("Verbs:");
    g_autoptr(GError) error = NULL;
    gboolean version = false;
    const GOptionEntry entries[] = {
        { "connect", 'c', 0, G_OPTION_ARG_FILENAME, &connect_uri,
          "The libvirt that has the domain", "URI" },
        { "version", 0, 0, G_OPTION_ARG_NONE, &version, "Show the version",
          NULL },
        { }
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(verbs); i++) {
        g_string_append_printf(summary, "\n  %s %s\n      %s", verbs[i].name,
                               verbs[i].arguments, verbs[i].help);
    }
    g_option_context_set_summary(context, summary->str);
    g_option_context_set_description(context,
        "Verbs that ask a running domain go through its monitor, for which\n"
        "libvirt marks the domain as tainted.");
    g_option_context_set_strict_posix(context, true);
    g_option_context_add_main_entries(context, entries, NULL);
    if (g_option_context_parse(context, &argc, &argv, &error)) {
        if (version) {
            puts("vpmu-ctl " VPMU_VERSION);
            return EXIT_SUCCESS;
        }
        if (run_verb(argv + 1, &error) && flush_output(&error)) {
            if (closing_remark) {
                fprintf(stderr, "vpmu-ctl: %s\n", closing_remark);
            }
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "vpmu-ctl: %s%s%s\n", as_one_line(error->message),
            closing_remark ? ". Also, " : "", closing_remark ?: "");
    return EXIT_FAILURE;
}
