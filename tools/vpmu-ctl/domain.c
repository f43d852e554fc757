/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "domain.h"

#include <gio/gio.h>
#include <libvirt/virterror.h>
#include <stdlib.h>

/* By default libvirt prints each error too. */
static void keep_quiet(void *opaque, virError *error)
{
}

bool libvirt_failed(GError **error)
{
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "libvirt: %s",
                virGetLastErrorMessage());
    return false;
}

bool domain_failed(virDomain *domain, GError **error, const char *format, ...)
{
    g_autofree char *text = NULL;
    va_list args;

    va_start(args, format);
    text = g_strdup_vprintf(format, args);
    va_end(args);
    g_set_error(error, G_IO_ERROR, G_IO_ERROR_FAILED, "domain '%s' %s",
                virDomainGetName(domain), text);
    return false;
}

virDomain *domain_open(const char *uri, const char *name, GError **error)
{
    virConnect *connection;
    virDomain *domain;

    virSetErrorFunc(NULL, keep_quiet);
    connection = virConnectOpenAuth(uri, virConnectAuthPtrDefault, 0);
    if (!connection) {
        libvirt_failed(error);
        return NULL;
    }
    domain = virDomainLookupByName(connection, name);
    if (!domain && g_uuid_string_is_valid(name)) {
        domain = virDomainLookupByUUIDString(connection, name);
    }
    if (!domain) {
        libvirt_failed(error);
        virConnectClose(connection);
    }
    return domain;
}

void domain_close(virDomain *domain)
{
    virConnect *connection = virDomainGetConnect(domain);

    virDomainFree(domain);
    virConnectClose(connection);
}

xmlDoc *take_libvirt_xml(char *text, GError **error)
{
    xmlDoc *doc;

    if (!text) {
        libvirt_failed(error);
        return NULL;
    }
    doc = xml_parse(text, error);
    free(text);
    return doc;
}

xmlDoc *domain_definition(virDomain *domain, bool passwords, GError **error)
{
    unsigned flags =
        VIR_DOMAIN_XML_INACTIVE | (passwords ? VIR_DOMAIN_XML_SECURE : 0);

    return take_libvirt_xml(virDomainGetXMLDesc(domain, flags), error);
}
