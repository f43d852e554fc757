/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "definition.h"

#include <stdlib.h>

#include "qemu-args.h"

bool definition_uses_kvm(xmlDoc *doc)
{
    return xml_text_is(doc, "/domain/@type", "kvm");
}

bool definition_has_pmu_on(xmlDoc *doc)
{
    return xml_text_is(doc, PMU_PATH "/@state", "on");
}

const char *definition_program(xmlDoc *doc)
{
    static const char *const programs[] = { QEMU_PROGRAM, WRAPPER_PROGRAM };
    g_autofree char *emulator = xml_text(doc, EMULATOR_PATH);
    /* A host chooses the wrapper by a link with the name of QEMU. */
    g_autofree char *target = emulator ? realpath(emulator, NULL) : NULL;

    for (unsigned i = 0; emulator && i < G_N_ELEMENTS(programs); i++) {
        if (g_str_has_suffix(target ?: emulator, strrchr(programs[i], '/'))) {
            return programs[i];
        }
    }
    return NULL;
}

static void clear_argument(void *argument)
{
    g_free(((VpmuArgument *)argument)->value);
}

GArray *definition_arguments(xmlDoc *doc)
{
    g_autoptr(GPtrArray) nodes =
        xml_find_all(doc, "/domain/qemu:commandline/qemu:arg");
    GArray *arguments = g_array_new(true, true, sizeof(VpmuArgument));

    g_array_set_clear_func(arguments, clear_argument);
    for (unsigned i = 1; i < nodes->len; i++) {
        g_autofree char *option = xml_attribute(nodes->pdata[i - 1], "value");
        g_autofree char *value = xml_attribute(nodes->pdata[i], "value");
        bool is_device = is_vpmu_device(option, value);

        if (is_device || is_vpmu_global(option, value)) {
            VpmuArgument argument = { nodes->pdata[i - 1], nodes->pdata[i],
                                      is_device, g_steal_pointer(&value) };

            g_array_append_val(arguments, argument);
        }
    }
    return arguments;
}
