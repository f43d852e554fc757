/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The code that traces addresses.  An instruction's entries are written once
 * nothing in it can fault, so that a restart does not trace it twice: to a log,
 * or if it is parked, to its slots.
 */

static intptr_t vpmu_cursor_offset(unsigned stream)
{
    return offsetof(CPUX86State, vpmu.cursors) + stream * sizeof(void *);
}

static intptr_t vpmu_slot_offset(unsigned slot)
{
    return offsetof(CPUX86State, vpmu.parked.traces) + slot * sizeof(VPMUTrace);
}

static VPMUOutcome vpmu_branch_kind(unsigned traits)
{
    return traits >> VPMU_INSN_KIND_SHIFT;
}

static TCGv_i64 gen_vpmu_linear(DisasContext *s, TCGv eip)
{
    TCGv_i64 ip = tcg_temp_new_i64();

    tcg_gen_extu_tl_i64(ip, eip);
    if (!CODE64(s)) {
        tcg_gen_addi_i64(ip, ip, s->cs_base);
        tcg_gen_ext32u_i64(ip, ip);
    }
    return ip;
}

/* Loaded once for each block. */
static TCGv_ptr gen_vpmu_cursor(DisasContext *s, unsigned stream)
{
    TCGv_ptr *cursor = &s->vpmu.cursors[stream];

    if (!*cursor) {
        TCGv_i64 bits = tcg_temp_new_i64();

        *cursor = tcg_temp_new_ptr();
        tcg_gen_ld_ptr(*cursor, tcg_env, vpmu_cursor_offset(stream));
        tcg_gen_extu_ptr_i64(bits, *cursor);
        tcg_gen_andi_i64(bits, bits, ~(uint64_t)X86_VPMU_LOG_BYTES);
        tcg_gen_trunc_i64_ptr(*cursor, bits);
    }
    return *cursor;
}

static void gen_vpmu_field(DisasContext *s, unsigned slot, size_t field,
                           TCGv_i64 value)
{
    unsigned stream = vpmu_stream_of(slot);

    if (s->vpmu.parked) {
        tcg_gen_st_i64(value, tcg_env, vpmu_slot_offset(slot) + field);
    } else {
        tcg_gen_st_i64(value, gen_vpmu_cursor(s, stream),
                       s->vpmu.logged[stream] * sizeof(VPMUTrace) + field);
    }
}

static void gen_vpmu_entry(DisasContext *s, unsigned slot, TCGv_i64 tag)
{
    VPMUDisas *v = &s->vpmu;
    unsigned stream = vpmu_stream_of(slot);

    gen_vpmu_field(s, slot, offsetof(VPMUTrace, address), v->addresses[slot]);
    gen_vpmu_field(s, slot, offsetof(VPMUTrace, tag), tag);
    if (!v->parked) {
        TCGv_ptr next = tcg_temp_new_ptr();

        tcg_gen_addi_ptr(next, gen_vpmu_cursor(s, stream),
                         (v->logged[stream] + 1) * sizeof(VPMUTrace));
        tcg_gen_st_ptr(next, tcg_env, vpmu_cursor_offset(stream));
        /* A branch ends its block, and may yet have its tag changed. */
        v->logged[stream] += slot != VPMU_SLOT_BRANCH;
    }
}

/* @distance is from the end of the instruction. */
static TCGv_i64 vpmu_direct_tag(DisasContext *s, VPMUOutcome kind,
                                int64_t distance)
{
    return tcg_constant_i64(
        vpmu_trace_tag(kind, s->vpmu.context, cur_insn_len(s) + distance));
}

/* A parked instruction always has its data address, for a PEBS record. */
static void gen_vpmu_start_trace(DisasContext *s, unsigned traits,
                                 int64_t immediate)
{
    const unsigned data = VPMU_INSN_LOAD | VPMU_INSN_STORE;
    VPMUOutcome kind = vpmu_branch_kind(traits);
    VPMUDisas *v = &s->vpmu;

    if (v->parked || (s->flags & HF_VPMU_DATA_MASK)) {
        v->traits = traits & data;
    }
    if (!(s->flags & HF_VPMU_BRANCH_MASK) || !(traits & VPMU_INSN_BRANCH) ||
        kind == VPMU_OUT_FAR) {
        return;
    }
    v->traits |= traits & ~data;
    v->addresses[VPMU_SLOT_BRANCH] = gen_vpmu_linear(s, eip_cur_tl(s));
    /* It cannot fault, and TCG would spill what its taken arm needs. */
    if (kind == VPMU_OUT_CONDITIONAL) {
        gen_vpmu_entry(s, VPMU_SLOT_BRANCH,
                       vpmu_direct_tag(s, kind, immediate));
    }
}

/* Of each kind, an instruction's first access is the one that counts. */
static void gen_vpmu_access(DisasContext *s, unsigned slot, TCGv addr)
{
    VPMUDisas *v = &s->vpmu;
    unsigned trait = slot == VPMU_SLOT_LOAD ? VPMU_INSN_LOAD : VPMU_INSN_STORE;

    if ((VPMU_IS(s, traits) & trait) && !v->addresses[slot]) {
        v->addresses[slot] = tcg_temp_new_i64();
        tcg_gen_extu_tl_i64(v->addresses[slot], addr);
    }
}

/* A0 has the base.  Returns the address of the first enabled element. */
static TCGv gen_vpmu_gather_address(DisasContext *s, X86DecodedInsn *decode)
{
    unsigned index_size = decode->e.gen == gen_VPGATHERQ ? 8 : 4;
    unsigned data_size = s->vex_w ? 8 : 4;
    int count = (16 << s->vex_l) / MAX(index_size, data_size);
    TCGv first = tcg_temp_new(), index = tcg_temp_new(), mask = tcg_temp_new();

    tcg_gen_movi_tl(first, 0);
    for (int i = count - 1; i >= 0; i--) {
        intptr_t indices = ZMM_OFFSET(decode->mem.index);
        /* The sign is in the element's last 32 bits. */
        int sign_word = (i + 1) * data_size / 4 - 1;

        if (index_size == 8) {
            tcg_gen_ld_tl(index, tcg_env, indices + offsetof(ZMMReg, ZMM_Q(i)));
        } else {
            tcg_gen_ld32s_tl(index, tcg_env,
                             indices + offsetof(ZMMReg, ZMM_L(i)));
        }
        tcg_gen_ld32s_tl(mask, tcg_env, ZMM_OFFSET(decode->op[1].n) +
                                        offsetof(ZMMReg, ZMM_L(sign_word)));
        tcg_gen_movcond_tl(TCG_COND_LT, first, mask, tcg_constant_tl(0), index,
                           first);
    }
    tcg_gen_shli_tl(first, first, decode->mem.scale);
    tcg_gen_add_tl(first, first, s->A0);
    tcg_gen_andi_tl(first, first, MAKE_64BIT_MASK(0, 8 << s->aflag));
    return first;
}

/* A0 is the address of the ModRM operand. */
static void gen_vpmu_operand(DisasContext *s, X86DecodedInsn *decode)
{
    unsigned access = VPMU_IS(s, traits) ? vpmu_operand_access(s, decode) : 0;

    if (access & VPMU_INSN_LOAD) {
        bool gathers = decode->e.gen == gen_VPGATHERD ||
                       decode->e.gen == gen_VPGATHERQ;

        gen_vpmu_access(s, VPMU_SLOT_LOAD,
                        gathers ? gen_vpmu_gather_address(s, decode) : s->A0);
    }
    if (access & VPMU_INSN_STORE) {
        gen_vpmu_access(s, VPMU_SLOT_STORE, s->A0);
    }
}

/*
 * The accesses that QEMU makes in a helper, or at an address that the emitter
 * computes itself.  A0 is still free.
 */
static void gen_vpmu_helper_accesses(DisasContext *s, X86DecodedInsn *decode)
{
    X86GenFunc gen = decode->e.gen;

    if (!(VPMU_IS(s, traits) & (VPMU_INSN_LOAD | VPMU_INSN_STORE))) {
        return;
    }
    if (decode->e.special == X86_SPECIAL_NoLoadEA) {
        gen_lea_modrm(s, decode);
        gen_vpmu_operand(s, decode);
    } else if (gen == gen_MASKMOV) {
        gen_lea_v_seg(s, cpu_regs[R_EDI], R_DS, s->override);
        gen_vpmu_access(s, VPMU_SLOT_STORE, s->A0);
    } else if (gen == gen_RETF || gen == gen_IRET) {
        gen_lea_ss_ofs(s, s->A0, cpu_regs[R_ESP], 0);
        gen_vpmu_access(s, VPMU_SLOT_LOAD, s->A0);
    } else if (gen == gen_CALLF || gen == gen_CALLF_m || gen == gen_PUSHA) {
        gen_lea_ss_ofs(s, s->A0, cpu_regs[R_ESP], -(1 << s->dflag));
        gen_vpmu_access(s, VPMU_SLOT_STORE, s->A0);
    }
}

static void gen_vpmu_data_entries(DisasContext *s)
{
    for (unsigned slot = VPMU_SLOT_LOAD; slot <= VPMU_SLOT_STORE; slot++) {
        if (s->vpmu.addresses[slot]) {
            gen_vpmu_entry(s, slot, tcg_constant_i64(vpmu_trace_tag(
                VPMU_OUT_LOAD + slot, s->vpmu.context, 0)));
            s->vpmu.addresses[slot] = NULL;
        }
    }
}

/* A REP has done one element.  The models hear of each new line. */
static void gen_vpmu_element(DisasContext *s)
{
    TCGv_i64 moved, last;
    TCGLabel *same_lines;

    if (!VPMU_IS(s, traits)) {
        return;
    }
    if (!(s->flags & HF_VPMU_DATA_MASK)) {
        gen_vpmu_data_entries(s);
        return;
    }
    moved = tcg_temp_new_i64();
    last = tcg_temp_new_i64();
    same_lines = gen_new_label();
    tcg_gen_movi_i64(moved, 0);
    for (unsigned slot = VPMU_SLOT_LOAD; slot <= VPMU_SLOT_STORE; slot++) {
        if (s->vpmu.addresses[slot]) {
            tcg_gen_ld_i64(last, tcg_env, vpmu_slot_offset(slot));
            tcg_gen_xor_i64(last, last, s->vpmu.addresses[slot]);
            tcg_gen_or_i64(moved, moved, last);
        }
    }
    gen_vpmu_data_entries(s);
    tcg_gen_brcondi_i64(TCG_COND_LTU, moved, 64, same_lines);
    gen_helper_vpmu_element(tcg_env);
    gen_set_label(same_lines);
}

/*
 * Under icount a REP would be entered once more with nothing left to do, and
 * retire without its address.  With TF the guest can see that, so it stays.
 */
static void gen_vpmu_finish_rep(DisasContext *s, target_ulong cx_mask,
                                TCGLabel *done)
{
    if (VPMU_IS(s, parked) && !(s->flags & HF_TF_MASK)) {
        tcg_gen_brcondi_tl(TCG_COND_TSTEQ, cpu_regs[R_ECX], cx_mask, done);
    }
}

/* A direct jump or call is about to leave the block. */
static void gen_vpmu_jump(DisasContext *s, int64_t distance)
{
    VPMUDisas *v = &s->vpmu;

    if (!VPMU_IS(s, traits)) {
        return;
    }
    gen_vpmu_data_entries(s);
    if (v->addresses[VPMU_SLOT_BRANCH]) {
        gen_vpmu_entry(s, VPMU_SLOT_BRANCH,
                       vpmu_direct_tag(s, vpmu_branch_kind(v->traits),
                                       distance));
    }
}

static void gen_vpmu_not_taken(DisasContext *s)
{
    s->vpmu.is_not_taken = true;
    if (VPMU_IS(s, traits) & VPMU_INSN_BRANCH) {
        gen_vpmu_field(s, VPMU_SLOT_BRANCH, offsetof(VPMUTrace, tag),
                       vpmu_direct_tag(s, VPMU_OUT_NOT_TAKEN, 0));
    }
}

static void gen_vpmu_insn_end(DisasContext *s)
{
    VPMUDisas *v = &s->vpmu;
    TCGv_i64 tag;

    if (!VPMU_IS(s, traits) || s->base.is_jmp == DISAS_NORETURN) {
        return;
    }
    gen_vpmu_data_entries(s);
    if (v->addresses[VPMU_SLOT_BRANCH]) {
        /* It is indirect, and EIP is its target by now. */
        tag = gen_vpmu_linear(s, cpu_eip);
        tcg_gen_sub_i64(tag, tag, v->addresses[VPMU_SLOT_BRANCH]);
        tcg_gen_shli_i64(tag, tag, VPMU_TRACE_DISTANCE_SHIFT);
        tcg_gen_ori_i64(tag, tag, vpmu_trace_tag(vpmu_branch_kind(v->traits),
                                                 v->context, 0));
        gen_vpmu_entry(s, VPMU_SLOT_BRANCH, tag);
    }
}
