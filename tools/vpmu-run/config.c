/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checked before the boot, as a kernel that lacks its console or its initramfs
 * has no way to say so.
 */

#include "config.h"

#include "util.h"

static const struct {
    const char *name;
    bool may_be_module;
    bool for_network;
} needs[] = {
    { "64BIT" }, { "PCI" }, { "PRINTK" }, { "SERIAL_8250_CONSOLE" },
    { "BLK_DEV_INITRD" }, { "BINFMT_ELF" }, { "MULTIUSER" }, { "FUTEX" },
    { "SIGNALFD" }, { "PROC_FS" }, { "SYSFS" }, { "DEVTMPFS" }, { "TMPFS" },
    { "UNIX98_PTYS" },
    { "VIRTIO_PCI", true }, { "VIRTIO_CONSOLE", true },
    { "NET_9P_VIRTIO", true }, { "9P_FS", true }, { "OVERLAY_FS", true },
    { "INET", false, true }, { "VIRTIO_NET", true, true },
};

static bool has(const char *config, const char *name, char value)
{
    g_autofree char *line = g_strdup_printf("\nCONFIG_%s=%c", name, value);

    return strstr(config, line);
}

/* Returns NULL for a fragment, or a file that is something else altogether. */
static char *read_config(const char *path)
{
    g_autofree char *config = NULL;

    return path && g_file_get_contents(path, &config, NULL, NULL) &&
           has(config, "X86", 'y') ? g_steal_pointer(&config) : NULL;
}

bool config_excludes_kasan(const char *path)
{
    g_autofree char *config = read_config(path);

    return config && !has(config, "KASAN", 'y');
}

void config_check(const char *path, bool network)
{
    g_autoptr(GString) missing = g_string_new(NULL);
    g_autofree char *config = read_config(path);

    if (!config) {
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(needs); i++) {
        if ((network || !needs[i].for_network) &&
            !has(config, needs[i].name, 'y') &&
            !(needs[i].may_be_module && has(config, needs[i].name, 'm'))) {
            g_string_append_printf(missing, " CONFIG_%s=y", needs[i].name);
        }
    }
    if (missing->len) {
        fail("--kernel: it cannot boot this way, as '%s' lacks%s", path,
             missing->str);
    }
}
