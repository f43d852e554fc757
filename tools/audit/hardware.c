/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "hardware.h"

#include "hw/vpmu/fault.h"
#include "hw/vpmu/util.h"
#include "source.h"

#define COUNT(group, name, field) { group, name, offsetof(Tallies, field) }

static const struct {
    const char *group, *name;
    size_t offset;
} counts[] = {
    COUNT(NULL, "overflows", overflows),
    COUNT("pmi", "raised", raised),
    COUNT("pmi", "delivered", delivered),
    COUNT("pebs", "triggered", triggered),
    COUNT("pebs", "injected", injected),
    COUNT("pebs", "merged", merged),
    COUNT("pebs", "collisions", collisions),
    COUNT("pebs", "lost-buffer-full", lost_buffer_full),
    COUNT("pebs", "lost-unmapped", lost_unmapped),
    COUNT("pebs", "lost-injected", lost_injected),
    COUNT("pebs", "lost-suppressed", lost_suppressed),
};

/* NULL unless @parent is an object with such a member. */
static JsonNode *member(JsonNode *parent, const char *name, GType type)
{
    JsonNode *node = parent && JSON_NODE_HOLDS_OBJECT(parent)
        ? json_object_get_member(json_node_get_object(parent), name) : NULL;

    return node && json_node_get_value_type(node) == type ? node : NULL;
}

static bool refuse(const char *name, GError **error)
{
    return VPMU_FAIL(error, "the ledger has no valid '%s'", name);
}

static bool add_count(JsonNode *parent, const char *name, gint64 *sum,
                      GError **error)
{
    JsonNode *node = member(parent, name, G_TYPE_INT64);
    gint64 count = node ? json_node_get_int(node) : -1;

    if (count < 0 || count > MAX_COUNT - *sum) {
        return refuse(name, error);
    }
    *sum += count;
    return true;
}

static bool add_tallies(JsonNode *row, Tallies *sum, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        JsonNode *group = counts[i].group
            ? member(row, counts[i].group, JSON_TYPE_OBJECT) : row;

        if (!add_count(group, counts[i].name,
                       G_STRUCT_MEMBER_P(sum, counts[i].offset), error)) {
            return false;
        }
    }
    return true;
}

static bool add_event(Hardware *hardware, JsonNode *row, GError **error)
{
    JsonNode *name = member(row, "name", G_TYPE_STRING);
    JsonNode *user = member(row, "user", G_TYPE_BOOLEAN);
    JsonNode *kernel = member(row, "kernel", G_TYPE_BOOLEAN);
    g_autofree char *source = NULL;
    Tallies *sum;

    if (!name || !user || !kernel) {
        return refuse("events", error);
    }
    source = source_format_name(
        json_node_get_string(name),
        (json_node_get_boolean(user) ? VPMU_RING_USER : 0) |
        (json_node_get_boolean(kernel) ? VPMU_RING_KERNEL : 0));
    sum = g_hash_table_lookup(hardware->sources, source);
    if (!sum) {
        sum = g_new0(Tallies, 1);
        g_hash_table_insert(hardware->sources, g_steal_pointer(&source), sum);
    }
    return add_tallies(row, sum, error) &&
           add_tallies(row, &hardware->total, error);
}

static bool add_fault(Hardware *hardware, JsonNode *row, GError **error)
{
    JsonNode *spec = member(row, "spec", G_TYPE_STRING);
    VPMUFaultSet set;

    if (!spec || !vpmu_faults_parse(json_node_get_string(spec), &set, NULL)) {
        return refuse("faults", error);
    }
    return !(set.kinds & 1u << VPMU_FAULT_PMI_DROP) ||
           add_count(row, "fired", &hardware->dropped_interrupts, error);
}

static bool add_rows(Hardware *hardware, JsonNode *ledger, const char *name,
                     bool (*add)(Hardware *, JsonNode *, GError **),
                     GError **error)
{
    JsonNode *list = member(ledger, name, JSON_TYPE_ARRAY);
    JsonArray *rows = list ? json_node_get_array(list) : NULL;
    bool ok = rows || refuse(name, error);

    for (guint i = 0; ok && i < json_array_get_length(rows); i++) {
        ok = add(hardware, json_array_get_element(rows, i), error);
    }
    return ok;
}

static bool read_bts(BtsTallies *bts, JsonNode *total, GError **error)
{
    JsonNode *node = member(total, "bts", JSON_TYPE_OBJECT);
    bool has_kernel = member(node, "kernel", G_TYPE_INT64);

    if (node &&
        (!add_count(node, "written", &bts->written, error) ||
         !add_count(node, "lost-buffer-full", &bts->lost_buffer_full, error) ||
         !add_count(node, "lost-unmapped", &bts->lost_unmapped, error) ||
         (has_kernel && !add_count(node, "kernel", &bts->min_kernel, error)))) {
        return false;
    }
    bts->max_kernel = has_kernel ? bts->min_kernel : bts->written;
    return true;
}

void audit_stamp_ledger(JsonNode *ledger, const RunStamp *run)
{
    JsonObject *object = json_object_new();

    json_object_set_int_member(object, "start-time", run->start_time);
    json_object_set_int_member(object, "end-time", run->end_time);
    /* The guest may have failed to set its PIDs, or they may have wrapped. */
    if (run->first_pid >= AUDIT_MIN_FIRST_PID &&
        run->last_pid >= run->first_pid) {
        json_object_set_int_member(object, "first-pid", run->first_pid);
        json_object_set_int_member(object, "last-pid", run->last_pid);
    }
    json_object_set_object_member(json_node_get_object(ledger), "run", object);
}

/* Only the ledgers of vpmu-run have the member. */
static bool read_run(RunStamp *run, JsonNode *ledger, GError **error)
{
    JsonNode *node = member(ledger, "run", JSON_TYPE_OBJECT);
    JsonNode *start = member(node, "start-time", G_TYPE_INT64);
    JsonNode *end = member(node, "end-time", G_TYPE_INT64);

    if (!start || !end) {
        return !node || refuse("run", error);
    }
    run->start_time = json_node_get_int(start);
    run->end_time = json_node_get_int(end);
    return !member(node, "first-pid", G_TYPE_INT64) ||
           (add_count(node, "first-pid", &run->first_pid, error) &&
            add_count(node, "last-pid", &run->last_pid, error));
}

bool hardware_read(Hardware *hardware, JsonNode *ledger, GError **error)
{
    JsonNode *version = member(ledger, "version", G_TYPE_INT64);
    JsonNode *profile = member(ledger, "profile", G_TYPE_STRING);
    JsonNode *total_node = member(ledger, "total", JSON_TYPE_OBJECT);
    Tallies total = { };

    hardware->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                              g_free);
    if (!version || json_node_get_int(version) != 1) {
        return VPMU_FAIL(error, "the ledger is not one of version 1");
    }
    hardware->profile =
        profile ? vpmu_profile_by_name(json_node_get_string(profile)) : NULL;
    if (!hardware->profile) {
        return refuse("profile", error);
    }
    if (!add_rows(hardware, ledger, "events", add_event, error) ||
        !add_rows(hardware, ledger, "faults", add_fault, error) ||
        !read_run(&hardware->run, ledger, error) ||
        !add_tallies(total_node, &total, error) ||
        !read_bts(&hardware->bts, total_node, error)) {
        return false;
    }
    return !memcmp(&total, &hardware->total, sizeof(total)) ||
           VPMU_FAIL(error, "the ledger's events do not add up to its total");
}

void hardware_clear(Hardware *hardware)
{
    g_clear_pointer(&hardware->sources, g_hash_table_unref);
}
