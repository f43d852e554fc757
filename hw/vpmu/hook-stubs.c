/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For every emulator but the x86 system ones.
 */

#include "qemu/osdep.h"
#include "hw/vpmu/hooks.h"

void vpmu_create_early(void)
{
}

bool vpmu_create_early_json(QDict *options)
{
    return false;
}
