/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is slow to derive from a kernel, kept in the user's cache folder. */

#ifndef VPMU_RUN_CACHE_H
#define VPMU_RUN_CACHE_H

#include <glib.h>

/* Add to @key what changes whenever the file does. */
void cache_key_add_file(GChecksum *key, const char *path);

/*
 * Where the entry with @key belongs. Makes room for it, so that @shelf holds no
 * more than the @capacity entries that were used last.
 */
char *cache_entry(const char *shelf, unsigned capacity, GChecksum *key);

/* A file with no name yet, for the entry at @path; -1 without a cache. */
int cache_open_draft(const char *path);

/* Make the complete @draft that entry. */
void cache_store(int draft, const char *path);

/*
 * Open a file that holds @packed, which is part of @source, decompressed.
 * Returns -1 if it is damaged. Works, more slowly, without a cache.
 */
int cache_open_unpacked(const char *shelf, unsigned capacity,
                        const char *source, GBytes *packed);

void cache_remove(const char *path);

/*
 * Remove every entry that this process has looked up. A checksum would double
 * the time of a run, so after a failed boot any of them may be the cause.
 */
void cache_remove_used_entries(void);

#endif
