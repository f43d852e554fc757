/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The header and the sections of a perf.data file or directory. */

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf-data.h"

enum {
    PIPE_HEADER_SIZE = 16,
    FILE_HEADER_SIZE = 104,
    HEADER_SIZE_WITHOUT_FEATURES = 72,
    SECTION_ENTRY_SIZE = 16,
    FEATURE_DIR_FORMAT = 24,
};

typedef struct Section {
    guint64 offset, size;
} Section;

typedef struct InputFile {
    int fd;
    guint64 size;
} InputFile;

static void close_input(InputFile *file)
{
    if (file->fd >= 0) {
        close(file->fd);
    }
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(InputFile, close_input)

static bool open_input(InputFile *file, const char *path, GError **error)
{
    struct stat status;

    /* Without O_NONBLOCK, a FIFO would block until it had a writer. */
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file->fd < 0 || fstat(file->fd, &status)) {
        return VPMU_FAIL(error, "cannot read '%s': %m", path);
    }
    file->size = status.st_size;
    return S_ISREG(status.st_mode) ||
           VPMU_FAIL(error, "'%s' is not a regular file", path);
}

bool parser_read_bytes(Parser *parser, int fd, void *buffer, size_t size,
                       guint64 offset, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(fd, (char *)buffer + done, size - done,
                              offset + done);

        if (count < 0) {
            return VPMU_FAIL(error, "cannot read '%s': %m", parser->path);
        }
        if (!count) {
            return PARSER_FAIL(parser, error, "was truncated while being read");
        }
        done += count;
    }
    return true;
}

static Section parse_section(Cursor *cursor)
{
    guint64 offset = cursor_read(cursor, 8);

    return (Section) { offset, cursor_read(cursor, 8) };
}

static bool check_section(Parser *parser, const InputFile *file,
                          Section section, const char *name, GError **error)
{
    return !section.size ||
           (section.offset <= file->size &&
            section.size <= file->size - section.offset) ||
           PARSER_FAIL(parser, error, "is truncated: its %s section ends "
                       "beyond its %" PRIu64 " bytes", name, file->size);
}

/* Returns the buffer that @cursor points into, or NULL on an error. */
static void *load_section(Parser *parser, const InputFile *file,
                          Section section, const char *name, Cursor *cursor,
                          GError **error)
{
    g_autofree guint8 *buffer = NULL;

    if (!check_section(parser, file, section, name, error)) {
        return NULL;
    }
    if (section.size > MAX_SECTION_SIZE) {
        (void)PARSER_FAIL(parser, error, "exceeds the limit of %d MiB for its "
                          "%s section", MAX_SECTION_SIZE >> 20, name);
        return NULL;
    }
    buffer = g_malloc(section.size + 1);
    *cursor = (Cursor) { buffer, section.size, parser->big_endian };
    return parser_read_bytes(parser, file->fd, buffer, section.size,
                             section.offset, error)
           ? g_steal_pointer(&buffer) : NULL;
}

/* An entry is a perf_event_attr of any size, then the section of its IDs. */
static bool read_attrs(Parser *parser, const InputFile *file, Section section,
                       guint64 entry_size, GError **error)
{
    Cursor entries;
    g_autofree void *buffer =
        load_section(parser, file, section, "attribute", &entries, error);

    if (!buffer) {
        return false;
    }
    if (entry_size <= SECTION_ENTRY_SIZE || entries.size % entry_size) {
        return PARSER_FAIL(parser, error, "is damaged: attr_size is %" PRIu64
                           " for a section of %zu bytes", entry_size,
                           entries.size);
    }
    while (entries.size) {
        Cursor attr = cursor_slice(&entries, entry_size - SECTION_ENTRY_SIZE);
        Cursor ids;
        g_autofree void *id_buffer = load_section(
            parser, file, parse_section(&entries), "ID", &ids, error);

        if (!id_buffer || !parser_add_event(parser, attr, ids, error)) {
            return false;
        }
    }
    return true;
}

/* The table at @offset has a section for each bit of @features. */
static bool read_features(Parser *parser, const InputFile *file,
                          guint64 features, guint64 offset, GError **error)
{
    Section section = {
        offset, SECTION_ENTRY_SIZE * __builtin_popcountll(features)
    };
    Cursor table;
    g_autofree void *buffer =
        load_section(parser, file, section, "feature", &table, error);

    if (!buffer) {
        return false;
    }
    VPMU_FOR_EACH_BIT(feature, features) {
        g_autofree void *feature_buffer = NULL;
        Cursor data;

        section = parse_section(&table);
        if (parser_uses_feature(feature)) {
            feature_buffer =
                load_section(parser, file, section, "feature", &data, error);
            if (!feature_buffer) {
                return false;
            }
            parser_add_feature(parser, feature, data);
        }
    }
    return true;
}

/*
 * perf writes the data size last, so 0 marks an unfinished file, which has no
 * table of features.  The table starts with an offset within the file, and the
 * header of a record is no such number.
 */
static bool has_feature_table(Parser *parser, const InputFile *file,
                              guint64 offset)
{
    Cursor table;
    g_autofree void *buffer = load_section(
        parser, file, (Section) { offset, SECTION_ENTRY_SIZE }, "feature",
        &table, NULL);
    guint64 first_offset = buffer ? parse_section(&table).offset : 0;

    return first_offset > offset && first_offset <= file->size;
}

static bool read_sections(Parser *parser, const InputFile *file, Cursor *header,
                          bool *has_ring_files, GError **error)
{
    guint64 entry_size = cursor_read(header, 8);
    Section attrs = parse_section(header);
    Section data = parse_section(header);
    guint64 features;

    cursor_skip(header, SECTION_ENTRY_SIZE);    /* the obsolete event_types */
    features = cursor_read(header, 8);
    *has_ring_files = features & VPMU_BIT(FEATURE_DIR_FORMAT);
    if (!data.size && !has_feature_table(parser, file, data.offset)) {
        return PARSER_FAIL(parser, error,
                           "is truncated: perf record did not finish it");
    }
    return check_section(parser, file, data, "data", error) &&
           read_attrs(parser, file, attrs, entry_size, error) &&
           read_features(parser, file, features, data.offset + data.size,
                         error) &&
           parser_read_records(parser, file->fd, data.offset, data.size, false,
                               error);
}

/* The first version of the magic number is the same in either byte order. */
static bool has_magic(const guint8 *bytes)
{
    return !memcmp(bytes, "PERFILE2", 8) || !memcmp(bytes, "2ELIFREP", 8) ||
           !memcmp(bytes, "PERFFILE", 8);
}

static bool read_file(Parser *parser, const char *path, bool *has_ring_files,
                      GError **error)
{
    g_auto(InputFile) file = { -1 };
    guint8 bytes[FILE_HEADER_SIZE] = { };
    Cursor header = { bytes, sizeof(bytes) };
    guint64 header_size;

    parser->path = path;
    if (!open_input(&file, path, error) ||
        !parser_read_bytes(parser, file.fd, bytes,
                           MIN(file.size, sizeof(bytes)), 0, error)) {
        return false;
    }
    if (!file.size) {
        return PARSER_FAIL(parser, error, "is empty");
    }
    if (!has_magic(bytes)) {
        return PARSER_FAIL(parser, error, "is not a perf.data file: it does "
                           "not start with PERFILE2");
    }
    /* The header's size comes next, and is below 256. */
    header.big_endian = parser->big_endian = bytes[PIPE_HEADER_SIZE - 1];
    cursor_skip(&header, 8);
    header_size = cursor_read(&header, 8);
    if (file.size < MAX(header_size, PIPE_HEADER_SIZE)) {
        return PARSER_FAIL(parser, error, "is truncated in its header");
    }
    if (header_size == PIPE_HEADER_SIZE) {
        return parser_read_records(parser, file.fd, header_size,
                                   file.size - header_size, false, error);
    }
    if (header_size < HEADER_SIZE_WITHOUT_FEATURES) {
        return PARSER_FAIL(parser, error, "is damaged: its header has %" PRIu64
                           " bytes", header_size);
    }
    header.size = MIN(header.size, header_size - PIPE_HEADER_SIZE);
    return read_sections(parser, &file, &header, has_ring_files, error);
}

/* The files data.0, data.1 and so on hold the records of one ring each. */
static bool read_ring_files(Parser *parser, const char *path, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, error);
    unsigned file_count = 0;
    const char *name;

    if (!directory) {
        return false;
    }
    while ((name = g_dir_read_name(directory))) {
        file_count += g_regex_match_simple("^data\\.\\d+$", name, G_REGEX_RAW,
                                           0);
    }
    for (unsigned i = 0; i < MAX(file_count, 1); i++) {
        g_autofree char *ring_path = g_strdup_printf("%s/data.%u", path, i);
        g_auto(InputFile) file = { -1 };

        parser->path = ring_path;
        if (!open_input(&file, ring_path, error) ||
            !parser_read_records(parser, file.fd, 0, file.size, true, error)) {
            return false;
        }
    }
    return true;
}

bool parser_read_path(Parser *parser, const char *path, GError **error)
{
    bool is_directory = g_file_test(path, G_FILE_TEST_IS_DIR);
    g_autofree char *file_path =
        g_build_filename(path, is_directory ? "data" : NULL, NULL);
    bool has_ring_files = false;

    parser->event_count = 0;
    g_hash_table_remove_all(parser->pending_losses);
    if (!read_file(parser, file_path, &has_ring_files, error)) {
        return false;
    }
    if (!parser->event_count) {
        return PARSER_FAIL(parser, error, "is truncated: it has no event");
    }
    parser->part_count++;
    if (has_ring_files && !is_directory) {
        return PARSER_FAIL(parser, error, "is only the header of a --threads "
                           "recording: give its directory");
    }
    return !has_ring_files || read_ring_files(parser, path, error);
}
