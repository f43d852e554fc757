/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * QEMU's monitor, which run-cases.sh loops back into a port of the guest.
 */

#ifndef GUEST_MONITOR_H
#define GUEST_MONITOR_H

#include <json-glib/json-glib.h>

/* The arguments are members of a JSON object. An error ends the program. */
JsonNode *monitor_query(const char *command, const char *arguments);
void monitor_run(const char *command, const char *arguments);

#endif
