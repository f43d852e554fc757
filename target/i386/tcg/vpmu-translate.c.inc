/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code that vpmu adds to a translation block.  docs/internals.md has the
 * design.
 */

#include "vpmu-classify.c.inc"

#ifdef CONFIG_USER_ONLY
STUB_HELPER(vpmu_refill, TCGv_env env, TCGv_i64 cost, TCGv_i32 insns)
STUB_HELPER(vpmu_retire, TCGv_env env)
STUB_HELPER(vpmu_element, TCGv_env env)
STUB_HELPER(vpmu_single_step, TCGv_env env, TCGv_i32 has_branched)
STUB_HELPER(vpmu_xsaves, TCGv_env env, TCGv area, TCGv_i64 requested)
STUB_HELPER(vpmu_xrstors, TCGv_env env, TCGv area, TCGv_i64 requested)
#define VPMU_IS(S, STATE) false
#else
#define VPMU_IS(S, STATE) ((S)->vpmu.STATE)
#endif

#include "vpmu-trace.c.inc"

/* Beside the PC and cc_op, an instruction's unwind data holds its refund. */
#define VPMU_REFUND_WORD 2

#define VPMU_FROM_ENV(field) \
    (offsetof(ArchCPU, parent_obj.neg.vpmu.field) - offsetof(ArchCPU, env))

static intptr_t vpmu_word_offset(DisasContext *s)
{
    return VPMU_FROM_ENV(words) + s->vpmu.context * sizeof(uint64_t);
}

static TCGv_i64 gen_vpmu_requested_components(void)
{
    TCGv_i64 requested = tcg_temp_new_i64();

    tcg_gen_concat_tl_i64(requested, cpu_regs[R_EAX], cpu_regs[R_EDX]);
    return requested;
}

static void gen_XSAVES(DisasContext *s, X86DecodedInsn *decode)
{
    if (VPMU_IS(s, present)) {
        gen_helper_vpmu_xsaves(tcg_env, s->A0, gen_vpmu_requested_components());
    }
}

static void gen_XRSTORS(DisasContext *s, X86DecodedInsn *decode)
{
    if (VPMU_IS(s, present)) {
        gen_helper_vpmu_xrstors(tcg_env, s->A0,
                                gen_vpmu_requested_components());
    }
}

static void gen_vpmu_tb_start(DisasContext *s, CPUState *cpu)
{
    VPMUDisas *v = &s->vpmu;

    v->present = x86_has_vpmu(cpu_env(cpu));
    v->counting = v->present &&
                  (s->flags & (HF_VPMU_COUNT_MASK | HF_VPMU_STEP_MASK));
    /*
     * These cflags mark QEMU's own restarts of one instruction.  They last for
     * one lookup, so refusing such a block would lose the request.
     */
    v->stepping = v->counting &&
                  (x86_vpmu_is_stepping(s->flags) ||
                   (tb_cflags(s->base.tb) & (CF_NOIRQ | CF_NO_GOTO_PTR)));
    v->context = x86_vpmu_context(s->flags);
    v->before_block = tcg_last_op();
    v->parked = false;
    v->is_branch = false;
    v->is_not_taken = false;
    v->insn_cost = 0;
    v->block_cost = 0;
    v->traits = 0;
    memset(v->cursors, 0, sizeof(v->cursors));
    memset(v->logged, 0, sizeof(v->logged));
    if (v->counting) {
        s->base.max_insns = MIN(s->base.max_insns, VPMU_MAX_BLOCK_INSNS);
    }
}

static void gen_vpmu_insn_start(DisasContext *s)
{
    VPMUDisas *v = &s->vpmu;

    if (VPMU_IS(s, counting)) {
        v->insns[s->base.num_insns - 1].start = tcg_last_op();
        v->insns[s->base.num_insns - 1].cost_before = v->block_cost;
        v->insn_cost = 0;
        v->traits = 0;
        memset(v->addresses, 0, sizeof(v->addresses));
    }
}

static void gen_vpmu_park(DisasContext *s, uint64_t cost, unsigned traits)
{
    bool strict = traits & VPMU_INSN_LATE;

    for (unsigned slot = 0; slot < VPMU_SLOTS_PER_INSN; slot++) {
        tcg_gen_st_i64(tcg_constant_i64(0), tcg_env,
                       vpmu_slot_offset(slot) + offsetof(VPMUTrace, tag));
    }
    tcg_gen_st8_i32(tcg_constant_i32(vpmu_branch_kind(traits) == VPMU_OUT_FAR),
                    tcg_env, offsetof(CPUX86State, vpmu.parked.is_far_branch));
    tcg_gen_st_i64(gen_vpmu_linear(s, eip_cur_tl(s)), tcg_env,
                   offsetof(CPUX86State, vpmu.parked.ip));
    tcg_gen_st_i64(tcg_constant_i64(cost), tcg_env,
                   offsetof(CPUX86State, vpmu.parked.cost));
    tcg_gen_st8_i32(tcg_constant_i32(s->vpmu.context), tcg_env,
                    offsetof(CPUX86State, vpmu.parked.context));
    tcg_gen_st8_i32(tcg_constant_i32(strict), tcg_env,
                    offsetof(CPUX86State, vpmu.parked.strict));

    /* End the block here, and send each of its exits through gen_eob(). */
    s->vpmu.parked = true;
    s->base.max_insns = s->base.num_insns;
    s->jmp_opt = false;
}

/* Its elements are counted as they come, and each needs a record's state. */
static void gen_vpmu_start_rep(DisasContext *s)
{
    gen_update_eip_cur(s);
    for (unsigned slot = VPMU_SLOT_LOAD; slot <= VPMU_SLOT_STORE; slot++) {
        /* Not canonical, so the first element is in a new line. */
        tcg_gen_st_i64(tcg_constant_i64(INT64_MIN), tcg_env,
                       vpmu_slot_offset(slot));
    }
}

/* In CHECK mode, an instruction that has a trace is parked. */
static bool vpmu_is_checked(DisasContext *s, unsigned traits)
{
    unsigned traced =
        (s->flags & HF_VPMU_DATA_MASK ? VPMU_INSN_LOAD | VPMU_INSN_STORE : 0) |
        (s->flags & HF_VPMU_BRANCH_MASK ? VPMU_INSN_BRANCH : 0);

    return !(s->flags & HF_VPMU_COUNT_MASK) && (traits & traced);
}

static void gen_vpmu_classify(DisasContext *s, X86DecodedInsn *decode)
{
    VPMUDisas *v = &s->vpmu;
    unsigned traits;
    uint64_t cost = 0;
    /* A step is one instruction, unless QEMU was asked for a number. */
    bool step_ends = v->stepping && s->base.num_insns >=
                     (tb_cflags(s->base.tb) & CF_COUNT_MASK);
    /* These count under the settings that they write, COUNT or not. */
    bool is_counted = v->counting || decode->e.gen == gen_WRMSR ||
                      decode->e.gen == gen_XRSTORS;
    bool traced_rep, traced_far;

    /* APERF and MPERF follow the TSC, which icount needs to be told of. */
    if (VPMU_IS(s, present) && decode->e.gen == gen_RDMSR &&
        (tb_cflags(s->base.tb) & CF_USE_ICOUNT)) {
        translator_io_start(&s->base);
    }
    if (!VPMU_IS(s, present) || (!is_counted && !(s->flags & HF_TF_MASK))) {
        return;
    }
    traits = vpmu_classify(s, decode) | BIT(VPMU_LANE_INSNS);
    v->is_branch = traits & VPMU_INSN_BRANCH;
    if (!is_counted) {
        return;
    }
    for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
        cost |= vpmu_lane_cost(lane, extract32(traits, lane, 1));
    }
    traced_rep = (s->flags & HF_VPMU_DATA_MASK) &&
                 (traits & VPMU_INSN_STRING) &&
                 (s->prefix & (PREFIX_REPZ | PREFIX_REPNZ));
    /* Only afterwards is its target known, and it may change CR3. */
    traced_far = (s->flags & (HF_VPMU_DATA_MASK | HF_VPMU_BRANCH_MASK)) &&
                 vpmu_branch_kind(traits) == VPMU_OUT_FAR;
    if (step_ends || (traits & VPMU_INSN_LATE) || traced_rep || traced_far ||
        vpmu_is_checked(s, traits)) {
        gen_vpmu_park(s, cost, traits);
    } else {
        v->insn_cost = cost;
        v->block_cost += cost;
    }
    if (traced_rep) {
        gen_vpmu_start_rep(s);
    }
    gen_vpmu_start_trace(s, traits, decode->immediate);
    gen_vpmu_helper_accesses(s, decode);
}

/* On this path the instruction does not complete, and nothing will unwind. */
static void gen_vpmu_cancel(DisasContext *s)
{
    if (VPMU_IS(s, parked)) {
        tcg_gen_st_i64(tcg_constant_i64(0), tcg_env,
                       offsetof(CPUX86State, vpmu.parked.cost));
    } else if (VPMU_IS(s, insn_cost)) {
        TCGv_i64 word = tcg_temp_new_i64();

        tcg_gen_ld_i64(word, tcg_env, vpmu_word_offset(s));
        tcg_gen_addi_i64(word, word, s->vpmu.insn_cost);
        tcg_gen_st_i64(word, tcg_env, vpmu_word_offset(s));
    }
}

/*
 * The instruction is complete, and EIP and the flags are up to date.  Returns
 * whether the block must now go to the main loop, which takes a PMI before
 * the fetch of the next instruction can fault.
 */
static bool gen_vpmu_retire(DisasContext *s)
{
    if (VPMU_IS(s, parked)) {
        gen_helper_vpmu_retire(tcg_env);
    }
    return VPMU_IS(s, parked);
}

/* Returns false to leave the trap to QEMU, which has no DEBUGCTL.BTF. */
static bool gen_vpmu_single_step(DisasContext *s)
{
    VPMUDisas *v = &s->vpmu;

    if (!VPMU_IS(s, present)) {
        return false;
    }
    gen_helper_vpmu_single_step(
        tcg_env, tcg_constant_i32(v->is_branch && !v->is_not_taken));
    tcg_gen_exit_tb(NULL, 0);
    /* A conditional branch's other exit comes next. */
    v->is_not_taken = false;
    return true;
}

/* Only now is the block's cost known: go back and charge it at the top. */
static void gen_vpmu_tb_stop(DisasContext *s)
{
    VPMUDisas *v = &s->vpmu;
    TCGLabel *refused, *charged;
    TCGv_i64 word, guards;

    if (!VPMU_IS(s, block_cost)) {
        return;
    }
    for (int i = 0; i < s->base.num_insns; i++) {
        tcg_set_insn_start_param(v->insns[i].start, VPMU_REFUND_WORD,
                                 v->block_cost - v->insns[i].cost_before);
    }

    refused = gen_new_label();
    charged = gen_new_label();
    word = tcg_temp_new_i64();
    guards = tcg_temp_new_i64();
    tcg_ctx->emit_before_op = QTAILQ_NEXT(v->before_block, link);
    tcg_gen_ld_i64(word, tcg_env, vpmu_word_offset(s));
    tcg_gen_subi_i64(word, word, v->block_cost);
    tcg_gen_ld_i64(guards, tcg_env, VPMU_FROM_ENV(guards));
    tcg_gen_brcond_i64(TCG_COND_TSTNE, word, guards, refused);
    tcg_gen_st_i64(word, tcg_env, vpmu_word_offset(s));
    gen_set_label(charged);
    tcg_ctx->emit_before_op = NULL;

    /*
     * A request to exit fails that test too, so QEMU's own test for one can
     * go, which pays for half of ours.  Under icount it has a second job.
     */
    if (!(tb_cflags(s->base.tb) & CF_USE_ICOUNT)) {
        assert(v->before_block->opc == INDEX_op_brcond);
        tcg_op_remove(tcg_ctx, v->before_block);
    }

    gen_set_label(refused);
    gen_helper_vpmu_refill(tcg_env, tcg_constant_i64(v->block_cost),
                           tcg_constant_i32(s->base.num_insns));
    tcg_gen_br(charged);
}
