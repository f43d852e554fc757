/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts the records of a perf.data file by event. */

#include "perf-data.h"

enum {
    MISC_LOST_SAMPLES_BPF = 1 << 15,
    EVENT_UPDATE_NAME = 2,
};

/* The size of those of @fields that @event records.  Each has 8 bytes. */
static size_t get_fields_size(const RecordedEvent *event, guint64 fields)
{
    return 8 * __builtin_popcountll(event->attr.sample_type & fields);
}

/* The ID has the same position for all events, so this one can locate it. */
static RecordedEvent *get_first_event(const Parser *parser)
{
    return parser->recording->events->pdata[0];
}

static bool has_ids(const Parser *parser)
{
    return parser->recording->events->len > 1 &&
           get_fields_size(get_first_event(parser),
                           PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER);
}

/* The records that perf synthesizes have the ID 0. */
static RecordedEvent *find_event(const Parser *parser, guint64 id)
{
    return id && parser->recording->events->len > 1
           ? parser_find_event(parser, id) : get_first_event(parser);
}

static guint64 read_sample_id(const Parser *parser, Cursor *body)
{
    const RecordedEvent *first = get_first_event(parser);

    if (!has_ids(parser)) {
        return 0;
    }
    if (!(first->attr.sample_type & PERF_SAMPLE_IDENTIFIER)) {
        cursor_skip(body, get_fields_size(first, PERF_SAMPLE_IP |
                                          PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                          PERF_SAMPLE_ADDR));
    }
    return cursor_read(body, 8);
}

/* @trailer is the sample_id at the end of a record that is not a sample. */
static guint64 read_trailer_id(const Parser *parser, Cursor trailer)
{
    const RecordedEvent *first = get_first_event(parser);
    size_t distance = 8;

    if (!has_ids(parser) || !first->attr.sample_id_all) {
        return 0;
    }
    if (!(first->attr.sample_type & PERF_SAMPLE_IDENTIFIER)) {
        distance += get_fields_size(first,
                                    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
    }
    cursor_skip(&trailer, trailer.size - distance);
    return cursor_read(&trailer, 8);
}

static bool is_user_mode(const Record *record)
{
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
           PERF_RECORD_MISC_USER;
}

static bool add_sample(Parser *parser, Record *record, GError **error)
{
    Cursor fields = record->body;
    RecordedEvent *event =
        find_event(parser, read_sample_id(parser, &record->body));

    if (!event) {
        parser->recording->orphan_samples++;
        return true;
    }
    event->samples++;
    if (is_user_mode(record) &&
        get_fields_size(event, PERF_SAMPLE_IP | PERF_SAMPLE_TID) == 16) {
        cursor_skip(&fields, get_fields_size(event, PERF_SAMPLE_IDENTIFIER));
        side_band_add_sample(parser->side_band, cursor_read(&fields, 8));
        cursor_skip(&fields, 4);        /* the PID */
        side_band_add_task(parser->side_band, TASK_SAMPLED,
                           cursor_read(&fields, 4));
    }
    return true;
}

static bool add_mmap(Parser *parser, Record *record, GError **error)
{
    guint64 address, size;

    cursor_skip(&record->body, 8);      /* the PID and TID */
    address = cursor_read(&record->body, 8);
    size = cursor_read(&record->body, 8);
    if (is_user_mode(record) && !(record->misc & PERF_RECORD_MISC_MMAP_DATA)) {
        side_band_add_mapping(parser->side_band, address, size);
    }
    return true;
}

static bool add_task(Parser *parser, Record *record, GError **error)
{
    /* The PID, and for FORK and EXIT the parent's. */
    cursor_skip(&record->body, record->type == PERF_RECORD_COMM ? 4 : 8);
    side_band_add_task(parser->side_band, record->type == PERF_RECORD_EXIT
                       ? TASK_EXITED : TASK_STARTED,
                       cursor_read(&record->body, 4));
    return true;
}

static bool read_loss_count(Parser *parser, Record *record, gint64 *count,
                            GError **error)
{
    guint64 value = cursor_read(&record->body, 8);

    if (value > (guint64)(MAX_COUNT - parser->reported_losses)) {
        return PARSER_FAIL(parser, error,
                           "exceeds the limit of 2^48 lost records");
    }
    *count = value;
    parser->reported_losses += *count;
    return true;
}

static bool add_lost(Parser *parser, Record *record, GError **error)
{
    gint64 count;

    cursor_skip(&record->body, 8);      /* the ID of the ring's next writer */
    if (!read_loss_count(parser, record, &count, error)) {
        return false;
    }
    parser->recording->anonymous_losses += count;
    return true;
}

static bool has_task_or_time(const RecordedEvent *event, Cursor trailer)
{
    Cursor fields = cursor_slice(
        &trailer, get_fields_size(event, PERF_SAMPLE_TID | PERF_SAMPLE_TIME));

    return cursor_read(&fields, 8) || cursor_read(&fields, 8);
}

/*
 * The kernel writes LOST_SAMPLES for a PEBS collision.  perf adds its own for
 * failed writes to the ring, after the last round and with no task or time.
 */
static bool add_lost_samples(Parser *parser, Record *record, GError **error)
{
    RecordedEvent *event;
    gint64 count;

    if (!read_loss_count(parser, record, &count, error)) {
        return false;
    }
    event = find_event(parser, read_trailer_id(parser, record->body));
    if (!event) {
        return true;
    }
    if (record->misc & MISC_LOST_SAMPLES_BPF) {
        event->filtered += count;
    } else if (record->from_ring || has_task_or_time(event, record->body)) {
        event->collided += count;
    } else {
        gsize pending = GPOINTER_TO_SIZE(
            g_hash_table_lookup(parser->pending_losses, event));

        event->failed_writes += count;
        g_hash_table_insert(parser->pending_losses, event,
                            GSIZE_TO_POINTER(pending + count));
    }
    return true;
}

static gboolean move_to_collided(void *key, void *count, void *unused)
{
    RecordedEvent *event = key;

    event->failed_writes -= GPOINTER_TO_SIZE(count);
    event->collided += GPOINTER_TO_SIZE(count);
    return true;
}

static bool finish_round(Parser *parser, Record *record, GError **error)
{
    g_hash_table_foreach_remove(parser->pending_losses, move_to_collided, NULL);
    return true;
}

static bool add_throttle(Parser *parser, Record *record, GError **error)
{
    RecordedEvent *event;

    cursor_skip(&record->body, 8);      /* the time */
    event = find_event(parser, cursor_read(&record->body, 8));
    if (event) {
        event->throttles++;
    }
    parser->recording->throttles++;
    return true;
}

/* In pipe mode, records carry what a file has in its header. */
static bool add_attr(Parser *parser, Record *record, GError **error)
{
    Cursor fields = record->body, attr;

    cursor_skip(&fields, offsetof(struct perf_event_attr, size));
    attr = cursor_slice(&record->body,
                        cursor_read(&fields, 4) ?: PERF_ATTR_SIZE_VER0);
    return parser_add_event(parser, attr, record->body, error);
}

static bool add_feature(Parser *parser, Record *record, GError **error)
{
    guint64 feature = cursor_read(&record->body, 8);

    parser_add_feature(parser, feature, record->body);
    return true;
}

static bool update_event(Parser *parser, Record *record, GError **error)
{
    guint64 type = cursor_read(&record->body, 8);
    guint64 id = cursor_read(&record->body, 8);

    if (type == EVENT_UPDATE_NAME) {
        parser_set_event_name(parser_find_event(parser, id), record->body);
    }
    return true;
}

static bool (*const handlers[])(Parser *, Record *, GError **) = {
    [PERF_RECORD_MMAP] = add_mmap,
    [PERF_RECORD_MMAP2] = add_mmap,
    [PERF_RECORD_COMM] = add_task,
    [PERF_RECORD_FORK] = add_task,
    [PERF_RECORD_EXIT] = add_task,
    [PERF_RECORD_LOST] = add_lost,
    [PERF_RECORD_THROTTLE] = add_throttle,
    [PERF_RECORD_SAMPLE] = add_sample,
    [PERF_RECORD_LOST_SAMPLES] = add_lost_samples,
    [RECORD_ATTR] = add_attr,
    [RECORD_FINISHED_ROUND] = finish_round,
    [RECORD_EVENT_UPDATE] = update_event,
    [RECORD_FEATURE] = add_feature,
};

/* Other types, those of a newer perf included, change no count. */
bool parser_add_record(Parser *parser, Record *record, GError **error)
{
    if (record->type >= G_N_ELEMENTS(handlers) || !handlers[record->type]) {
        return true;
    }
    if (record->type < RECORD_ATTR && !parser->recording->events->len) {
        return PARSER_FAIL(parser, error, "is damaged: a record of type %u "
                           "precedes the first event", record->type);
    }
    return handlers[record->type](parser, record, error) &&
           (!record->body.overrun ||
            PARSER_FAIL(parser, error, "is damaged: a record of type %u is too "
                        "short for its fields", record->type));
}
