/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the command's writes go: to the host, nowhere, or into an error. */

#ifndef VPMU_RUN_MOUNT_PLAN_H
#define VPMU_RUN_MOUNT_PLAN_H

#include "options.h"

/* Sets the directory and mounts of @options, from --rw and --private. */
void mount_plan_build(Options *options, char **shared, char **private);

#endif
