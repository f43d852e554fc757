/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The audit for programs. */

#include "account.h"

static void set_count(JsonObject *object, const char *key, bool known,
                      gint64 count)
{
    if (known) {
        json_object_set_int_member(object, key, count);
    } else {
        json_object_set_null_member(object, key);
    }
}

static void add_range(JsonObject *ranges, const char *key, const Share *share)
{
    if (share->min != share->max) {
        JsonObject *range = json_object_new();

        json_object_set_int_member(range, "min", share->min);
        json_object_set_int_member(range, "max", share->max);
        json_object_set_object_member(ranges, key, range);
    }
}

static JsonObject *describe_ranges(const Account *account)
{
    JsonObject *ranges = json_object_new();

    for (Cause cause = 0; cause < CAUSES; cause++) {
        add_range(ranges, audit_causes[cause].key, &account->shares[cause]);
    }
    add_range(ranges, "unexplained", &account->unexplained);
    return ranges;
}

static JsonObject *describe(const Account *account)
{
    JsonObject *object = json_object_new();

    if (account->name) {
        json_object_set_string_member(object, "name", account->name);
        json_object_set_boolean_member(object, "precise",
                                       account->mechanism == MECHANISM_PEBS);
    }
    set_count(object, "triggered", account->has_ledger, account->triggered);
    set_count(object, "injected", account->has_ledger, account->injected);
    for (Cause cause = 0; cause < CAUSES; cause++) {
        set_count(object, audit_causes[cause].key,
                  account_knows(account, cause), account->shares[cause].count);
    }
    set_count(object, "unexplained", account->has_ledger,
              account->unexplained.count);
    json_object_set_object_member(object, "ranges", describe_ranges(account));
    return object;
}

JsonNode *audit_to_json(const Audit *audit)
{
    g_autoptr(JsonObject) root = json_object_new();
    JsonObject *total = describe(&audit->total);
    JsonArray *events = json_array_new();

    json_object_set_int_member(total, "throttles", audit->throttles);
    json_object_set_int_member(total, "orphan-samples", audit->orphan_samples);
    set_count(total, "other-triggers", audit->has_ledger,
              audit->other_triggers);
    for (guint i = 0; i < audit->accounts->len; i++) {
        json_array_add_object_element(events,
                                      describe(audit->accounts->pdata[i]));
    }
    json_object_set_int_member(root, "version", 1);
    json_object_set_object_member(root, "total", total);
    json_object_set_array_member(root, "events", events);
    return json_node_init_object(json_node_alloc(), root);
}
