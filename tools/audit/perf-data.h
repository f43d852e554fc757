/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The parser of perf.data, whose format is in Linux's
 * tools/perf/Documentation/perf.data-file-format.txt.
 */

#ifndef VPMU_AUDIT_PERF_DATA_H
#define VPMU_AUDIT_PERF_DATA_H

#include "hw/vpmu/util.h"
#include "recording.h"
#include "side-band.h"

/* docs/audit.md states these. */
enum {
    MAX_EVENTS = 1 << 14,
    MAX_EVENT_IDS = 1 << 20,
    MAX_SECTION_SIZE = 16 << 20,
    MAX_NAME_LENGTH = 256,
    MAX_COMPRESSION_RATIO = 4096,
};

/* The record types that perf adds to the kernel's. */
enum {
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
};

/* A read past the end returns 0 and sets @overrun. */
typedef struct Cursor {
    const guint8 *data;
    size_t size;
    bool big_endian;
    bool overrun;
} Cursor;

static inline Cursor cursor_slice(Cursor *cursor, guint64 size)
{
    Cursor slice = *cursor;

    cursor->overrun |= size > cursor->size;
    slice.size = MIN(size, cursor->size);
    cursor->data += slice.size;
    cursor->size -= slice.size;
    return slice;
}

static inline void cursor_skip(Cursor *cursor, guint64 size)
{
    cursor_slice(cursor, size);
}

/* Read an unsigned integer of @size bytes. */
static inline guint64 cursor_read(Cursor *cursor, size_t size)
{
    Cursor field = cursor_slice(cursor, size);
    guint64 value = 0;

    if (field.size == size) {
        memcpy(&value, field.data, size);
    }
    return cursor->big_endian ? GUINT64_FROM_BE(value) >> (64 - 8 * size)
                              : GUINT64_FROM_LE(value);
}

typedef struct Record {
    guint32 type;
    guint16 misc;
    Cursor body;
    bool from_ring;         /* known to be the kernel's by where it is stored */
} Record;

typedef struct Parser {
    Recording *recording;
    const char *path;       /* of the file being read, for messages */
    bool big_endian;
    GTree *events_by_id;
    size_t id_count;
    unsigned part_count;    /* the paths that have been read */
    unsigned event_count;   /* in the path being read */
    GHashTable *pmu_names;  /* by attr.type */
    SideBand *side_band;
    gint64 reported_losses; /* the sum of all LOST and LOST_SAMPLES records */
    /* LOST_SAMPLES by event, which are the kernel's if a round ends later. */
    GHashTable *pending_losses;
} Parser;

#define PARSER_FAIL(parser, error, format, ...) \
    VPMU_FAIL(error, "'%s' " format, (parser)->path, ## __VA_ARGS__)

/* perf-file.c: read a file, or the directory that --threads writes. */
bool parser_read_path(Parser *parser, const char *path, GError **error);
bool parser_read_bytes(Parser *parser, int fd, void *buffer, size_t size,
                       guint64 offset, GError **error);

/* perf-stream.c: pass each record of this extent to parser_add_record(). */
bool parser_read_records(Parser *parser, int fd, guint64 offset, guint64 size,
                         bool from_ring, GError **error);

/* perf-records.c */
bool parser_add_record(Parser *parser, Record *record, GError **error);

/* perf-metadata.c */
bool parser_add_event(Parser *parser, Cursor attr, Cursor ids, GError **error);
RecordedEvent *parser_find_event(const Parser *parser, guint64 id);
void parser_set_event_name(RecordedEvent *event, Cursor name);
bool parser_uses_feature(guint64 feature);
void parser_add_feature(Parser *parser, guint64 feature, Cursor data);

#endif
