/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds a Recording from what the parser finds. */

#include "recording.h"

#include <errno.h>
#include <sys/stat.h>

#include "perf-data.h"

/* perf appends a dot and the time, down to hundredths of a second. */
#define PART_SUFFIX "\\.\\d{16}$"

enum {
    /* File times come from a clock that advances once a tick. */
    TICK_MICROSECONDS = 10000,
    /* Of a file system that stores no fractions of a second, FAT at worst. */
    COARSE_TIME_MICROSECONDS = 2 * G_USEC_PER_SEC,
};

static void clear_parser(Parser *parser)
{
    g_free(parser->side_band);
    g_tree_unref(parser->events_by_id);
    g_hash_table_unref(parser->pmu_names);
    g_hash_table_unref(parser->pending_losses);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, clear_parser)

static int compare_ids(const void *a, const void *b)
{
    return (GPOINTER_TO_SIZE(a) > GPOINTER_TO_SIZE(b)) -
           (GPOINTER_TO_SIZE(a) < GPOINTER_TO_SIZE(b));
}

static void complete_events(const Parser *parser)
{
    Recording *recording = parser->recording;

    for (guint i = 0; i < recording->events->len; i++) {
        RecordedEvent *event = recording->events->pdata[i];

        event->pmu_name = g_strdup(g_hash_table_lookup(
            parser->pmu_names, GUINT_TO_POINTER(event->attr.type)));
        /* Old versions of perf write no names to a pipe. */
        if (!event->name) {
            event->name = event_get_generic_name(event) ?:
                g_strdup_printf("type=%u,config=0x%llx", event->attr.type,
                                event->attr.config);
        }
        /* From Linux 6.0 and perf 6.1 on, each event has its own count. */
        if (event->failed_writes) {
            recording->anonymous_losses = 0;
        }
    }
}

static gint64 count_lost_side_band(const Parser *parser)
{
    const GPtrArray *events = parser->recording->events;
    const RecordedEvent *writer = NULL;

    for (guint i = 0; i < events->len; i++) {
        const RecordedEvent *event = events->pdata[i];

        if (event_writes_side_band(event) && event->failed_writes) {
            /* Samples are no evidence for those two kinds of record. */
            if (writer || event->attr.context_switch || event->attr.mmap_data) {
                return -1;
            }
            writer = event;
        }
    }
    if (!writer || !side_band_is_consistent(parser->side_band)) {
        return -1;
    }
    /* perf outlasts a command that it started, but not a task it attached. */
    return writer->attr.enable_on_exec
           ? side_band_count_missing_exits(parser->side_band) : 0;
}

static gint64 convert_to_microseconds(struct timespec time)
{
    return CLAMP(time.tv_sec, 0, G_MAXUINT32) * (gint64)G_USEC_PER_SEC +
           time.tv_nsec / 1000;
}

/* The guest sets mtime from its own clock, which may be ahead of the host's. */
static gint64 get_write_time(const struct stat *status)
{
    return MIN(convert_to_microseconds(status->st_mtim),
               convert_to_microseconds(status->st_ctim));
}

static bool is_stale(const struct stat *status, gint64 start_time)
{
    return get_write_time(status) + (status->st_mtim.tv_nsec
           ? TICK_MICROSECONDS : COARSE_TIME_MICROSECONDS) < start_time;
}

static bool read_part(Parser *parser, const char *path,
                      const struct stat *status, GError **error)
{
    Recording *recording = parser->recording;

    recording->write_time = MAX(recording->write_time, get_write_time(status));
    return parser_read_path(parser, path, error);
}

/* No count depends on the order of the parts. */
static bool read_parts(Parser *parser, const char *path, gint64 start_time,
                       bool *has_stale_parts, GError **error)
{
    g_autofree char *directory_path = g_path_get_dirname(path);
    g_autofree char *base_name = g_path_get_basename(path);
    g_autoptr(GDir) directory = g_dir_open(directory_path, 0, NULL);
    const char *name;

    while (directory && (name = g_dir_read_name(directory))) {
        g_autofree char *part = g_build_filename(directory_path, name, NULL);
        struct stat status;

        if (!g_str_has_prefix(name, base_name) ||
            !g_regex_match_simple("^" PART_SUFFIX, name + strlen(base_name),
                                  G_REGEX_RAW, 0)) {
            continue;
        }
        if (stat(part, &status)) {
            return VPMU_FAIL(error, "cannot read '%s': %m", part);
        }
        if (is_stale(&status, start_time)) {
            *has_stale_parts = true;
        } else if (!read_part(parser, part, &status, error)) {
            return false;
        }
    }
    return true;
}

static bool reject_stale(const char *path, GError **error)
{
    return VPMU_FAIL(error, "'%s' is from another run: it was last written "
                     "before this one started", path);
}

static bool read_file_or_parts(Parser *parser, const char *path,
                               gint64 start_time, GError **error)
{
    Recording *recording = parser->recording;
    bool has_stale_parts = false;
    struct stat status;

    if (stat(path, &status)) {
        int cause = errno;

        if (!read_parts(parser, path, start_time, &has_stale_parts, error)) {
            return false;
        }
        return parser->part_count ||
               (has_stale_parts ? reject_stale(path, error) :
                VPMU_FAIL(error, "cannot read '%s': %s", path,
                          g_strerror(cause)));
    }
    if (!read_part(parser, path, &status, error)) {
        return false;
    }
    recording->is_one_part =
        recording->switches_output &&
        g_regex_match_simple(PART_SUFFIX, path, G_REGEX_RAW, 0);
    return !is_stale(&status, start_time) || reject_stale(path, error);
}

static bool check_pids(const Parser *parser, const char *path,
                       const RunStamp *run, GError **error)
{
    return !run->first_pid ||
           side_band_has_task(parser->side_band, run->first_pid,
                              run->last_pid) ||
           !side_band_has_task(parser->side_band, AUDIT_MIN_FIRST_PID,
                               G_MAXINT32) ||
           VPMU_FAIL(error, "'%s' is from another run: it has none of this "
                     "one's process IDs", path);
}

bool recording_read(Recording *recording, const char *path, const RunStamp *run,
                    GError **error)
{
    g_auto(Parser) parser = {
        .recording = recording,
        .events_by_id = g_tree_new(compare_ids),
        .pmu_names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .side_band = side_band_new(),
        .pending_losses = g_hash_table_new(NULL, NULL),
    };

    recording->events = g_ptr_array_new_with_free_func(event_free);
    if (!read_file_or_parts(&parser, path, run->start_time, error) ||
        !check_pids(&parser, path, run, error)) {
        return false;
    }
    complete_events(&parser);
    recording->lost_side_band_records = count_lost_side_band(&parser);
    return true;
}

void recording_clear(Recording *recording)
{
    g_clear_pointer(&recording->events, g_ptr_array_unref);
}
