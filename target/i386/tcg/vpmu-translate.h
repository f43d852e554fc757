/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * vpmu's part of DisasContext, and the hooks that translate.c calls before it
 * includes vpmu-translate.c.inc.
 */

#ifndef I386_TCG_VPMU_TRANSLATE_H
#define I386_TCG_VPMU_TRANSLATE_H

#include "hw/vpmu/budget.h"
#include "vpmu.h"

typedef struct VPMUDisas {
    bool present;               /* the machine has the device */
    bool counting;
    bool stepping;
    uint8_t context;
    TCGOp *before_block;

    bool parked;                /* the current instruction is */
    bool is_branch, is_not_taken;       /* for the trap flag only */
    unsigned traits;            /* its own, as far as they are to be traced */
    TCGv_i64 addresses[VPMU_SLOTS_PER_INSN];    /* NULL until they are known */
    TCGv_ptr cursors[VPMU_STREAMS];
    unsigned logged[VPMU_STREAMS];      /* entries beyond the cursor */
    uint64_t insn_cost;         /* of the current instruction, unless parked */
    uint64_t block_cost;
    struct {
        TCGOp *start;
        uint64_t cost_before;
    } insns[VPMU_MAX_BLOCK_INSNS];
} VPMUDisas;

struct DisasContext;

static void gen_XSAVES(struct DisasContext *s, X86DecodedInsn *decode);
static void gen_XRSTORS(struct DisasContext *s, X86DecodedInsn *decode);

static void gen_vpmu_classify(struct DisasContext *s, X86DecodedInsn *decode);
static void gen_vpmu_operand(struct DisasContext *s, X86DecodedInsn *decode);
static void gen_vpmu_access(struct DisasContext *s, unsigned slot, TCGv addr);
static void gen_vpmu_element(struct DisasContext *s);
static void gen_vpmu_finish_rep(struct DisasContext *s, target_ulong cx_mask,
                                TCGLabel *done);
static void gen_vpmu_jump(struct DisasContext *s, int64_t distance);
static void gen_vpmu_not_taken(struct DisasContext *s);
static void gen_vpmu_insn_end(struct DisasContext *s);
static void gen_vpmu_cancel(struct DisasContext *s);
static bool gen_vpmu_retire(struct DisasContext *s);
static bool gen_vpmu_single_step(struct DisasContext *s);

#endif
