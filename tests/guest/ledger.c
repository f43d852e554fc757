/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "ledger.h"

#include <sched.h>
#include <stdbool.h>

#include "monitor.h"

#define FIELD(group, name, member) { group, name, offsetof(Tallies, member) }

typedef struct Field {
    const char *group, *name;
    size_t offset;
} Field;

static const Field fields[] = {
    FIELD(NULL, "overflows", overflows),
    FIELD("pmi", "raised", raised),
    FIELD("pmi", "delivered", delivered),
    FIELD("pebs", "triggered", triggered),
    FIELD("pebs", "injected", injected),
    FIELD("pebs", "written", written),
    FIELD("pebs", "merged", merged),
    FIELD("pebs", "collisions", collisions),
    FIELD("pebs", "lost-buffer-full", lost_buffer_full),
    FIELD("pebs", "lost-unmapped", lost_unmapped),
    FIELD("pebs", "lost-injected", lost_injected),
    FIELD("pebs", "lost-suppressed", lost_suppressed),
    FIELD("pebs", "drains", drains),
    FIELD("pebs", "max-drain", max_drain),
};

#define FOR_EACH_FIELD(f) \
    for (const Field *f = fields; f < fields + G_N_ELEMENTS(fields); f++)

static uint64_t *tally(Tallies *tallies, const Field *field)
{
    return G_STRUCT_MEMBER_P(tallies, field->offset);
}

static JsonObject *query(void)
{
    g_autoptr(JsonNode) ledger = monitor_query("query-vpmu", "");

    return json_node_dup_object(ledger);
}

static Tallies parse_row(JsonObject *row)
{
    Tallies tallies;

    FOR_EACH_FIELD(field) {
        JsonObject *group = field->group
            ? json_object_get_object_member(row, field->group) : row;

        *tally(&tallies, field) =
            json_object_get_int_member_with_default(group, field->name, 0);
    }
    return tallies;
}

static Tallies parse_total(JsonObject *ledger)
{
    return parse_row(json_object_get_object_member(ledger, "total"));
}

static Tallies parse_cpu(JsonObject *ledger, int cpu)
{
    JsonArray *rows = json_object_get_array_member(ledger, "cpus");

    for (unsigned i = 0; i < json_array_get_length(rows); i++) {
        JsonObject *row = json_array_get_object_element(rows, i);

        if (json_object_get_int_member(row, "cpu") == cpu) {
            return parse_row(row);
        }
    }
    g_error("the ledger has no CPU %d", cpu);
}

static void compare(const char *part, Tallies found, Tallies expected)
{
    FOR_EACH_FIELD(field) {
        if (*tally(&found, field) != *tally(&expected, field)) {
            g_test_message("ledger, %s: %s is %" G_GUINT64_FORMAT ", not %"
                           G_GUINT64_FORMAT, part, field->name,
                           *tally(&found, field), *tally(&expected, field));
            g_test_fail();
        }
    }
}

void ledger_reset(void)
{
    monitor_run("vpmu-reset-ledger", "");
}

char *ledger_profile(void)
{
    g_autoptr(JsonObject) ledger = query();

    return g_strdup(json_object_get_string_member(ledger, "profile"));
}

Tallies ledger_of_cpu(int cpu)
{
    g_autoptr(JsonObject) ledger = query();

    return parse_cpu(ledger, cpu);
}

void ledger_expect(Tallies expected)
{
    g_autoptr(JsonObject) ledger = query();

    compare("total", parse_total(ledger), expected);
    compare("this CPU", parse_cpu(ledger, sched_getcpu()), expected);
}

void faults_arm(const char *specs)
{
    g_autofree char *arguments = g_strdup_printf("'faults': '%s'", specs);

    monitor_run("vpmu-inject", arguments);
}

void faults_expect_fired(uint64_t times)
{
    g_autoptr(JsonObject) ledger = query();
    JsonArray *faults = json_object_get_array_member(ledger, "faults");

    g_assert_cmpuint(json_array_get_length(faults), >, 0);
    for (unsigned i = 0; i < json_array_get_length(faults); i++) {
        JsonObject *fault = json_array_get_object_element(faults, i);

        g_assert_cmpuint(json_object_get_int_member(fault, "fired"), ==, times);
    }
    faults_arm("");
}

void ledger_expect_warning(const char *name)
{
    g_autoptr(JsonObject) ledger = query();
    JsonArray *warnings = json_object_get_array_member(ledger, "warnings");

    g_assert_cmpuint(json_array_get_length(warnings), ==, 1);
    for (unsigned i = 0; i < json_array_get_length(warnings); i++) {
        JsonObject *entry = json_array_get_object_element(warnings, i);

        g_assert_cmpstr(json_object_get_string_member(entry, "name"), ==, name);
        g_assert_cmpint(json_object_get_int_member(entry, "count"), ==, 1);
    }
    ledger_reset();
}

bool ledger_has_warning(const char *name, const char *text)
{
    g_autoptr(JsonObject) ledger = query();
    JsonArray *warnings = json_object_get_array_member(ledger, "warnings");

    for (unsigned i = 0; i < json_array_get_length(warnings); i++) {
        JsonObject *entry = json_array_get_object_element(warnings, i);

        if (g_str_equal(json_object_get_string_member(entry, "name"), name)) {
            return strstr(json_object_get_string_member(entry, "first"), text);
        }
    }
    return false;
}

static void check_breakdown(JsonObject *ledger, const char *part)
{
    JsonArray *rows = json_object_get_array_member(ledger, part);
    Tallies total = parse_total(ledger);
    Tallies sum = { };
    uint64_t max_drain = 0;

    for (unsigned i = 0; i < json_array_get_length(rows); i++) {
        Tallies row = parse_row(json_array_get_object_element(rows, i));

        g_assert_cmpuint(row.triggered + row.injected, ==,
                         row.written + row.merged + row.lost_buffer_full +
                         row.lost_unmapped + row.lost_injected +
                         row.lost_suppressed);
        FOR_EACH_FIELD(field) {
            *tally(&sum, field) += *tally(&row, field);
        }
        max_drain = MAX(max_drain, row.max_drain);
    }
    sum.max_drain = max_drain;
    if (g_str_equal(part, "events")) {
        /* A drain belongs to no one event. */
        total.drains = total.max_drain = 0;
    }
    compare(part, sum, total);
}

void ledger_check_soundness(void)
{
    g_autoptr(JsonObject) ledger = query();
    g_autofree char *warnings =
        json_to_string(json_object_get_member(ledger, "warnings"), FALSE);

    check_breakdown(ledger, "cpus");
    check_breakdown(ledger, "events");
    g_assert_cmpstr(warnings, ==, "[]");
}
