/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the files for AMD's PMU share.
 */

#ifndef HW_VPMU_MODEL_AMD_H
#define HW_VPMU_MODEL_AMD_H

#include "msrs.h"

#define AMD_CYCLES 0x0076
#define AMD_INSTRUCTIONS 0x00c0

/* amd-ibs.c.  For a control, @n is its counter. */
uint64_t vpmu_ibs_read_control(const VPMUCore *core, unsigned n);
bool vpmu_ibs_write_control(VPMUCore *core, unsigned n, uint64_t value);
void vpmu_ibs_derive(VPMUCore *core);
void vpmu_ibs_tag(VPMUCore *core, uint64_t counters, const VPMUInsn *insn);
/* False if its LVT entry is masked. */
bool vpmu_ibs_deliver(VPMUCore *core);

#endif
