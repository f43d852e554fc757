/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a kernel needs in order to boot this way. */

#ifndef VPMU_RUN_CONFIG_H
#define VPMU_RUN_CONFIG_H

#include <stdbool.h>

/* Fail if the configuration lacks an option. @path may be NULL, or missing. */
void config_check(const char *path, bool network);

/* Whether there is a configuration at @path, and it has KASAN off. */
bool config_excludes_kasan(const char *path);

#endif
