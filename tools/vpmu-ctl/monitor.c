/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "monitor.h"

#include <libvirt/libvirt-qemu.h>

#include "../qmp.h"
#include "verbs.h"

/* A refusal has the code G_IO_ERROR_NOT_FOUND if its object does not exist. */
static JsonNode *parse_reply(const char *text, GError **error)
{
    g_autoptr(JsonNode) node = json_from_string(text, NULL);
    JsonObject *reply, *refusal;

    if (!node || !JSON_NODE_HOLDS_OBJECT(node)) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA,
                    "QEMU's reply is not QMP: %s", text);
        return NULL;
    }
    reply = json_node_get_object(node);
    if (json_object_has_member(reply, "return")) {
        return json_object_dup_member(reply, "return");
    }
    refusal = json_object_get_object_member(reply, "error");
    g_set_error_literal(
        error, G_IO_ERROR,
        g_strcmp0(json_object_get_string_member(refusal, "class"),
                  "DeviceNotFound") ? G_IO_ERROR_FAILED : G_IO_ERROR_NOT_FOUND,
        json_object_get_string_member(refusal, "desc"));
    return NULL;
}

char *shape_from_reply(const char *reply, GError **error)
{
    g_autoptr(GError) refusal = NULL;
    g_autoptr(JsonNode) shape = parse_reply(reply, &refusal);

    if (shape) {
        return json_node_dup_string(shape);
    }
    if (g_error_matches(refusal, G_IO_ERROR, G_IO_ERROR_NOT_FOUND)) {
        return g_strdup("");
    }
    g_propagate_error(error, g_steal_pointer(&refusal));
    return NULL;
}

static int count_taints(virDomain *domain)
{
    g_auto(GStrv) messages = NULL;

    return virDomainGetMessages(domain, &messages, VIR_DOMAIN_MESSAGE_TAINTING);
}

static char *send_command(virDomain *domain, const char *line, GError **error)
{
    int taints = count_taints(domain);
    char *reply;

    if (virDomainIsActive(domain) == 0) {
        domain_failed(domain, error, "is not running");
        return NULL;
    }
    if (virDomainQemuMonitorCommand(domain, line, &reply, 0) < 0) {
        libvirt_failed(error);
        return NULL;
    }
    if (count_taints(domain) > taints) {
        closing_remark = "libvirt marks a domain as tainted from its first "
                         "monitor command on";
    }
    return reply;
}

char *monitor_shape(virDomain *domain, GError **error)
{
    g_autofree char *reply = send_command(domain, SHAPE_COMMAND, error);

    return reply ? shape_from_reply(reply, error) : NULL;
}

JsonNode *monitor_run(virDomain *domain, const char *command, const char *key,
                      const char *value, GError **error)
{
    g_autofree char *line = qmp_request(command, key, value);
    g_autofree char *reply = send_command(domain, line, error);

    return reply ? parse_reply(reply, error) : NULL;
}
