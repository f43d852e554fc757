/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The format of a kernel's image. */

#ifndef VPMU_RUN_BZIMAGE_H
#define VPMU_RUN_BZIMAGE_H

#include <glib.h>
#include <stdbool.h>

/* The next two take only an image of which this is true. */
bool bzimage_is_one(GBytes *image);
char *bzimage_release(GBytes *image);

/* The compressed ELF file inside it, or NULL if that is cut short. */
GBytes *bzimage_payload(GBytes *image);

/* @fd has that file, unpacked. */
bool bzimage_payload_has_pvh(int fd);
bool bzimage_payload_has_kasan(int fd);

#endif
