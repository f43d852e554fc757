/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a domain's XML says about the PMU.
 */

#ifndef VPMU_CTL_DEFINITION_H
#define VPMU_CTL_DEFINITION_H

#include "xml.h"

#define EMULATOR_PATH "/domain/devices/emulator"
#define PMU_PATH "/domain/features/pmu"

bool definition_uses_kvm(xmlDoc *doc);
bool definition_has_pmu_on(xmlDoc *doc);

/* QEMU_PROGRAM or WRAPPER_PROGRAM, or NULL if the emulator is not ours. */
const char *definition_program(xmlDoc *doc);

/* Two elements of <qemu:commandline>: -device or -global, and its value. */
typedef struct VpmuArgument {
    xmlNode *option_node, *value_node;
    bool is_device;
    char *value;
} VpmuArgument;

/* Those that concern the device, in their order. */
GArray *definition_arguments(xmlDoc *doc);

#define FOR_EACH_ARGUMENT(argument, array) \
    for (VpmuArgument *argument = (VpmuArgument *)(array)->data; \
         argument->value; argument++)

#endif
