/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the guest's init is told of the command, once it has booted. */

#ifndef VPMU_RUN_JOB_H
#define VPMU_RUN_JOB_H

#include "kernel.h"
#include "options.h"
#include "protocol.h"

GBytes *job_pack(const Options *options, const Kernel *kernel,
                 const StreamLayout *streams);

void job_append_list(GByteArray *bytes, char **list);

#endif
