/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest's first files: its init, and the modules that it needs. */

#ifndef VPMU_RUN_INITRAMFS_H
#define VPMU_RUN_INITRAMFS_H

#include "kernel.h"

/* Returns an open file. */
int initramfs_build(const Kernel *kernel, bool network);

#endif
