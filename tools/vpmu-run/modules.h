/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest kernel's modules. */

#ifndef VPMU_RUN_MODULES_H
#define VPMU_RUN_MODULES_H

#include <glib.h>

/*
 * A folder that looks as if the modules of a build tree had been installed, or
 * NULL if it has none. The tree is only read.
 */
char *modules_index_tree(const char *tree, const char *release);

/*
 * The files to load for @names, each after those that it needs. What is built
 * in or missing is left out.
 */
char **modules_resolve(const char *directory, const char *const *names);

/* An index of depmod's, with its paths leading through KERNEL_MODULES. */
GBytes *modules_divert_index(const char *path);

/* The module as the kernel takes it, decompressed. */
GBytes *modules_read(const char *path);

#endif
