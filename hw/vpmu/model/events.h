/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The event tables that profiles choose from.
 */

#ifndef HW_VPMU_MODEL_EVENTS_H
#define HW_VPMU_MODEL_EVENTS_H

#include "hw/vpmu/profile.h"

extern const VPMUEvent vpmu_generic_events[];
extern const VPMUEvent vpmu_core2_events[];
extern const VPMUEvent vpmu_nehalem_events[];
extern const VPMUEvent vpmu_sandybridge_events[];
extern const VPMUEvent vpmu_icelake_events[];
extern const VPMUEvent vpmu_sapphirerapids_events[];
extern const VPMUEvent vpmu_knightslanding_events[];
extern const VPMUEvent vpmu_goldmont_events[];
extern const VPMUEvent vpmu_tremont_events[];
extern const VPMUEvent vpmu_crestmont_events[];
extern const VPMUEvent vpmu_darkmont_events[];
extern const VPMUEvent vpmu_k8_events[];
extern const VPMUEvent vpmu_zen_events[];

#endif
