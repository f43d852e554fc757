/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PEBS buffer as Linux sets it up for a multi-record event.
 */

#ifndef GUEST_BUFFER_H
#define GUEST_BUFFER_H

#include "event.h"

/* How many records fit, and how many make it interrupt. */
uint64_t buffer_capacity(const Attr *attr);
uint64_t buffer_threshold(const Attr *attr);

#endif
