/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * vpmu's part of CPUNegativeOffsetState.  Every block uses it, and there its
 * offset from env fits in one byte.
 */

#ifndef HW_VPMU_WORDS_H
#define HW_VPMU_WORDS_H

typedef struct VPMUWords {
    /* What a block tests its word with: the guards, or all ones to stop it. */
    uint64_t guards;
    uint64_t words[8];          /* the budget, by context */
} VPMUWords;

/* Call it after setting icount_decr, which the refill helper then reads. */
static inline void vpmu_request_exit(VPMUWords *words)
{
    qatomic_store_release(&words->guards, UINT64_MAX);
}

#endif
