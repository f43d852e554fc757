/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The terminal that vpmu-run is on, if any. */

#ifndef VPMU_RUN_TERMINAL_H
#define VPMU_RUN_TERMINAL_H

#include "protocol.h"

/* See what the standard streams are, so that the guest can have the like. */
void terminal_survey(StreamLayout *layout);

/* Pass every key on to the guest, but for Ctrl-], which raises SIGQUIT. */
void terminal_make_raw(const StreamLayout *layout);
void terminal_restore(void);

bool terminal_get_size(struct winsize *size);

#endif
