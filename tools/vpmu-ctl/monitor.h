/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * QMP, and the monitor of a running domain, which we reach through libvirt.
 */

#ifndef VPMU_CTL_MONITOR_H
#define VPMU_CTL_MONITOR_H

#include <json-glib/json-glib.h>

#include "domain.h"

#define SHAPE_COMMAND "{\"execute\": \"qom-get\", \"arguments\": " \
    "{\"path\": \"/machine/vpmu\", \"property\": \"shape\"}}"

/* The shape in a reply to SHAPE_COMMAND; empty if there is no device. */
char *shape_from_reply(const char *reply, GError **error);

char *monitor_shape(virDomain *domain, GError **error);

/* What @command returns. Its one argument is ASCII text; @key may be NULL. */
JsonNode *monitor_run(virDomain *domain, const char *command, const char *key,
                      const char *value, GError **error);

#endif
