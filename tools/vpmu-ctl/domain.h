/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A libvirt domain, and libvirt's errors as GErrors.
 */

#ifndef VPMU_CTL_DOMAIN_H
#define VPMU_CTL_DOMAIN_H

#include <libvirt/libvirt.h>

#include "xml.h"

/* By name or UUID, on a connection of its own. */
virDomain *domain_open(const char *uri, const char *name, GError **error);
void domain_close(virDomain *domain);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(virDomain, domain_close)

/* Both set @error and return false. */
bool libvirt_failed(GError **error);
bool domain_failed(virDomain *domain, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Parse and free what a libvirt call returned, or report its failure. */
xmlDoc *take_libvirt_xml(char *text, GError **error);

/* What the domain will next start from. Passwords are left out unless asked. */
xmlDoc *domain_definition(virDomain *domain, bool passwords, GError **error);

#endif
