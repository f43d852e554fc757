/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The guest kernel's command line. */

#ifndef VPMU_RUN_CMDLINE_H
#define VPMU_RUN_CMDLINE_H

#include "options.h"

/* A @tsc_khz of 0 leaves the kernel to calibrate the TSC. */
char *cmdline_build(const Options *options, uint32_t tsc_khz);

#endif
