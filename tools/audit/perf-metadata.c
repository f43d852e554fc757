/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The attributes, IDs and names of the events of a perf.data file. */

#include "perf-data.h"

enum {
    FEATURE_CMDLINE = 11,
    FEATURE_EVENT_DESC = 12,
    FEATURE_PMU_MAPPINGS = 16,
    MAX_PMUS = 4096,
};

/* A big-endian compiler allocates bit fields from the top of each byte. */
static guint8 reverse_bits(guint8 byte)
{
    guint8 reversed = 0;

    VPMU_FOR_EACH_BIT(bit, byte) {
        reversed |= 0x80 >> bit;
    }
    return reversed;
}

/* Every version of the structure starts with these fields. */
static void parse_attr(Cursor *cursor, struct perf_event_attr *attr)
{
    guint8 *flags = (guint8 *)attr + sizeof(attr->read_format) +
                    offsetof(struct perf_event_attr, read_format);

    attr->type = cursor_read(cursor, 4);
    attr->size = cursor_read(cursor, 4);
    attr->config = cursor_read(cursor, 8);
    attr->sample_period = cursor_read(cursor, 8);
    attr->sample_type = cursor_read(cursor, 8);
    attr->read_format = cursor_read(cursor, 8);
    for (unsigned i = 0; i < 8; i++) {
        guint8 byte = cursor_read(cursor, 1);

        flags[i] = cursor->big_endian ? reverse_bits(byte) : byte;
    }
}

/* Each part of a --switch-output recording repeats the events and their IDs. */
static bool check_repeated_event(Parser *parser, Cursor attr, Cursor ids,
                                 GError **error)
{
    const RecordedEvent *event = parser_find_event(parser,
                                                   cursor_read(&ids, 8));
    struct perf_event_attr repeated = { };

    parse_attr(&attr, &repeated);
    return (event && event->attr.type == repeated.type &&
            event->attr.config == repeated.config &&
            event->attr.sample_type == repeated.sample_type) ||
           PARSER_FAIL(parser, error, "has other events than the other parts: "
                       "it is from another recording");
}

bool parser_add_event(Parser *parser, Cursor attr, Cursor ids, GError **error)
{
    GPtrArray *events = parser->recording->events;
    RecordedEvent *event;

    if (attr.size < PERF_ATTR_SIZE_VER0) {
        return PARSER_FAIL(parser, error, "is damaged: a perf_event_attr has "
                           "%zu bytes", attr.size);
    }
    parser->event_count++;
    if (parser->part_count) {
        return check_repeated_event(parser, attr, ids, error);
    }
    if (events->len == MAX_EVENTS) {
        return PARSER_FAIL(parser, error, "exceeds the limit of %d events",
                           MAX_EVENTS);
    }
    parser->id_count += ids.size / 8;
    if (parser->id_count > MAX_EVENT_IDS) {
        return PARSER_FAIL(parser, error, "exceeds the limit of %d event IDs",
                           MAX_EVENT_IDS);
    }
    event = g_new0(RecordedEvent, 1);
    parse_attr(&attr, &event->attr);
    g_ptr_array_add(events, event);
    while (ids.size >= 8) {
        g_tree_insert(parser->events_by_id,
                      GSIZE_TO_POINTER(cursor_read(&ids, 8)), event);
    }
    return true;
}

RecordedEvent *parser_find_event(const Parser *parser, guint64 id)
{
    return g_tree_lookup(parser->events_by_id, GSIZE_TO_POINTER(id));
}

static char *copy_name(Cursor name)
{
    g_autofree char *bytes = g_strndup((const char *)name.data,
                                       MIN(name.size, MAX_NAME_LENGTH));

    return g_utf8_make_valid(bytes, -1);
}

void parser_set_event_name(RecordedEvent *event, Cursor name)
{
    if (event && name.size && name.data[0]) {
        g_free(event->name);
        event->name = copy_name(name);
    }
}

static Cursor read_string(Cursor *cursor)
{
    return cursor_slice(cursor, cursor_read(cursor, 4));
}

static void parse_cmdline(Parser *parser, Cursor *data)
{
    static const char option[] = "--switch-output";

    parser->recording->switches_output |=
        !!memmem(data->data, data->size, option, strlen(option));
}

static void parse_event_desc(Parser *parser, Cursor *data)
{
    GPtrArray *events = parser->recording->events;
    guint32 event_count = cursor_read(data, 4);
    guint32 attr_size = cursor_read(data, 4);

    for (guint32 i = 0; i < MIN(event_count, events->len); i++) {
        RecordedEvent *event;
        guint64 id_count;
        Cursor name, ids;

        cursor_skip(data, attr_size);
        id_count = cursor_read(data, 4);
        name = read_string(data);
        ids = cursor_slice(data, 8 * id_count);
        if (data->overrun) {
            return;
        }
        event = parser_find_event(parser, cursor_read(&ids, 8));
        parser_set_event_name(event ?: events->pdata[i], name);
    }
}

static void parse_pmu_mappings(Parser *parser, Cursor *data)
{
    for (guint32 count = cursor_read(data, 4); count; count--) {
        guint32 type = cursor_read(data, 4);
        Cursor name = read_string(data);

        if (data->overrun || g_hash_table_size(parser->pmu_names) == MAX_PMUS) {
            return;
        }
        g_hash_table_insert(parser->pmu_names, GUINT_TO_POINTER(type),
                            copy_name(name));
    }
}

static void (*const feature_parsers[])(Parser *, Cursor *) = {
    [FEATURE_CMDLINE] = parse_cmdline,
    [FEATURE_EVENT_DESC] = parse_event_desc,
    [FEATURE_PMU_MAPPINGS] = parse_pmu_mappings,
};

bool parser_uses_feature(guint64 feature)
{
    return feature < G_N_ELEMENTS(feature_parsers) && feature_parsers[feature];
}

/* Features hold no counts, so the valid prefix of a malformed one is used. */
void parser_add_feature(Parser *parser, guint64 feature, Cursor data)
{
    if (parser_uses_feature(feature)) {
        feature_parsers[feature](parser, &data);
    }
}
