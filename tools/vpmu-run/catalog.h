/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Checks names against the lists that QEMU itself gives. */

#ifndef VPMU_RUN_CATALOG_H
#define VPMU_RUN_CATALOG_H

/* The value for -cpu, with the model spelled as QEMU spells it. */
char *catalog_cpu(const char *qemu, const char *cpu);

/* The value for -device, from a list of PROP=VALUE. */
char *catalog_device(const char *qemu, char **settings);

#endif
