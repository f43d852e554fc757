/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Preloaded, it makes the daemon's version that of $LIBVIRT_VERSION. */

#include <libvirt/libvirt.h>
#include <stdio.h>
#include <stdlib.h>

int virConnectGetLibVersion(virConnect *connection, unsigned long *version)
{
    unsigned major, minor, micro;

    if (sscanf(getenv("LIBVIRT_VERSION"), "%u.%u.%u", &major, &minor,
               &micro) != 3) {
        return -1;
    }
    *version = major * 1000000 + minor * 1000 + micro;
    return 0;
}
