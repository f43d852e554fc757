/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Putting the PMU into a domain's XML, and taking it out. Both work in place,
 * so that a second run leaves the same text.
 */

#ifndef VPMU_CTL_EDIT_H
#define VPMU_CTL_EDIT_H

#include "xml.h"

/* Each of @settings is PROP=VALUE, or PROP= for the default. */
bool edit_enable(xmlDoc *doc, char **settings, GError **error);
void edit_disable(xmlDoc *doc);

#endif
