/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The device is the one judge of its settings, so ask it: start a paused QEMU
 * with a domain's CPU and settings, and none of its disks or files.
 */

#ifndef VPMU_CTL_PROBE_H
#define VPMU_CTL_PROBE_H

#include "domain.h"

/*
 * The shape that @domain would have if it started from @doc; empty if it would
 * have no device. @error has the device's refusal.  @version, unless NULL, is
 * the profile version if the domain names none.
 */
char *probe_shape(virDomain *domain, xmlDoc *doc, const char *version,
                  GError **error);

#endif
