/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "snapshot.h"

#include <fcntl.h>

#include "cache.h"
#include "util.h"

enum { CACHED_BOOTS = 6 };

/* Their values name things on the host, of which a stream holds nothing. */
static const char *const host_options[] = {
    "-chardev", "-fsdev", "-kernel", "-initrd", NULL,
};

static const char *const migration_arguments[] = {
    /* In this format, pages that are empty cost the loader nothing. */
    "-global", "migration.mapped-ram=on",
    "-global", "migration.x-events=on",
    "-global", "migration.x-max-bandwidth=0",
    NULL,
};

static const char *const load_arguments[] = { "-incoming", "defer", NULL };

static void add_text(GChecksum *key, const char *text)
{
    g_checksum_update(key, (const guchar *)text, strlen(text) + 1);
}

static char *find_entry(const Machine *machine, const Kernel *kernel,
                        int initramfs)
{
    /* The quickest that GLib has, and nobody else chooses the input. */
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_MD5);
    g_autofree char *initramfs_path = descriptor_path(initramfs);
    g_autoptr(GBytes) files = map_file(initramfs_path);
    g_autofree char *host_boot = NULL;
    char **argv = (char **)machine->argv->pdata;

    /* The guest has measured this host's TSC, and the file is never synced. */
    g_file_get_contents("/proc/sys/kernel/random/boot_id", &host_boot, NULL,
                        NULL);
    add_text(key, host_boot ?: "");
    cache_key_add_file(key, argv[0]);
    cache_key_add_file(key, kernel->path);
    g_checksum_update(key, g_bytes_get_data(files, NULL),
                      g_bytes_get_size(files));
    for (guint i = 1; i < machine->argv->len; i++) {
        if (!g_strv_contains(host_options, argv[i - 1])) {
            add_text(key, argv[i]);
        }
    }
    return cache_entry("boots", CACHED_BOOTS, key);
}

void snapshot_open(Snapshot *snapshot, Machine *machine, const Kernel *kernel,
                   int initramfs)
{
    g_autofree char *their_path = NULL;
    int theirs;

    snapshot->path = find_entry(machine, kernel, initramfs);
    snapshot->file = open(snapshot->path, O_RDONLY | O_CLOEXEC);
    if (snapshot->file >= 0) {
        snapshot->state = SNAPSHOT_FOUND;
        machine_add_list(machine, load_arguments);
    } else {
        snapshot->file = cache_open_draft(snapshot->path);
        if (snapshot->file < 0) {
            return;
        }
        snapshot->state = SNAPSHOT_WANTED;
    }
    machine_add_list(machine, migration_arguments);
    theirs = fcntl(snapshot->file, F_DUPFD_CLOEXEC, 0);
    g_array_append_val(machine->inherited, theirs);
    their_path = descriptor_path(theirs);
    snapshot->uri = g_strconcat("file:", their_path, NULL);
}
