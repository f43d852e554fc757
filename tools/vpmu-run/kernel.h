/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the guest's kernel, and gets it into the form that boots fastest. */

#ifndef VPMU_RUN_KERNEL_H
#define VPMU_RUN_KERNEL_H

#include <stdbool.h>

typedef struct Kernel {
    char *path;             /* of the bzImage */
    int image;              /* an open file for QEMU's -kernel */
    char *module_directory; /* indexed by depmod, or NULL */
} Kernel;

/* @path is what --kernel accepts, or NULL for the newest kernel set up. */
void kernel_open(Kernel *kernel, const char *path, bool network);

#endif
