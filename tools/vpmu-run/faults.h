/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which faults are armed when. */

#ifndef VPMU_RUN_FAULTS_H
#define VPMU_RUN_FAULTS_H

/* Each is specs joined by "+", and may be empty. */
typedef struct FaultPlan {
    char *at_boot;
    char *at_start; /* replaces those, so it lists them again */
} FaultPlan;

/*
 * From the values of --fault and of --set, which loses those that name the
 * property "faults". Exits on a mistake.
 */
void faults_plan(FaultPlan *plan, char **faults, char **settings);

#endif
