/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * enable and disable: check a change to a domain, and define it.
 */

#include <stdio.h>

#include "definition.h"
#include "edit.h"
#include "probe.h"
#include "verbs.h"

#define MINIMUM_LIBVIRT_VERSION 11003000

typedef bool Change(virDomain *domain, xmlDoc *doc, char **settings,
                    GError **error);

static bool check_machine(virDomain *domain, xmlDoc *doc, GError **error)
{
    unsigned long version;

    if (!xml_find(doc, "/domain[@type='qemu' or @type='kvm']"
                       "/os/type[@arch='x86_64']")) {
        return domain_failed(domain, error, "is not an x86_64 QEMU domain");
    }
    if (virConnectGetLibVersion(virDomainGetConnect(domain), &version) < 0) {
        return libvirt_failed(error);
    }
    if (version < MINIMUM_LIBVIRT_VERSION) {
        return domain_failed(domain, error,
                             "is managed by libvirt %lu.%lu.%lu; vpmu-qemu "
                             "needs libvirt 11.3 or later", version / 1000000,
                             version / 1000 % 1000, version % 1000);
    }
    return true;
}

static bool enable(virDomain *domain, xmlDoc *doc, char **settings,
                   GError **error)
{
    g_autofree char *shape = NULL;

    if (!check_machine(domain, doc, error) ||
        !edit_enable(doc, settings, error)) {
        return false;
    }
    shape = probe_shape(domain, doc, NULL, error);
    if (shape && !*shape) {
        return domain_failed(domain, error, "gets no PMU with these settings");
    }
    return shape;
}

static bool disable(virDomain *domain, xmlDoc *doc, char **settings,
                    GError **error)
{
    edit_disable(doc);
    return true;
}

static bool define(virDomain *domain, const char *text, GError **error)
{
    virDomain *same = virDomainDefineXML(virDomainGetConnect(domain), text);

    if (!same) {
        return libvirt_failed(error);
    }
    virDomainFree(same);
    return true;
}

static void report(virDomain *domain, xmlDoc *doc, bool enabling, bool changed)
{
    const char *name = virDomainGetName(domain);
    g_autoptr(GArray) arguments = definition_arguments(doc);

    if (!changed) {
        printf("%s: nothing to change\n", name);
    } else if (virDomainHasManagedSaveImage(domain, 0) > 0) {
        printf("%s: changed; this applies at the next start that does not "
               "resume its saved state\n", name);
    } else {
        printf("%s: changed; this applies at its next start\n", name);
    }
    if (enabling && changed && arguments->len) {
        printf("%s: libvirt will mark it as tainted, for its QEMU arguments\n",
               name);
    }
    if (!enabling && definition_program(doc) &&
        (arguments->len || definition_has_pmu_on(doc))) {
        printf("%s: it still asks for a PMU, in XML that is not vpmu-ctl's\n",
               name);
    }
}

static bool change_domain(char **args, Change *change, GError **error)
{
    gboolean dry_run = false;
    const GOptionEntry options[] = {
        { "dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run,
          "Print the new XML, and define nothing" },
        { }
    };
    g_auto(GStrv) operands =
        parse_verb(args, options, NEEDS("a domain"),
                   change == enable ? UINT_MAX : 0, error);
    g_autoptr(virDomain) domain =
        operands ? domain_open(connect_uri, operands[0], error) : NULL;
    /* A definition without the passwords would erase them. */
    g_autoptr(xmlDoc) doc =
        domain ? domain_definition(domain, !dry_run, error) : NULL;
    g_autofree char *before = doc ? xml_format(doc) : NULL;
    g_autofree char *after = NULL;
    bool changed;

    if (!doc) {
        return false;
    }
    if (virDomainIsPersistent(domain) == 0) {
        return domain_failed(domain, error,
                             "is transient, so it has no next start");
    }
    if (!change(domain, doc, operands + 1, error)) {
        return false;
    }
    after = xml_format(doc);
    changed = !g_str_equal(before, after);
    if (dry_run) {
        fputs(after, stdout);
        return true;
    }
    if (changed && !define(domain, after, error)) {
        return false;
    }
    report(domain, doc, change == enable, changed);
    return true;
}

bool enable_domain(char **args, GError **error)
{
    return change_domain(args, enable, error);
}

bool disable_domain(char **args, GError **error)
{
    return change_domain(args, disable, error);
}
