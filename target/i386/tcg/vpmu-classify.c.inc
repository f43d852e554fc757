/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What each instruction means to the PMU.
 *
 * This goes by the decoded instruction and not by TCG's memory operations,
 * which split wide accesses and hide others in helpers.
 */

enum {
    VPMU_INSN_LOAD = 1 << VPMU_LANE_LOADS,
    VPMU_INSN_STORE = 1 << VPMU_LANE_STORES,
    VPMU_INSN_BRANCH = 1 << VPMU_LANE_BRANCHES,
    /*
     * It reads the PMU or can fail without unwinding, so it cannot be charged
     * beforehand with its block.
     */
    VPMU_INSN_LATE = 1 << VPMU_LANES,
    VPMU_INSN_STRING = VPMU_INSN_LATE << 1,
    VPMU_INSN_KIND_SHIFT = VPMU_LANES + 2,      /* a branch's VPMUOutcome */
};

#define VPMU_INSN_GOES(kind) \
    (VPMU_INSN_BRANCH | VPMU_OUT_##kind << VPMU_INSN_KIND_SHIFT)
#define VPMU_INSN_COND \
    (VPMU_INSN_GOES(CONDITIONAL) | 1 << VPMU_LANE_COND_BRANCHES)

/* Beyond what the operands tell. */
static const struct {
    X86GenFunc gen;
    unsigned traits;
} vpmu_insn_traits[] = {
    { gen_Jcc, VPMU_INSN_COND },
    { gen_JCXZ, VPMU_INSN_COND },
    { gen_LOOP, VPMU_INSN_COND },
    { gen_LOOPE, VPMU_INSN_COND },
    { gen_LOOPNE, VPMU_INSN_COND },
    { gen_JMP, VPMU_INSN_GOES(JUMP) },
    { gen_JMP_m, VPMU_INSN_GOES(INDIRECT_JUMP) },
    { gen_JMPF, VPMU_INSN_GOES(FAR) },
    { gen_JMPF_m, VPMU_INSN_GOES(FAR) },
    { gen_SYSCALL, VPMU_INSN_GOES(FAR) },
    { gen_SYSRET, VPMU_INSN_GOES(FAR) },
    { gen_SYSENTER, VPMU_INSN_GOES(FAR) },
    { gen_SYSEXIT, VPMU_INSN_GOES(FAR) },
    { gen_CALL, VPMU_INSN_GOES(CALL) | VPMU_INSN_STORE },
    { gen_CALL_m, VPMU_INSN_GOES(INDIRECT_CALL) | VPMU_INSN_STORE },
    { gen_CALLF, VPMU_INSN_GOES(FAR) | VPMU_INSN_STORE | VPMU_INSN_LATE },
    { gen_CALLF_m, VPMU_INSN_GOES(FAR) | VPMU_INSN_STORE | VPMU_INSN_LATE },
    { gen_INT, VPMU_INSN_GOES(FAR) | VPMU_INSN_STORE | VPMU_INSN_LATE },
    { gen_INT3, VPMU_INSN_GOES(FAR) | VPMU_INSN_STORE | VPMU_INSN_LATE },
    { gen_INT1, VPMU_INSN_GOES(FAR) | VPMU_INSN_STORE },
    { gen_RET, VPMU_INSN_GOES(RETURN) | VPMU_INSN_LOAD },
    { gen_RETF, VPMU_INSN_GOES(FAR) | VPMU_INSN_LOAD },
    { gen_IRET, VPMU_INSN_GOES(FAR) | VPMU_INSN_LOAD },

    { gen_PUSH, VPMU_INSN_STORE },
    { gen_PUSHA, VPMU_INSN_STORE },
    { gen_PUSHF, VPMU_INSN_STORE },
    { gen_ENTER, VPMU_INSN_STORE },
    { gen_POP, VPMU_INSN_LOAD },
    { gen_POPA, VPMU_INSN_LOAD },
    { gen_POPF, VPMU_INSN_LOAD },
    { gen_LEAVE, VPMU_INSN_LOAD },

    { gen_MOVS, VPMU_INSN_STRING | VPMU_INSN_LOAD | VPMU_INSN_STORE },
    { gen_CMPS, VPMU_INSN_STRING | VPMU_INSN_LOAD },
    { gen_LODS, VPMU_INSN_STRING | VPMU_INSN_LOAD },
    { gen_SCAS, VPMU_INSN_STRING | VPMU_INSN_LOAD },
    { gen_OUTS, VPMU_INSN_STRING | VPMU_INSN_LOAD },
    { gen_STOS, VPMU_INSN_STRING | VPMU_INSN_STORE },
    { gen_INS, VPMU_INSN_STRING | VPMU_INSN_STORE },
    { gen_XLAT, VPMU_INSN_LOAD },
    { gen_MASKMOV, VPMU_INSN_STORE },
    { gen_CMPccXADD, VPMU_INSN_LOAD },

    { gen_RDMSR, VPMU_INSN_LATE },
    { gen_WRMSR, VPMU_INSN_LATE },
    { gen_RDPMC, VPMU_INSN_LATE },
    { gen_XSAVES, VPMU_INSN_LATE },
    { gen_XRSTORS, VPMU_INSN_LATE },
    { gen_INTO, VPMU_INSN_LATE },
};

#define VPMU_MODRM_VMMCALL 0xd9

/* The memory forms of D8 to DF that store, as bitmaps of ModRM's reg field. */
static const uint8_t vpmu_x87_stores[8] = {
    [1] = 0xcc, [3] = 0x8e, [5] = 0xce, [7] = 0xce
};

static unsigned vpmu_x87_access(DisasContext *s, X86DecodedInsn *decode)
{
    return vpmu_x87_stores[decode->b & 7] & BIT(extract32(s->modrm, 3, 3))
           ? VPMU_INSN_STORE : VPMU_INSN_LOAD;
}

static unsigned vpmu_multi0F_access(DisasContext *s, X86DecodedInsn *decode)
{
    static const uint8_t group6_and_7[2][8] = {
        /* SLDT, STR, LLDT, LTR, VERR, VERW */
        { VPMU_INSN_STORE, VPMU_INSN_STORE, VPMU_INSN_LOAD, VPMU_INSN_LOAD,
          VPMU_INSN_LOAD, VPMU_INSN_LOAD },
        /* SGDT, SIDT, LGDT, LIDT, SMSW, none, LMSW; INVLPG touches nothing */
        { VPMU_INSN_STORE, VPMU_INSN_STORE, VPMU_INSN_LOAD, VPMU_INSN_LOAD,
          VPMU_INSN_STORE, 0, VPMU_INSN_LOAD },
    };

    if (decode->b < ARRAY_SIZE(group6_and_7)) {
        return group6_and_7[decode->b][extract32(s->modrm, 3, 3)];
    }
    /* MPX: with F2 or F3 the operand is only an address. */
    if (!(s->flags & HF_MPX_EN_MASK) ||
        (s->prefix & (PREFIX_REPZ | PREFIX_REPNZ))) {
        return 0;
    }
    return decode->b == 0x1a ? VPMU_INSN_LOAD : VPMU_INSN_STORE;
}

/* LEA, and the NOPs, prefetches and cache flushes that share MOV's emitter. */
static bool vpmu_ignores_memory_operand(X86DecodedInsn *decode)
{
    return decode->e.gen == gen_LEA ||
           (decode->e.gen == gen_NOP && decode->op[0].unit == X86_OP_SKIP);
}

/* What becomes of the ModRM operand. */
static unsigned vpmu_operand_access(DisasContext *s, X86DecodedInsn *decode)
{
    X86GenFunc gen = decode->e.gen;
    bool writes = decode->op[0].has_ea;
    bool reads = decode->op[1].has_ea || decode->op[2].has_ea;

    if (vpmu_ignores_memory_operand(decode)) {
        return 0;
    }
    if (gen == gen_x87) {
        return reads ? vpmu_x87_access(s, decode) : 0;
    }
    if (gen == gen_multi0F) {
        return reads ? vpmu_multi0F_access(s, decode) : 0;
    }
    /* They read XSTATE_BV, to keep the bits of the other components. */
    reads |= gen == gen_XSAVE || gen == gen_XSAVEOPT;
    return (reads ? VPMU_INSN_LOAD : 0) | (writes ? VPMU_INSN_STORE : 0);
}

static unsigned vpmu_classify(DisasContext *s, X86DecodedInsn *decode)
{
    X86GenFunc gen = decode->e.gen;
    unsigned traits = vpmu_operand_access(s, decode);

    if (gen == gen_multi0F && decode->b == 1 &&
        s->modrm == VPMU_MODRM_VMMCALL) {
        return VPMU_INSN_LATE;
    }
    /* From nesting level 2 on, it copies frame pointers. */
    if (gen == gen_ENTER && (decode->op[2].imm & 31) > 1) {
        traits |= VPMU_INSN_LOAD;
    }
    for (unsigned i = 0; i < ARRAY_SIZE(vpmu_insn_traits); i++) {
        if (vpmu_insn_traits[i].gen == gen) {
            return traits | vpmu_insn_traits[i].traits;
        }
    }
    return traits;
}
