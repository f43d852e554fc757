/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "modules.h"

#include <libkmod.h>
#include <stdio.h>

#include "cache.h"
#include "protocol.h"
#include "util.h"

enum { CACHED_TREES = 8, CACHED_MODULES = 96 };

/* modules.order names the object files in some versions. */
static char **list_tree_modules(const char *tree)
{
    g_autofree char *order = g_build_filename(tree, "modules.order", NULL);
    g_autofree char *text = NULL;
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_auto(GStrv) lines = NULL;

    g_file_get_contents(order, &text, NULL, NULL);
    lines = g_strsplit(text ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        const char *dot = strrchr(*line, '.');

        if (dot) {
            g_autofree char *path = g_strdup_printf("%s/%.*s.ko", tree,
                                                    (int)(dot - *line), *line);

            g_strv_builder_add(paths, path);
        }
    }
    return g_strv_builder_end(paths);
}

static void link_into(const char *folder, const char *target)
{
    g_autofree char *link = g_strconcat(folder, strrchr(target, '/'), NULL);

    if (!access(target, F_OK) && symlink(target, link)) {
        fail("cannot make %s: %m", link);
    }
}

static void write_index(const char *root, const char *tree, char **modules,
                        const char *release)
{
    static const char *const lists[] = {
        "modules.order", "modules.builtin", "modules.builtin.modinfo",
    };
    const char *depmod[] = { "/sbin/depmod", "-b", root, release, NULL };
    g_autofree char *folder = g_build_filename(root, "lib/modules", release,
                                               NULL);

    g_mkdir_with_parents(folder, 0755);
    for (; *modules; modules++) {
        link_into(folder, *modules);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_autofree char *list = g_build_filename(tree, lists[i], NULL);

        link_into(folder, list);
    }
    g_free(program_output(depmod));
}

char *modules_index_tree(const char *tree, const char *release)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    g_auto(GStrv) modules = list_tree_modules(tree);
    g_autofree char *root = NULL;

    if (!*modules) {
        return NULL;
    }
    g_checksum_update(key, (const guchar *)tree, -1);
    g_checksum_update(key, (const guchar *)release, -1);
    for (char **module = modules; *module; module++) {
        cache_key_add_file(key, *module);
    }
    root = cache_entry("trees", CACHED_TREES, key);
    if (access(root, F_OK)) {
        g_autofree char *draft = g_strconcat(root, ".XXXXXX", NULL);

        if (!g_mkdtemp_full(draft, 0755)) {
            fail("--kernel: cannot index the tree's modules in %s: %m; set "
                 "XDG_CACHE_HOME to a writable folder", g_get_user_cache_dir());
        }
        write_index(draft, tree, modules, release);
        /* Another run may have been quicker. */
        if (rename(draft, root)) {
            cache_remove(draft);
        }
    }
    return g_build_filename(root, "lib/modules", release, NULL);
}

static void add_with_dependencies(GPtrArray *paths, struct kmod_module *module)
{
    const char *path = kmod_module_get_path(module);
    struct kmod_list *needs, *item;

    if (!path ||
        g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL)) {
        return;
    }
    needs = kmod_module_get_dependencies(module);
    kmod_list_foreach(item, needs) {
        struct kmod_module *needed = kmod_module_get_module(item);

        add_with_dependencies(paths, needed);
        kmod_module_unref(needed);
    }
    kmod_module_unref_list(needs);
    g_ptr_array_add(paths, g_strdup(path));
}

char **modules_resolve(const char *directory, const char *const *names)
{
    static const char *const no_configuration[] = { NULL };
    struct kmod_ctx *index =
        directory ? kmod_new(directory, no_configuration) : NULL;
    GPtrArray *paths = g_ptr_array_new();

    for (; index && *names; names++) {
        struct kmod_module *module;

        if (!kmod_module_new_from_name(index, *names, &module)) {
            add_with_dependencies(paths, module);
            kmod_module_unref(module);
        }
    }
    kmod_unref(index);
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, FALSE);
}

GBytes *modules_divert_index(const char *path)
{
    static const char from[] = "kernel/", to[] = "../" KERNEL_MODULES "/";
    /* A path follows a space, or a big-endian number below 65536. */
    enum { LENGTH = sizeof(from) - 1, LOOK_BACK = 3 };
    gsize size;
    char *index = g_bytes_unref_to_data(map_file(path), &size);
    char *at = index;

    /* The binary index is full of offsets. */
    G_STATIC_ASSERT(sizeof(to) == sizeof(from));
    while (size && (at = memmem(at, index + size - at, from, LENGTH))) {
        if (at - index < LOOK_BACK || g_ascii_isspace(at[-1]) ||
            !at[-LOOK_BACK]) {
            memcpy(at, to, LENGTH);
        }
        at += LENGTH;
    }
    return g_bytes_new_take(index, size);
}

GBytes *modules_read(const char *path)
{
    g_autoptr(GBytes) file = map_file(path);
    g_autofree char *unpacked = NULL;
    GBytes *module;
    int fd;

    if (g_str_has_suffix(path, ".ko")) {
        return g_steal_pointer(&file);
    }
    fd = cache_open_unpacked("modules", CACHED_MODULES, path, file);
    if (fd < 0) {
        fail("cannot decompress %s", path);
    }
    unpacked = descriptor_path(fd);
    module = map_file(unpacked);
    close(fd);
    return module;
}
