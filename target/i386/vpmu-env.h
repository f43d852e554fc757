/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * vpmu's part of CPUX86State.  The device resets and migrates it.
 */

#ifndef I386_VPMU_ENV_H
#define I386_VPMU_ENV_H

#include "hw/vpmu/outcome.h"

/* Translation modes.  They are in hflags so that they are in each TB's key. */
#define HF_VPMU_COUNT_MASK  (1 << 29)   /* blocks are charged to the budget */
#define HF_VPMU_STEP_MASK   (1 << 30)   /* a block's last insn is parked */
/* STEP without COUNT is CHECK: blocks are charged, and traced insns parked. */
#define HF_VPMU_DATA_MASK   (1 << 2)    /* loads and stores are traced */
#define HF_VPMU_BRANCH_MASK (1u << 31)  /* and branches */
#define HF_VPMU_MODES_MASK  (HF_VPMU_COUNT_MASK | HF_VPMU_STEP_MASK | \
                             HF_VPMU_DATA_MASK | HF_VPMU_BRANCH_MASK)

/*
 * The budget bounds what a log can gain before it is replayed to well below
 * this size.  Each block clears this bit of its cursor even so, and the log is
 * aligned to twice the size, so that no mistake can lead outside it.
 */
#define X86_VPMU_LOG_BYTES (1 << 20)

/* An instruction that is charged once it has completed, and not beforehand. */
typedef struct X86VPMUParked {
    uint64_t cost;              /* 0 if there is none */
    uint64_t ip;
    uint8_t context;
    /* If it leaves by an exception that does not unwind, it has failed. */
    bool strict;
    bool is_far_branch;
    VPMUTrace traces[VPMU_SLOTS_PER_INSN];
} X86VPMUParked;

typedef struct X86VPMUEnv {
    VPMUTrace *cursors[VPMU_STREAMS];   /* NULL until the log exists */
    X86VPMUParked parked;
    struct VPMUVcpu *vcpu;      /* NULL without the device */
} X86VPMUEnv;

#endif
