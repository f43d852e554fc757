/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host's TSC, which is also a TCG guest's. */

#ifndef VPMU_RUN_TSC_H
#define VPMU_RUN_TSC_H

#include <stdint.h>

/* Blocks for a few milliseconds. Preemption does not change the result. */
uint32_t tsc_measure_khz(void);

#endif
