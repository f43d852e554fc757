/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "initramfs.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/stat.h>

#include "job.h"
#include "modules.h"
#include "util.h"

/* @link is the target of a symbolic link, and otherwise NULL. */
static void add_entry(struct archive *cpio, const char *name, mode_t mode,
                      const char *link, const void *data, size_t size)
{
    struct archive_entry *entry = archive_entry_new();

    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, mode);
    archive_entry_set_symlink(entry, link);
    archive_entry_set_size(entry, size);
    if (archive_write_header(cpio, entry) != ARCHIVE_OK ||
        archive_write_data(cpio, data, size) < 0) {
        fail("cannot make the initramfs: %s: %s", archive_error_string(cpio),
             g_strerror(archive_errno(cpio)));
    }
    archive_entry_free(entry);
}

static void add_file(struct archive *cpio, const char *name, const void *data,
                     size_t size)
{
    add_entry(cpio, name, S_IFREG | 0700, NULL, data, size);
}

static void add_bytes(struct archive *cpio, const char *name, GBytes *bytes)
{
    add_file(cpio, name, g_bytes_get_data(bytes, NULL),
             g_bytes_get_size(bytes));
}

/* @path is relative to the true folder. */
static void add_view_link(struct archive *cpio, const char *path)
{
    g_autofree char *base = g_path_get_basename(path);
    g_autofree char *name = g_build_filename(MODULE_VIEW, base, NULL);
    g_autofree char *target = g_build_filename("../" TRUE_MODULES, path, NULL);

    add_entry(cpio, name, S_IFLNK | 0777, target, NULL, 0);
}

static void add_view_index(struct archive *cpio, const char *directory,
                           const char *base)
{
    g_autofree char *path = g_build_filename(directory, base, NULL);
    g_autofree char *name = g_build_filename(MODULE_VIEW, base, NULL);
    g_autoptr(GBytes) index = modules_divert_index(path);

    add_entry(cpio, name, S_IFREG | 0644, NULL, g_bytes_get_data(index, NULL),
              g_bytes_get_size(index));
}

/* perf still finds the files of the modules that are always @loaded. */
static void add_view(struct archive *cpio, const char *directory, char **loaded)
{
    static const char *const indexes[] = {
        "modules.dep", "modules.dep.bin", NULL,
    };
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    const char *name;

    add_entry(cpio, MODULE_VIEW, S_IFDIR | 0755, NULL, NULL, 0);
    while (listing && (name = g_dir_read_name(listing))) {
        if (g_strv_contains(indexes, name)) {
            add_view_index(cpio, directory, name);
        } else if (strcmp(name, "kernel")) {
            add_view_link(cpio, name);
        }
    }
    for (; *loaded; loaded++) {
        if (g_str_has_prefix(*loaded, directory)) {
            add_view_link(cpio, *loaded + strlen(directory));
        }
    }
}

static void add_modules(struct archive *cpio, const Kernel *kernel,
                        bool network)
{
    const char *const wanted[] = {
        "virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay",
        network ? "virtio_net" : NULL, NULL,
    };
    g_auto(GStrv) paths = modules_resolve(kernel->module_directory, wanted);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GByteArray) list = g_byte_array_new();
    g_auto(GStrv) names = NULL;

    for (char **path = paths; *path; path++) {
        g_autoptr(GBytes) module = modules_read(*path);
        g_autofree char *name = g_path_get_basename(*path);

        add_bytes(cpio, name, module);
        g_strv_builder_add(builder, name);
    }
    names = g_strv_builder_end(builder);
    job_append_list(list, names);
    add_file(cpio, MODULE_LIST, list->data, list->len);
    if (kernel->module_directory) {
        add_view(cpio, kernel->module_directory, paths);
    }
}

int initramfs_build(const Kernel *kernel, bool network)
{
    g_autofree char *init_path = installed_path("libexec/vpmu/vpmu-init");
    g_autoptr(GBytes) init = map_file(init_path);
    struct archive *cpio = archive_write_new();
    int fd = memory_file();

    archive_write_set_format_cpio_newc(cpio);
    archive_write_open_fd(cpio, fd);
    add_bytes(cpio, "init", init);
    add_modules(cpio, kernel, network);
    archive_write_free(cpio);
    return fd;
}
