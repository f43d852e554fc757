/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Requests for QEMU's monitor.
 */

#ifndef TOOLS_QMP_H
#define TOOLS_QMP_H

#include <json-glib/json-glib.h>

/* One line, without its end. It has no argument if @key is NULL. */
static inline char *qmp_request(const char *command, const char *key,
                                const char *value)
{
    g_autoptr(JsonNode) request = json_node_new(JSON_NODE_OBJECT);
    JsonObject *members = json_object_new();
    JsonObject *arguments = json_object_new();

    if (key) {
        json_object_set_string_member(arguments, key, value);
    }
    json_object_set_string_member(members, "execute", command);
    json_object_set_object_member(members, "arguments", arguments);
    json_node_take_object(request, members);
    return json_to_string(request, FALSE);
}

#endif
