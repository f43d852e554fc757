/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "qemu-args.h"

const char *const file_properties[] = { "ledger", "timeline", NULL };

char *path_from_self(const char *path, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    g_autofree char *folder = self ? g_path_get_dirname(self) : NULL;

    return folder ? g_canonicalize_filename(path, folder) : NULL;
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

bool is_vpmu_device(const char *option, const char *value)
{
    return matches("^--?device$", option) &&
           matches("(^|^driver=|,driver=)vpmu(,|$)|"
                   "^{.*\"driver\"\\s*:\\s*\"vpmu\"", value);
}

bool is_vpmu_global(const char *option, const char *value)
{
    return matches("^--?global$", option) &&
           matches("^vpmu\\.|(^|,)driver=vpmu(,|$)", value);
}

char *qemu_escape(const char *text)
{
    GString *escaped = g_string_new(text);

    g_string_replace(escaped, ",", ",,", 0);
    return g_string_free(escaped, FALSE);
}

char *property_value(const char *property, const char *typed)
{
    /* The device's own words are all in lower case. */
    return g_strv_contains(file_properties, property)
           ? g_strdup(typed) : g_ascii_strdown(typed, -1);
}

char *global_for_setting(const char *setting, GError **error)
{
    g_autofree char *name = g_ascii_strdown(setting, strcspn(setting, "="));
    g_autofree char *value = NULL;

    if (!matches("^[\\w-]{1,63}=", setting)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "'%s' is not PROP=VALUE", setting);
        return NULL;
    }
    /* XML cannot hold these, and libvirt would drop some in silence. */
    if (!g_utf8_validate(setting, -1, NULL) ||
        matches("[\\x01-\\x1f]", setting)) {
        g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE,
                    "the value of %s has a control character, or is not UTF-8",
                    name);
        return NULL;
    }
    value = property_value(name, strchr(setting, '=') + 1);
    return g_strconcat(GLOBAL_PREFIX, name, "=", value, NULL);
}

bool is_same_property(const char *value, const char *global)
{
    return strncmp(value, global, strcspn(global, "=") + 1) == 0;
}
