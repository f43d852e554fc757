/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * ledger and inject: the device's monitor commands, for a running domain.
 */

#include <stdio.h>

#include "hw/vpmu/fault.h"
#include "monitor.h"
#include "verbs.h"

/* QEMU's own answers vary: stock QEMU does not even know the commands. */
static virDomain *open_with_pmu(const char *name, GError **error)
{
    g_autoptr(virDomain) domain = domain_open(connect_uri, name, error);
    g_autofree char *shape = domain ? monitor_shape(domain, error) : NULL;

    if (shape && !*shape) {
        domain_failed(domain, error, "was started without vpmu");
    }
    return shape && *shape ? g_steal_pointer(&domain) : NULL;
}

bool print_ledger(char **args, GError **error)
{
    gboolean as_json = false;
    const GOptionEntry options[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json, "Print JSON" },
        { }
    };
    g_auto(GStrv) operands =
        parse_verb(args, options, NEEDS("a domain"), 0, error);
    g_autoptr(virDomain) domain =
        operands ? open_with_pmu(operands[0], error) : NULL;
    g_autoptr(JsonNode) ledger = NULL;
    g_autoptr(GString) text = NULL;
    g_autofree char *answer = NULL;

    if (!domain) {
        return false;
    }
    ledger = as_json ? monitor_run(domain, "query-vpmu", NULL, NULL, error)
                     : monitor_run(domain, "human-monitor-command",
                                   "command-line", "info vpmu", error);
    if (!ledger) {
        return false;
    }
    answer = as_json ? json_to_string(ledger, true)
                     : json_node_dup_string(ledger);
    text = g_string_new(g_strchomp(answer));
    g_string_replace(text, "\r\n", "\n", 0);
    puts(text->str);
    return true;
}

bool inject_faults(char **args, GError **error)
{
    g_auto(GStrv) operands =
        parse_verb(args, NULL, NEEDS("a domain", "a fault spec"), 0, error);
    g_autoptr(virDomain) domain = NULL;
    g_autoptr(JsonNode) answer = NULL;
    VPMUFaultSet set;

    /*
     * The device would say the same, but asking it taints the domain, and
     * libvirt 11.3 cannot relay a command or refusal that is not ASCII.
     */
    if (!operands || !vpmu_faults_parse(operands[1], &set, error)) {
        return false;
    }
    domain = open_with_pmu(operands[0], error);
    answer = domain ?
        monitor_run(domain, "vpmu-inject", "faults", operands[1], error) : NULL;
    return answer;
}
