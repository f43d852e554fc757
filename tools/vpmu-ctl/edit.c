/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "edit.h"

#include <gio/gio.h>

#include "definition.h"
#include "qemu-args.h"

/*
 * Marks the device's arguments as ours. Its attributes hold what we replaced:
 * the emulator, and the state of <pmu>.
 */
#define RECORD_PATH "/domain/metadata/vpmu:replaced"
#define NO_ELEMENT "absent"

static xmlNode *section(xmlDoc *doc, const char *name)
{
    return xml_child(xmlDocGetRootElement(doc), NULL, NULL, name);
}

static void set_pmu(xmlDoc *doc, const char *state)
{
    xml_set_attribute(xml_child(section(doc, "features"), NULL, NULL, "pmu"),
                      "state", state);
}

static bool is_ours(xmlDoc *doc, const VpmuArgument *argument)
{
    return xml_find(doc, RECORD_PATH) &&
           (argument->is_device
                ? g_str_equal(argument->value, "vpmu")
                : g_str_has_prefix(argument->value, GLOBAL_PREFIX));
}

static void add_argument(xmlDoc *doc, const char *option, const char *value)
{
    xmlNode *list = xml_child(xmlDocGetRootElement(doc), QEMU_NAMESPACE, "qemu",
                              "commandline");
    const char *words[] = { option, value };

    for (unsigned i = 0; i < G_N_ELEMENTS(words); i++) {
        xml_set_attribute(xmlNewChild(list, list->ns, BAD_CAST "arg", NULL),
                          "value", words[i]);
    }
}

static void remove_argument(const VpmuArgument *argument)
{
    xml_remove(argument->option_node);
    xml_remove(argument->value_node);
}

static void set_global(xmlDoc *doc, const char *global)
{
    g_autoptr(GArray) arguments = definition_arguments(doc);
    bool wanted = strchr(global, '=')[1];

    FOR_EACH_ARGUMENT(argument, arguments) {
        if (!is_same_property(argument->value, global)) {
            continue;
        }
        if (wanted) {
            xml_set_attribute(argument->value_node, "value", global);
            wanted = false;
        } else {
            remove_argument(argument);
        }
    }
    if (wanted) {
        add_argument(doc, "-global", global);
    }
}

static bool use_our_emulator(xmlDoc *doc, xmlNode *record, GError **error)
{
    g_autofree char *theirs = xml_text(doc, EMULATOR_PATH);
    g_autofree char *ours = NULL;

    if (definition_program(doc)) {
        return true;
    }
    ours = path_from_self("../" QEMU_PROGRAM, error);
    if (ours) {
        xml_set_attribute(record, "emulator", theirs);
        xml_set_text(xml_find(doc, EMULATOR_PATH), ours);
    }
    return ours;
}

bool edit_enable(xmlDoc *doc, char **settings, GError **error)
{
    g_autoptr(GArray) arguments = definition_arguments(doc);
    g_autofree char *state = xml_text(doc, PMU_PATH "/@state");
    bool has_device = false;
    xmlNode *record;

    /* They could overrule the policy, and disable could not bring them back. */
    FOR_EACH_ARGUMENT(argument, arguments) {
        if (!is_ours(doc, argument)) {
            g_set_error(error, G_IO_ERROR, G_IO_ERROR_EXISTS,
                        "the domain's argument '%s' is not vpmu-ctl's; remove "
                        "it with virsh edit first", argument->value);
            return false;
        }
        has_device |= argument->is_device;
    }

    record = xml_child(section(doc, "metadata"), VPMU_NAMESPACE, "vpmu",
                       "replaced");
    if (definition_uses_kvm(doc) && !has_device) {
        add_argument(doc, "-device", "vpmu");
    } else if (!definition_uses_kvm(doc) && !definition_has_pmu_on(doc)) {
        xml_set_attribute(record, "pmu", state ?: NO_ELEMENT);
        set_pmu(doc, "on");
    }
    for (; *settings; settings++) {
        g_autofree char *global = global_for_setting(*settings, error);

        if (!global) {
            return false;
        }
        set_global(doc, global);
    }
    return use_our_emulator(doc, record, error);
}

void edit_disable(xmlDoc *doc)
{
    g_autoptr(GArray) arguments = definition_arguments(doc);
    g_autofree char *emulator = xml_text(doc, RECORD_PATH "/@emulator");
    g_autofree char *state = xml_text(doc, RECORD_PATH "/@pmu");

    FOR_EACH_ARGUMENT(argument, arguments) {
        if (is_ours(doc, argument)) {
            remove_argument(argument);
        }
    }
    /* What the user has changed since then stays as it is. */
    if (emulator && definition_program(doc)) {
        xml_set_text(xml_find(doc, EMULATOR_PATH), emulator);
    }
    if (state && definition_has_pmu_on(doc)) {
        if (g_str_equal(state, NO_ELEMENT)) {
            xml_remove(xml_find(doc, PMU_PATH));
        } else {
            set_pmu(doc, state);
        }
    }
    xml_remove(xml_find(doc, RECORD_PATH));
}
