/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "catalog.h"

#include "qemu-args.h"
#include "util.h"

#define ANY_PROPERTY "^  ([\\w-]+)=<"
/* The others are for tests, and for -global. */
#define PUBLIC_PROPERTY "^  (?!x-|implicit=|log-|shape=)([\\w-]+)=<"

/* The user's flags come after these, and overrule them. */
static const struct {
    const char *model, *flags;
} required_flags[] = {
    /* Linux disables PEBS on QEMU's stepping and microcode, for an erratum. */
    { "SandyBridge", ",stepping=7,ucode-rev=0x2800000000" },
    /* Under TCG, Linux hangs on these without it. */
    { "Opteron_G4", ",xsaveopt=on" },
    { "Opteron_G5", ",xsaveopt=on" },
};

/* Group 1 of each match of @pattern in the output of "QEMU OPTION TOPIC". */
static char **ask_qemu(const char *qemu, const char *option, const char *topic,
                       const char *pattern)
{
    const char *argv[] = { qemu, option, topic, NULL };
    g_autofree char *help = program_output(argv);
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;

    g_regex_match(regex, help, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);

        g_strv_builder_add(names, name);
    }
    return g_strv_builder_end(names);
}

/* The one of @names that is the first @length bytes of @text, in any case. */
static const char *look_up(char **names, const char *text, size_t length)
{
    while (*names && (strlen(*names) != length ||
                      g_ascii_strncasecmp(*names, text, length))) {
        names++;
    }
    return *names;
}

char *catalog_cpu(const char *qemu, const char *cpu)
{
    /* The list of flags that follows the models has single spaces. */
    g_auto(GStrv) models = ask_qemu(qemu, "-cpu", "help", "^  (\\S+)(  | $)");
    int length = strcspn(cpu, ",");
    const char *model = look_up(models, cpu, length);
    const char *flags = "";

    if (!model) {
        fail("--cpu: '%.*s' is not a model such as Haswell; '%s -cpu help' "
             "lists them", length, cpu, qemu);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(required_flags); i++) {
        if (g_str_has_prefix(model, required_flags[i].model)) {
            flags = required_flags[i].flags;
        }
    }
    return g_strconcat(model, flags, cpu + length, NULL);
}

char *catalog_device(const char *qemu, char **settings)
{
    GString *device = g_string_new("vpmu");
    g_auto(GStrv) properties = NULL;

    if (*settings) {
        properties = ask_qemu(qemu, "-device", "vpmu,help", ANY_PROPERTY);
    }
    for (; *settings; settings++) {
        const char *equals = strchr(*settings, '=');
        const char *property =
            equals ? look_up(properties, *settings, equals - *settings) : NULL;
        g_autofree char *spelled = NULL;
        g_autofree char *value = NULL;

        if (!property) {
            fail("--set: '%s' is not PROP=VALUE with one of %s", *settings,
                 g_strjoinv(", ", ask_qemu(qemu, "-device", "vpmu,help",
                                           PUBLIC_PROPERTY)));
        }
        spelled = property_value(property, equals + 1);
        value = qemu_escape(spelled);
        g_string_append_printf(device, ",%s=%s", property, value);
    }
    return g_string_free(device, FALSE);
}
