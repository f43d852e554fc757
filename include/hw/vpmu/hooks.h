/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The hooks in code that every target shares.
 */

#ifndef HW_VPMU_HOOKS_H
#define HW_VPMU_HOOKS_H

/*
 * CPUID is fixed when a CPU is created, so the device must come before the
 * board.  One takes it from the -device options; the other takes the JSON
 * form, and returns false for any other device.
 */
void vpmu_create_early(void);
bool vpmu_create_early_json(QDict *options);

#endif
