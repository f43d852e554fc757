/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "ledger.h"

#include "hw/vpmu/ledger.h"
#include "util.h"

static bool report_warnings(JsonNode *ledger, const char *condition,
                            bool (*is_selected)(const char *name))
{
    JsonArray *warnings =
        json_object_get_array_member(json_node_get_object(ledger), "warnings");
    bool found = false;

    for (guint i = 0; i < json_array_get_length(warnings); i++) {
        JsonObject *warning = json_array_get_object_element(warnings, i);
        const char *name = json_object_get_string_member(warning, "name");
        gint64 count = json_object_get_int_member(warning, "count");

        if (count > 0 && is_selected(name)) {
            say("%s: %s (count %" G_GINT64_FORMAT "), first: %s", condition,
                name, count,
                json_object_get_string_member_with_default(warning, "first",
                                                           "unknown"));
            found = true;
        }
    }
    return found;
}

bool ledger_report_warnings(JsonNode *ledger)
{
    return report_warnings(ledger, "driver-warning",
                           vpmu_warning_blames_driver);
}

/* Such an event counts, but gives no samples. */
static bool is_about_missing_pebs(const char *name)
{
    return g_str_equal(name, vpmu_warning_name(VPMU_WARN_PEBS_WRONG_EVENT));
}

bool ledger_report_absent_events(JsonNode *ledger)
{
    JsonArray *codes = json_object_get_array_member(
        json_node_get_object(ledger), "absent-events");
    guint code_count = json_array_get_length(codes);

    for (guint i = 0; i < code_count; i++) {
        say("absent-event: r%04" G_GINT64_MODIFIER "x counts nothing on this "
            "PMU; 'vpmu-ctl events' lists those that do",
            json_array_get_int_element(codes, i));
    }
    if (code_count == VPMU_MAX_ABSENT_EVENTS) {
        say("absent-event: the ledger lists no more than these %u", code_count);
    }
    return report_warnings(ledger, "absent-event", is_about_missing_pebs) ||
           code_count;
}

bool ledger_report_unfired(JsonNode *ledger)
{
    JsonArray *faults =
        json_object_get_array_member(json_node_get_object(ledger), "faults");
    bool found = false;

    for (guint i = 0; i < json_array_get_length(faults); i++) {
        JsonObject *fault = json_array_get_object_element(faults, i);

        if (!json_object_get_int_member(fault, "fired")) {
            say("unfired: the fault '%s' never fired",
                json_object_get_string_member(fault, "spec"));
            found = true;
        }
    }
    return found;
}
