/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells the user how a run went. */

#ifndef VPMU_RUN_VERDICT_H
#define VPMU_RUN_VERDICT_H

#include "run.h"

/* Writes the results, reports what went wrong, and returns the exit status. */
int verdict_give(Run *run);

#endif
