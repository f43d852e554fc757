/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * show and compare. A shape is FIELD=VALUE,... and holds all that a guest can
 * see of its PMU. It is empty for a machine without the device.
 */

#include <stdio.h>

#include "definition.h"
#include "monitor.h"
#include "probe.h"
#include "qemu-args.h"
#include "verbs.h"

static void print_shape(const char *when, const char *shape)
{
    g_autoptr(GString) fields = g_string_new(shape);

    printf("%s: %s\n", when, *shape ? "on" : "off");
    if (*shape) {
        g_string_replace(fields, ",", "\n  ", 0);
        printf("  %s\n", fields->str);
    }
}

static void print_settings(xmlDoc *doc)
{
    g_autofree char *emulator = xml_text(doc, EMULATOR_PATH);
    g_autoptr(GArray) arguments = definition_arguments(doc);

    printf("emulator: %s\naccelerator: %s\nsettings:\n", emulator ?: "none",
           definition_uses_kvm(doc) ? "kvm" : "tcg");
    FOR_EACH_ARGUMENT(argument, arguments) {
        if (g_str_has_prefix(argument->value, GLOBAL_PREFIX)) {
            printf("  %s\n", argument->value + strlen(GLOBAL_PREFIX));
        } else {
            printf("  %s %s\n", argument->is_device ? "-device" : "-global",
                   argument->value);
        }
    }
}

bool show_domain(char **args, GError **error)
{
    g_auto(GStrv) operands =
        parse_verb(args, NULL, NEEDS("a domain"), 0, error);
    g_autoptr(virDomain) domain =
        operands ? domain_open(connect_uri, operands[0], error) : NULL;
    g_autoptr(xmlDoc) doc =
        domain ? domain_definition(domain, false, error) : NULL;
    g_autofree char *next = NULL;
    g_autofree char *now = NULL;

    if (!doc) {
        return false;
    }
    print_settings(doc);
    next = probe_shape(domain, doc, NULL, error);
    if (!next) {
        return false;
    }
    print_shape("next start", next);
    if (virDomainIsActive(domain) == 0) {
        return true;
    }
    now = monitor_shape(domain, error);
    if (now) {
        print_shape("running", now);
    }
    return now;
}

/* The shape that a domain has, or else the one that it would start with. */
static char **fields_of(const char *uri, const char *name, const char *version,
                        GError **error)
{
    g_autoptr(virDomain) domain = domain_open(uri, name, error);
    g_autoptr(xmlDoc) doc =
        domain ? domain_definition(domain, false, error) : NULL;
    g_autofree char *shape = NULL;

    if (doc) {
        shape = virDomainIsActive(domain)
                ? monitor_shape(domain, error)
                : probe_shape(domain, doc, version, error);
    }
    return shape ? g_strsplit(shape, ",", -1) : NULL;
}

static const char *value_like(char **fields, const char *field)
{
    while (*fields && !is_same_property(*fields, field)) {
        fields++;
    }
    return *fields ? strchr(*fields, '=') + 1 : NULL;
}

static void add_difference(GString *text, const char *field, char **ours,
                           char **theirs)
{
    const char *one = value_like(ours, field);
    const char *other = value_like(theirs, field);

    if (g_strcmp0(one, other)) {
        g_string_append_printf(text, "%s%.*s is '%s' against '%s'",
                               text->len ? "; " : "", (int)strcspn(field, "="),
                               field, one ?: "", other ?: "");
    }
}

static char *describe_differences(char **names, char **ours, char **theirs)
{
    GString *text;

    if (!*ours != !*theirs) {
        return g_strdup_printf("only '%s' has vpmu", names[!*ours]);
    }
    text = g_string_new(NULL);
    for (char **field = ours; *field; field++) {
        add_difference(text, *field, ours, theirs);
    }
    for (char **field = theirs; *field; field++) {
        if (!value_like(ours, *field)) {
            add_difference(text, *field, ours, theirs);
        }
    }
    return g_string_free(text, false);
}

bool compare_domains(char **args, GError **error)
{
    g_autofree char *other_uri = NULL;
    const GOptionEntry options[] = {
        { "other-connect", 0, 0, G_OPTION_ARG_FILENAME, &other_uri,
          "The libvirt that has OTHER, if it is not the same", "URI" },
        { }
    };
    g_auto(GStrv) names = parse_verb(
        args, options, NEEDS("a domain", "another domain"), 0, error);
    g_auto(GStrv) ours =
        names ? fields_of(connect_uri, names[0], NULL, error) : NULL;
    /* A destination takes on the version of the guest that arrives. */
    g_auto(GStrv) theirs =
        ours ? fields_of(other_uri ?: connect_uri, names[1],
                         value_like(ours, "profile-version="), error) : NULL;
    g_autofree char *differences =
        theirs ? describe_differences(names, ours, theirs) : NULL;

    if (!differences) {
        return false;
    }
    if (*differences) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED,
                    "'%s' cannot migrate to '%s': %s", names[0], names[1],
                    differences);
        return false;
    }
    if (other_uri && !g_strcmp0(value_like(ours, "source="), "auto")) {
        g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED,
                    "'%s' and '%s' have source=auto, which two hosts may "
                    "resolve differently; set source=clock or source=perf",
                    names[0], names[1]);
        return false;
    }
    puts(*ours ? "their PMUs have the same shape" : "neither has vpmu");
    return true;
}
