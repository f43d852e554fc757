/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "mount-plan.h"

#include "protocol.h"
#include "util.h"

/* These refuse writes, and so the guest may cache them. */
static const char *const system_directories[] = {
    "/bin", "/boot", "/etc", "/gnu", "/lib", "/lib32", "/lib64", "/libx32",
    "/nix", "/opt", "/sbin", "/snap", "/usr", "/var", NULL,
};

static const char *const guest_directories[] = {
    "/dev", "/proc", "/run", "/sys", NULL,
};

static char *resolve_directory(const char *option, const char *path)
{
    g_autofree char *inside = g_strconcat(path, "/", NULL);
    char *real = realpath(*path ? inside : path, NULL);

    if (!real) {
        fail("%s: cannot resolve directory '%s': %m", option, path);
    }
    return real;
}

static bool is_within(const char *path, const char *directory)
{
    size_t length = strlen(directory);

    return g_str_has_prefix(path, directory) &&
           (!path[length] || path[length] == '/' || length == 1);
}

/* Unlike /run and /dev/shm, these cannot take a mount point. */
static bool is_kernel_filesystem(const char *path)
{
    return is_within(path, "/proc") || is_within(path, "/sys") ||
           (is_within(path, "/dev") && !is_within(path, "/dev/shm"));
}

static int compare_paths(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

/* @plan maps each path to its MountMode. */
static void set_mode(GTree *plan, const char *path, MountMode mode)
{
    g_tree_insert(plan, g_strdup(path), GINT_TO_POINTER(mode));
}

/* The mode of the deepest entry that is @path or above it. */
static MountMode get_mode(GTree *plan, const char *path)
{
    MountMode mode = MOUNT_READ_ONLY;

    for (GTreeNode *node = g_tree_node_first(plan); node;
         node = g_tree_node_next(node)) {
        if (is_within(path, g_tree_node_key(node))) {
            mode = GPOINTER_TO_INT(g_tree_node_value(node));
        }
    }
    return mode;
}

static void add_option_paths(GTree *plan, const char *option, char **paths,
                             MountMode mode)
{
    for (; *paths; paths++) {
        g_autofree char *path = resolve_directory(option, *paths);
        void *other = g_tree_lookup(plan, path);

        if (is_kernel_filesystem(path)) {
            fail("%s: the guest has its own '%s'", option, *paths);
        }
        if (other && other != GINT_TO_POINTER(mode)) {
            fail("--rw and --private both name '%s'", path);
        }
        set_mode(plan, path, mode);
    }
}

static void share_by_default(GTree *plan, const char *path)
{
    if (get_mode(plan, path) == MOUNT_READ_ONLY &&
        !g_strv_contains(system_directories, path) &&
        !g_strv_contains(guest_directories, path) &&
        !g_file_test(path, G_FILE_TEST_IS_SYMLINK) &&
        g_file_test(path, G_FILE_TEST_IS_DIR)) {
        set_mode(plan, path, MOUNT_SHARED);
    }
}

/*
 * Skip a mount that repeats its parent's mode, as rename() and link() cannot
 * cross one. The mount of / does not cover the guest's own directories.
 */
static gboolean append_mount(void *path, void *mode, void *opaque)
{
    GPtrArray *mounts = opaque;

    for (int i = mounts->len - 1; i > 0; i--) {
        const char *parent = mounts->pdata[i];

        if (is_within(path, parent + 1)) {
            if (*parent == GPOINTER_TO_INT(mode)) {
                return FALSE;
            }
            break;
        }
    }
    g_ptr_array_add(mounts, g_strdup_printf("%c%s", GPOINTER_TO_INT(mode),
                                            (char *)path));
    return FALSE;
}

void mount_plan_build(Options *options, char **shared, char **private)
{
    g_autoptr(GTree) plan = g_tree_new_full(compare_paths, NULL, g_free, NULL);
    GPtrArray *mounts = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_autoptr(GDir) root = g_dir_open("/", 0, NULL);
    const char *name;

    options->directory = resolve_directory("working directory", ".");
    add_option_paths(plan, "--rw", shared, MOUNT_SHARED);
    add_option_paths(plan, "--private", private, MOUNT_PRIVATE);
    if (!is_kernel_filesystem(options->directory) &&
        !g_tree_lookup(plan, options->directory)) {
        set_mode(plan, options->directory, MOUNT_SHARED);
    }
    while (root && (name = g_dir_read_name(root))) {
        g_autofree char *path = g_strconcat("/", name, NULL);

        share_by_default(plan, path);
    }
    share_by_default(plan, "/var/tmp");
    if (!g_tree_lookup(plan, "/")) {
        set_mode(plan, "/", MOUNT_READ_ONLY);
    }
    g_tree_foreach(plan, append_mount, mounts);
    options->mounts = (char **)g_ptr_array_free(mounts, FALSE);
}
