/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libxml2 with GLib's strings, and XPath with the prefixes qemu: and vpmu:.
 */

#ifndef VPMU_CTL_XML_H
#define VPMU_CTL_XML_H

#include <glib.h>
#include <libxml/tree.h>
#include <stdbool.h>

#define QEMU_NAMESPACE "http://libvirt.org/schemas/domain/qemu/1.0"
#define VPMU_NAMESPACE "urn:vpmu:vpmu-ctl:1"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlDoc, xmlFreeDoc)

xmlDoc *xml_parse(const char *text, GError **error);
char *xml_format(xmlDoc *doc);

/* The nodes that match; the first of them or NULL; its text or NULL. */
GPtrArray *xml_find_all(xmlDoc *doc, const char *xpath);
xmlNode *xml_find(xmlDoc *doc, const char *xpath);
char *xml_text(xmlDoc *doc, const char *xpath);
bool xml_text_is(xmlDoc *doc, const char *xpath, const char *text);

/* The child @name of @parent, added if need be. @uri may be NULL. */
xmlNode *xml_child(xmlNode *parent, const char *uri, const char *prefix,
                   const char *name);

char *xml_attribute(xmlNode *element, const char *name);
void xml_set_attribute(xmlNode *element, const char *name, const char *value);
void xml_set_text(xmlNode *element, const char *text);

/* Remove @element, if any, and its parent if that leaves it empty. */
void xml_remove(xmlNode *element);

#endif
