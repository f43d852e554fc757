/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Copies the device's timeline to the user's file as it comes. Were QEMU to
 * write there itself, a failure could not reach our exit status.
 */

#ifndef VPMU_RUN_TIMELINE_H
#define VPMU_RUN_TIMELINE_H

#include "output.h"
#include "reader.h"

typedef struct Timeline {
    Reader reader;
    Output output;
    GString *buffer;        /* NULL if there is no timeline */
    bool whole;
} Timeline;

void timeline_start(Timeline *timeline, int pipe, const char *path);

/* Returns whether the file is whole, and prints the cause if not. */
bool timeline_finish(Timeline *timeline);

#endif
