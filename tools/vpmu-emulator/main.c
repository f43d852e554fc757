/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * vpmu-emulator: run vpmu-qemu, and give a machine that asks for a PMU the
 * device and the host's policy. It serves managers that can say pmu=on and
 * nothing more. See docs/libvirt.md.
 */

#include <stdio.h>
#include <stdlib.h>

#include "qemu-args.h"

#define PREFIX "../../"
#define POLICY_FILE "etc/vpmu/policy.conf"
#define POLICY_GROUP "vpmu"

typedef struct Request {
    bool pmu_on, device;
} Request;

static Request read_request(char **args)
{
    Request request = { };

    for (; args[0] && args[1]; args++) {
        request.device |= is_vpmu_device(args[0], args[1]);
        /* As in QEMU, the last -cpu counts, and the last pmu= in it. */
        if (g_regex_match_simple("^--?cpu$", args[0], G_REGEX_RAW, 0)) {
            request.pmu_on = g_regex_match_simple(
                ",(\\+?pmu|pmu=(on|yes|true|y))(?!.*,-?pmu\\b)(,|$)", args[1],
                G_REGEX_RAW, 0);
        }
    }
    return request;
}

/* Drop a comment at the end and enclosing quotes, which GKeyFile keeps. */
static char *get_value(GKeyFile *policy, const char *group, const char *key)
{
    g_autoptr(GRegex) syntax = g_regex_new(
        "^([\"']?)(.*?)\\1\\s*((^|\\s)[#;].*)?$", G_REGEX_RAW, 0, NULL);
    g_autofree char *text = g_key_file_get_value(policy, group, key, NULL);

    return g_regex_replace(syntax, text, -1, 0, "\\2", 0, NULL);
}

static bool add_setting(GStrvBuilder *argv, GKeyFile *policy, const char *group,
                        const char *key, GError **error)
{
    g_autofree char *value = get_value(policy, group, key);
    g_autofree char *setting = g_strconcat(key, "=", value, NULL);
    g_autofree char *name = g_ascii_strdown(key, -1);
    g_autofree char *global = NULL;

    if (g_ascii_strcasecmp(group, POLICY_GROUP)) {
        g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE,
                    "%s is under [%s], not [" POLICY_GROUP "]", key, group);
    } else if (g_strv_contains(file_properties, name)) {
        g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE,
                    "%s would have every domain write to one file", key);
    } else if (!*value) {
        g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE,
                    "%s has no value; remove its line for the default", key);
    } else {
        global = global_for_setting(setting, error);
    }
    if (global) {
        g_strv_builder_add_many(argv, "-global", global, NULL);
    }
    return global;
}

static bool add_settings(GStrvBuilder *argv, GKeyFile *policy, GError **error)
{
    g_auto(GStrv) groups = g_key_file_get_groups(policy, NULL);
    g_autoptr(GHashTable) seen =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    /* An empty file may be a failed copy, and must not lift every limit. */
    if (!*groups) {
        g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE,
                    "it has no [" POLICY_GROUP "] group");
        return false;
    }
    for (char **group = groups; *group; group++) {
        g_auto(GStrv) keys = g_key_file_get_keys(policy, *group, NULL, NULL);

        for (char **key = keys; *key; key++) {
            if (!g_hash_table_add(seen, g_ascii_strdown(*key, -1))) {
                g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE,
                            "%s is given twice; join a list with +", *key);
                return false;
            }
            if (!add_setting(argv, policy, *group, *key, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool load_policy(GKeyFile *policy, const char *path, GError **error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    g_autofree char *text = NULL;
    size_t size, start;

    if (!g_file_get_contents(path, &text, &size, error)) {
        return false;
    }
    /* GKeyFile would skip the rest of the line after either. */
    if (strlen(text) != size ||
        g_regex_match_simple("\\r[^\\n]", text, G_REGEX_RAW, 0)) {
        g_set_error(error, G_KEY_FILE_ERROR, G_KEY_FILE_ERROR_PARSE,
                    "it has a NUL byte or a CR without LF; save it as UTF-8 "
                    "with LF or CRLF line ends");
        return false;
    }
    start = g_str_has_prefix(text, byte_order_mark) ? strlen(byte_order_mark)
                                                    : 0;
    /* Without the flag, a key such as counters[2] would vanish. */
    return g_key_file_load_from_data(policy, text + start, size - start,
                                     G_KEY_FILE_KEEP_TRANSLATIONS, error);
}

/* A policy that exists and cannot be read must not become no policy. */
static bool add_policy(GStrvBuilder *argv, GError **error)
{
    g_autofree char *own = path_from_self(PREFIX POLICY_FILE, error);
    const char *paths[] = { own, "/" POLICY_FILE };

    for (unsigned i = 0; own && i < G_N_ELEMENTS(paths); i++) {
        g_autoptr(GKeyFile) policy = g_key_file_new();
        g_autoptr(GError) fault = NULL;

        if (load_policy(policy, paths[i], &fault) &&
            add_settings(argv, policy, &fault)) {
            return true;
        }
        if (!g_error_matches(fault, G_FILE_ERROR, G_FILE_ERROR_NOENT)) {
            g_propagate_prefixed_error(error, g_steal_pointer(&fault), "%s: ",
                                       paths[i]);
            return false;
        }
    }
    return own;
}

/* Returns only on failure. */
static void run_qemu(char **args, GError **error)
{
    g_autofree char *qemu = path_from_self(PREFIX QEMU_PROGRAM, error);
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    Request request = read_request(args);

    if (!qemu) {
        return;
    }
    g_strv_builder_add(argv, qemu);
    g_strv_builder_addv(argv, (const char **)args);
    if (request.pmu_on && !request.device) {
        g_strv_builder_add_many(argv, "-device", "vpmu", NULL);
    }
    /* Last, so that it outranks the domain's own -global. */
    if ((request.pmu_on || request.device) && !add_policy(argv, error)) {
        return;
    }
    execv(qemu, g_strv_builder_end(argv));
    g_set_error(error, G_SPAWN_ERROR, G_SPAWN_ERROR_FAILED,
                "cannot run %s: %m", qemu);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    run_qemu(argv + 1, &error);
    fprintf(stderr, "vpmu-emulator: %s\n", error->message);
    return EXIT_FAILURE;
}
