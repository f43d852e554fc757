/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "xml.h"

#include <libxml/parser.h>
#include <libxml/xpathInternals.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathContext, xmlXPathFreeContext)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(xmlXPathObject, xmlXPathFreeObject)

static char *take_string(void *text)
{
    char *copy = g_strdup(text);

    xmlFree(text);
    return copy;
}

xmlDoc *xml_parse(const char *text, GError **error)
{
    xmlDoc *doc = xmlReadDoc(BAD_CAST text, NULL, "UTF-8",
                             XML_PARSE_NOBLANKS | XML_PARSE_NONET |
                             XML_PARSE_NOERROR | XML_PARSE_NOWARNING);

    if (!doc) {
        g_set_error(error, G_MARKUP_ERROR, G_MARKUP_ERROR_PARSE,
                    "libvirt's XML does not parse: %s",
                    xmlGetLastError()->message);
    }
    return doc;
}

char *xml_format(xmlDoc *doc)
{
    xmlChar *text;
    int size;

    xmlDocDumpFormatMemory(doc, &text, &size, true);
    return take_string(text);
}

GPtrArray *xml_find_all(xmlDoc *doc, const char *xpath)
{
    g_autoptr(xmlXPathContext) context = xmlXPathNewContext(doc);
    g_autoptr(xmlXPathObject) found = NULL;
    GPtrArray *nodes = g_ptr_array_new();

    xmlXPathRegisterNs(context, BAD_CAST "qemu", BAD_CAST QEMU_NAMESPACE);
    xmlXPathRegisterNs(context, BAD_CAST "vpmu", BAD_CAST VPMU_NAMESPACE);
    found = xmlXPathEval(BAD_CAST xpath, context);
    for (int i = 0; i < xmlXPathNodeSetGetLength(found->nodesetval); i++) {
        g_ptr_array_add(nodes, found->nodesetval->nodeTab[i]);
    }
    return nodes;
}

xmlNode *xml_find(xmlDoc *doc, const char *xpath)
{
    g_autoptr(GPtrArray) nodes = xml_find_all(doc, xpath);

    return nodes->len ? nodes->pdata[0] : NULL;
}

char *xml_text(xmlDoc *doc, const char *xpath)
{
    return take_string(xmlNodeGetContent(xml_find(doc, xpath)));
}

bool xml_text_is(xmlDoc *doc, const char *xpath, const char *text)
{
    g_autofree char *found = xml_text(doc, xpath);

    return g_strcmp0(found, text) == 0;
}

xmlNode *xml_child(xmlNode *parent, const char *uri, const char *prefix,
                   const char *name)
{
    xmlNode *child = xmlFirstElementChild(parent);

    for (; child; child = xmlNextElementSibling(child)) {
        if (xmlStrEqual(child->name, BAD_CAST name) &&
            xmlStrEqual(child->ns ? child->ns->href : NULL, BAD_CAST uri)) {
            return child;
        }
    }
    child = xmlNewChild(parent, NULL, BAD_CAST name, NULL);
    if (uri) {
        xmlSetNs(child, xmlNewNs(child, BAD_CAST uri, BAD_CAST prefix));
    }
    return child;
}

char *xml_attribute(xmlNode *element, const char *name)
{
    return take_string(xmlGetProp(element, BAD_CAST name));
}

void xml_set_attribute(xmlNode *element, const char *name, const char *value)
{
    xmlSetProp(element, BAD_CAST name, BAD_CAST value);
}

void xml_set_text(xmlNode *element, const char *text)
{
    /* Of these two, only the second takes an & for text. */
    xmlNodeSetContent(element, NULL);
    xmlNodeAddContent(element, BAD_CAST text);
}

void xml_remove(xmlNode *element)
{
    if (!element) {
        return;
    }
    if (!element->prev && !element->next) {
        element = element->parent;
    }
    xmlUnlinkNode(element);
    xmlFreeNode(element);
}
