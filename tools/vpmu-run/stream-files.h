/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The standard streams that are regular files, which the guest opens by 9p. */

#ifndef VPMU_RUN_STREAM_FILES_H
#define VPMU_RUN_STREAM_FILES_H

#include "protocol.h"

/* Fill in layout->files, with a duplicate of each descriptor for QEMU. */
void stream_files_export(StreamLayout *layout);

/* Leave @stream at the @offset at which the command left it. */
void stream_files_set_offset(int stream, int64_t offset);

#endif
