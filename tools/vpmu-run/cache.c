/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An entry gets its name only when it is complete, and a file is used through
 * its descriptor. So runs need no lock, and may be killed at any moment.
 *
 * The access time of an entry is its last use. A file is stored with a
 * modification time of 0, so any other shows that it has been damaged.
 */

#include "cache.h"

#include <archive.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util.h"

typedef struct Entry {
    struct timespec used;
    char *path;
} Entry;

static GSList *used_paths;

void cache_key_add_file(GChecksum *key, const char *path)
{
    struct stat file = { 0 };
    g_autofree char *identity = NULL;

    stat(path, &file);
    /* Unlike the modification time, the change time cannot be set back. */
    identity = g_strdup_printf("%lu %lu %ld %ld.%ld\n", file.st_dev,
                               file.st_ino, file.st_size, file.st_ctim.tv_sec,
                               file.st_ctim.tv_nsec);
    g_checksum_update(key, (guchar *)identity, -1);
}

static int remove_one(const char *path, const struct stat *file, int type,
                      struct FTW *walk)
{
    remove(path);
    return 0;
}

void cache_remove(const char *path)
{
    nftw(path, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}

static int newest_first(const void *a, const void *b)
{
    const struct timespec *x = &((const Entry *)a)->used;
    const struct timespec *y = &((const Entry *)b)->used;

    return x->tv_sec != y->tv_sec ? y->tv_sec - x->tv_sec
                                  : y->tv_nsec - x->tv_nsec;
}

static void trim(const char *folder, unsigned keep)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    const char *name;

    while (listing && (name = g_dir_read_name(listing))) {
        Entry entry = { .path = g_build_filename(folder, name, NULL) };
        struct stat file = { 0 };

        lstat(entry.path, &file);
        entry.used = file.st_atim;
        g_array_append_val(entries, entry);
    }
    g_array_sort(entries, newest_first);
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *path = g_array_index(entries, Entry, i).path;

        if (i >= keep) {
            cache_remove(path);
        }
    }
}

char *cache_entry(const char *shelf, unsigned capacity, GChecksum *key)
{
    g_autofree char *base =
        g_canonicalize_filename(g_get_user_cache_dir(), NULL);
    g_autofree char *folder = g_build_filename(base, "vpmu/run", shelf, NULL);
    char *path = g_build_filename(folder, g_checksum_get_string(key), NULL);
    const struct timespec access_only[] = {
        { .tv_nsec = UTIME_NOW }, { .tv_nsec = UTIME_OMIT }
    };
    struct stat file;

    if (!stat(path, &file) && S_ISREG(file.st_mode) && file.st_mtime) {
        unlink(path);
    }
    if (utimensat(AT_FDCWD, path, access_only, 0)) {
        g_mkdir_with_parents(folder, 0755);
        trim(folder, capacity - 1);
    }
    used_paths = g_slist_prepend(used_paths, g_strdup(path));
    return path;
}

void cache_remove_used_entries(void)
{
    for (GSList *link = used_paths; link; link = link->next) {
        cache_remove(link->data);
    }
}

int cache_open_draft(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);

    return open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

void cache_store(int draft, const char *path)
{
    g_autofree char *nameless = descriptor_path(draft);

    futimens(draft, (struct timespec[]) { { .tv_nsec = UTIME_NOW }, {} });
    if (linkat(AT_FDCWD, nameless, AT_FDCWD, path, AT_SYMLINK_FOLLOW)) {
        g_debug("another run was quicker to store %s", path);
    }
}

static bool unpack(GBytes *packed, int fd)
{
    struct archive *reader = archive_read_new();
    struct archive_entry *entry;
    gsize size;
    const void *data = g_bytes_get_data(packed, &size);
    bool ok;

    archive_read_support_filter_all(reader);
    archive_read_support_format_raw(reader);
    ok = archive_read_open_memory(reader, data, size) == ARCHIVE_OK &&
         archive_read_next_header(reader, &entry) == ARCHIVE_OK &&
         archive_read_data_into_fd(reader, fd) == ARCHIVE_OK;
    archive_read_free(reader);
    return ok;
}

/* Returns @fd with the data in it, or closes it and returns -1. */
static int fill(int fd, GBytes *packed)
{
    if (fd >= 0 && !(unpack(packed, fd) && !fdatasync(fd))) {
        close(fd);
        return -1;
    }
    return fd;
}

int cache_open_unpacked(const char *shelf, unsigned capacity,
                        const char *source, GBytes *packed)
{
    g_autoptr(GChecksum) key = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *path = NULL;
    int fd;

    cache_key_add_file(key, source);
    path = cache_entry(shelf, capacity, key);
    fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        return fd;
    }
    fd = fill(cache_open_draft(path), packed);
    if (fd < 0) {
        return fill(memory_file(), packed);
    }
    cache_store(fd, path);
    return fd;
}
