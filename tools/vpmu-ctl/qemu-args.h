/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How to run our QEMU, and how the device appears among its arguments.
 */

#ifndef VPMU_CTL_QEMU_ARGS_H
#define VPMU_CTL_QEMU_ARGS_H

#include <glib.h>
#include <stdbool.h>

/* Below the prefix. */
#define QEMU_PROGRAM "bin/vpmu-qemu"
#define WRAPPER_PROGRAM "libexec/vpmu/vpmu-emulator"

/* In "-global vpmu.PROP=VALUE", QEMU takes the value as it is, commas too. */
#define GLOBAL_PREFIX "vpmu."

/* The properties whose value is a file that QEMU empties when it starts. */
extern const char *const file_properties[];

/* @path, which starts from the folder of the running program. */
char *path_from_self(const char *path, GError **error);

/* Whether this option and its value add the device, or set a property. */
bool is_vpmu_device(const char *option, const char *value);
bool is_vpmu_global(const char *option, const char *value);

/* @text as one value in a QEMU option, where a comma would end it. */
char *qemu_escape(const char *text);

/* A user's value, as the device spells it. */
char *property_value(const char *property, const char *typed);

/* The value of -global for a user's PROP=VALUE, which may be in any case. */
char *global_for_setting(const char *setting, GError **error);

/* Whether a value of -global is for the same property as @global. */
bool is_same_property(const char *value, const char *global);

#endif
