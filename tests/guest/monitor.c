/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "monitor.h"

#include <fcntl.h>
#include <stdio.h>

#include "system.h"

#define PORT "/dev/vport0p7"

static FILE *port;

static JsonNode *await_answer(const char *command)
{
    g_autofree char *line = NULL;
    size_t size = 0;

    for (;;) {
        g_autoptr(JsonNode) node = NULL;
        JsonObject *message;

        must(getline(&line, &size, port), PORT);
        node = json_from_string(line, NULL);
        message = node ? json_node_get_object(node) : NULL;
        if (!message || json_object_has_member(message, "error")) {
            g_error("%s: %s", command, line);
        }
        if (json_object_has_member(message, "return")) {
            return json_object_dup_member(message, "return");
        }
    }
}

JsonNode *monitor_query(const char *command, const char *arguments)
{
    if (!port) {
        port = fdopen(must(open(PORT, O_RDWR), PORT), "r");
        monitor_run("qmp_capabilities", "");
    }
    must(dprintf(fileno(port), "{'execute': '%s', 'arguments': {%s}}\n",
                 command, arguments), PORT);
    return await_answer(command);
}

void monitor_run(const char *command, const char *arguments)
{
    json_node_unref(monitor_query(command, arguments));
}
