/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The audit of a file that has been recorded already.
 */

#include <stdio.h>

#include "audit.h"
#include "verbs.h"

static bool load_ledger(const char *path, JsonNode **ledger, GError **error)
{
    *ledger = audit_load_ledger(path, error);
    if (!*ledger) {
        g_prefix_error(error, "--ledger: ");
    }
    return *ledger;
}

static void print_audit(const Audit *audit, bool as_json)
{
    g_autoptr(JsonNode) json = as_json ? audit_to_json(audit) : NULL;
    g_autofree char *text = json ? json_to_string(json, TRUE)
                                 : audit_to_tables(audit);

    puts(g_strchomp(text));
}

bool audit_file(char **args, GError **error)
{
    g_auto(GStrv) files = NULL;
    g_autofree char *ledger_path = NULL;
    g_autoptr(JsonNode) ledger = NULL;
    g_autoptr(Audit) audit = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        { "ledger", 0, 0, G_OPTION_ARG_FILENAME, &ledger_path,
          "The ledger of the run that recorded it", "FILE" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON" },
        { }
    };

    files = parse_verb(args, entries, NEEDS("a perf.data file"), 0, error);
    if (!files || (ledger_path && !load_ledger(ledger_path, &ledger, error))) {
        return false;
    }
    audit = audit_new(files[0], ledger, 0, error);
    if (audit) {
        print_audit(audit, as_json);
    }
    return audit;
}
