/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Splits the data of a perf.data file into records, in constant memory. */

#include <inttypes.h>
#include <zstd.h>

#include "perf-data.h"

enum {
    HEADER_SIZE = sizeof(struct perf_event_header),
    /* A record has at most 64 KiB. */
    BUFFER_SIZE = 256 << 10,
    /* What any stream may expand to, whatever its ratio. */
    EXPANSION_ALLOWANCE = 16 << 20,
};

typedef struct Buffer {
    guint8 *data;
    size_t size;
} Buffer;

typedef struct Stream {
    Parser *parser;
    bool from_ring;
    Buffer input, decompressed;
    /* One zstd stream spans all compressed records of a file. */
    ZSTD_DStream *decompressor;
    guint64 compressed_size, decompressed_size;
    guint64 payload_size;   /* what remains to skip after the last record */
} Stream;

typedef bool RecordHandler(Stream *stream, Record *record, GError **error);

/* Leaves an incomplete record at the start of @buffer. */
static bool split_records(Stream *stream, Buffer *buffer,
                          RecordHandler *handle_record, GError **error)
{
    Cursor rest = { buffer->data, buffer->size, stream->parser->big_endian };

    while (rest.size >= HEADER_SIZE) {
        Cursor header = rest;
        Record record = { .type = cursor_read(&header, 4) };
        size_t size;

        record.misc = cursor_read(&header, 2);
        size = cursor_read(&header, 2);
        if (size < HEADER_SIZE) {
            return PARSER_FAIL(stream->parser, error, "is damaged: a record of "
                               "type %u has size %zu", record.type, size);
        }
        if (size > rest.size) {
            break;
        }
        record.body = cursor_slice(&header, size - HEADER_SIZE);
        rest = header;
        if (!handle_record(stream, &record, error)) {
            return false;
        }
        stream->payload_size -=
            cursor_slice(&rest, MIN(stream->payload_size, rest.size)).size;
    }
    memmove(buffer->data, rest.data, rest.size);
    buffer->size = rest.size;
    return true;
}

static bool is_compressed(const Record *record)
{
    return record->type == RECORD_COMPRESSED ||
           record->type == RECORD_COMPRESSED2;
}

static bool handle_decompressed_record(Stream *stream, Record *record,
                                       GError **error)
{
    if (is_compressed(record)) {
        return PARSER_FAIL(stream->parser, error,
                           "is damaged: it has nested compressed records");
    }
    record->from_ring = true;
    return parser_add_record(stream->parser, record, error);
}

static bool decompress_record(Stream *stream, Cursor data, GError **error)
{
    Buffer *buffer = &stream->decompressed;
    ZSTD_inBuffer input = { data.data, data.size };
    ZSTD_outBuffer output;

    if (!stream->decompressor) {
        stream->decompressor = ZSTD_createDStream();
        if (!stream->decompressor) {
            return VPMU_FAIL(error, "no memory for a zstd decompressor");
        }
        buffer->data = g_malloc(BUFFER_SIZE);
    }
    stream->compressed_size += data.size;
    do {
        size_t result;

        output = (ZSTD_outBuffer) { buffer->data, BUFFER_SIZE, buffer->size };
        result = ZSTD_decompressStream(stream->decompressor, &output, &input);
        if (ZSTD_isError(result)) {
            return PARSER_FAIL(stream->parser, error, "is damaged: zstd: %s",
                               ZSTD_getErrorName(result));
        }
        stream->decompressed_size += output.pos - buffer->size;
        buffer->size = output.pos;
        if (stream->decompressed_size > EXPANSION_ALLOWANCE +
            stream->compressed_size * MAX_COMPRESSION_RATIO) {
            return PARSER_FAIL(stream->parser, error, "exceeds the limit of %d "
                               "for the compression ratio",
                               MAX_COMPRESSION_RATIO);
        }
        if (!split_records(stream, buffer, handle_decompressed_record, error)) {
            return false;
        }
    } while (input.pos < input.size || output.pos == output.size);
    return true;
}

static bool handle_file_record(Stream *stream, Record *record, GError **error)
{
    Cursor *body = &record->body;

    switch (record->type) {
    case RECORD_COMPRESSED:
        return decompress_record(stream, *body, error);
    case RECORD_COMPRESSED2:
        return decompress_record(
            stream, cursor_slice(body, cursor_read(body, 8)), error);
    /* The size in the header of these two leaves out their payload. */
    case RECORD_AUXTRACE:
        stream->payload_size = cursor_read(body, 8);
        return true;
    case RECORD_TRACING_DATA:
        /* But old versions of simpleperf put this one inside the record. */
        if (body->size <= 8) {
            stream->payload_size = (cursor_read(body, 4) + 7) & ~7ull;
        }
        return true;
    default:
        record->from_ring = stream->from_ring;
        return parser_add_record(stream->parser, record, error);
    }
}

/* With 2>&1, perf's closing messages follow the records of a pipe. */
static bool holds_only_messages(const Buffer *buffer)
{
    static const char prefix[] = "[ perf record: ";

    return buffer->size >= strlen(prefix) &&
           !memcmp(buffer->data, prefix, strlen(prefix)) &&
           !memchr(buffer->data, 0, buffer->size);
}

static bool read_stream(Stream *stream, int fd, guint64 offset, guint64 end,
                        GError **error)
{
    Parser *parser = stream->parser;
    Buffer *buffer = &stream->input;

    while (stream->payload_size < end - offset) {
        size_t read_size;

        offset += stream->payload_size;
        stream->payload_size = 0;
        read_size = MIN(BUFFER_SIZE - buffer->size, end - offset);
        if (!parser_read_bytes(parser, fd, buffer->data + buffer->size,
                               read_size, offset, error)) {
            return false;
        }
        offset += read_size;
        buffer->size += read_size;
        if (!split_records(stream, buffer, handle_file_record, error)) {
            return false;
        }
    }
    return ((!buffer->size || holds_only_messages(buffer)) &&
            stream->payload_size == end - offset) ||
           PARSER_FAIL(parser, error, "is truncated: its last record ends "
                       "beyond offset %" PRIu64, end);
}

bool parser_read_records(Parser *parser, int fd, guint64 offset, guint64 size,
                         bool from_ring, GError **error)
{
    Stream stream = { parser, from_ring, { g_malloc(BUFFER_SIZE) } };
    bool ok = read_stream(&stream, fd, offset, offset + size, error);

    g_free(stream.input.data);
    g_free(stream.decompressed.data);
    ZSTD_freeDStream(stream.decompressor);
    return ok;
}
