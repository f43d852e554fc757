/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "kernel.h"

#include <fcntl.h>

#include "bzimage.h"
#include "cache.h"
#include "config.h"
#include "modules.h"
#include "util.h"

#define FOLDER_IMAGE "/vmlinuz"
#define TREE_IMAGE "/arch/x86/boot/bzImage"

enum { CACHED_KERNELS = 6 };

/* That of an installation, then those of a checkout's build folder. */
static const char *const default_kernels[] = {
    "lib/vpmu/kernel", "kernels/latest", "kernels/6.12", "kernels/6.1",
};

static char *default_kernel(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(default_kernels); i++) {
        g_autofree char *path = installed_path(default_kernels[i]);

        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            return g_steal_pointer(&path);
        }
    }
    fail("%s holds no kernel; run make, install again, or give --kernel",
         installed_path("."));
}

static char *find_image(const char *path)
{
    static const char *const endings[] = { "", FOLDER_IMAGE, TREE_IMAGE };

    for (size_t i = 0; *path && i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *image = g_strconcat(path, endings[i], NULL);

        if (g_file_test(image, G_FILE_TEST_IS_REGULAR)) {
            return realpath(image, NULL);
        }
    }
    return NULL;
}

/*
 * Under emulation, a kernel spends half of its boot on unpacking itself. But in
 * many, 6.1 among them, xen_prepare_pvh() runs code that KASAN has instrumented
 * before there is any shadow memory.
 */
static int open_fastest_form(const char *path, GBytes *payload,
                             const char *config)
{
    int fd = cache_open_unpacked("kernels", CACHED_KERNELS, path, payload);

    if (fd >= 0) {
        if (bzimage_payload_has_pvh(fd) &&
            (config_excludes_kasan(config) || !bzimage_payload_has_kasan(fd))) {
            return fd;
        }
        close(fd);
    }
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* The build tree that holds @image, or NULL. */
static char *find_tree(const char *image)
{
    return g_str_has_suffix(image, TREE_IMAGE)
           ? g_strndup(image, strlen(image) - strlen(TREE_IMAGE)) : NULL;
}

/* vmlinuz goes with config, and vmlinuz-RELEASE with config-RELEASE. */
static char *find_config(const char *image, const char *tree)
{
    const char *name = strrchr(image, '/');

    if (tree) {
        return g_build_filename(tree, ".config", NULL);
    }
    if (!g_str_has_prefix(name, FOLDER_IMAGE)) {
        return NULL;
    }
    return g_strdup_printf("%.*s/config%s", (int)(name - image), image,
                           name + strlen(FOLDER_IMAGE));
}

static char *find_modules(const char *image, const char *release)
{
    g_autofree char *beside = g_path_get_dirname(image);
    g_autofree char *above = g_path_get_dirname(beside);
    const char *prefixes[] = { beside, above, "/" };

    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        g_autofree char *path = g_build_filename(prefixes[i], "lib/modules",
                                                 release, NULL);

        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            return g_steal_pointer(&path);
        }
    }
    return NULL;
}

void kernel_open(Kernel *kernel, const char *path, bool network)
{
    g_autofree char *chosen = path ? g_strdup(path) : default_kernel();
    g_autofree char *image_path = find_image(chosen);
    g_autofree char *release = NULL;
    g_autofree char *tree = NULL;
    g_autofree char *config = NULL;
    g_autoptr(GBytes) image = image_path ? map_file(image_path) : NULL;
    g_autoptr(GBytes) payload =
        image && bzimage_is_one(image) ? bzimage_payload(image) : NULL;

    if (!payload) {
        fail("--kernel: '%s' is not a bzImage, a built kernel tree, or a "
             "folder that holds vmlinuz", chosen);
    }
    tree = find_tree(image_path);
    config = find_config(image_path, tree);
    config_check(config, network);
    release = bzimage_release(image);
    kernel->image = open_fastest_form(image_path, payload, config);
    kernel->module_directory = tree ? modules_index_tree(tree, release)
                                    : find_modules(image_path, release);
    kernel->path = g_steal_pointer(&image_path);
}
