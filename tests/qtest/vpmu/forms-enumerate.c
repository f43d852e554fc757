/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Prefixes, opcode maps, opcodes and ModRM forms, in every combination that
 * Zydis decodes.
 */

#include "qemu/osdep.h"
#include "forms.h"

/* Of the values of a field that only numbers a register, these are kept. */
enum { KEPT_REG = REG_CX, KEPT_RM = REG_BX };

enum { VEX3 = 0xc4, VEX_NO_VVVV = 0x78 };

static const char *const prefixes[] = {
    "", "\x66", "\xf2", "\xf3", "\x66\xf2", "\x66\xf3", "\xf0",
    "\x67", "\x67\x66", "\x67\xf3", "\x64", "\x65\x66", "\x65\xf3",
    /* REX.W and REX.RXB, in 64-bit code: */
    "\x48", "\x66\x48", "\xf2\x48", "\xf3\x48", "\x47", "\x66\x47",
};

static const struct {
    const char *escape;
    ZydisOpcodeMap map;
} maps[] = {
    { "", ZYDIS_OPCODE_MAP_DEFAULT },
    { "\x0f", ZYDIS_OPCODE_MAP_0F },
    { "\x0f\x38", ZYDIS_OPCODE_MAP_0F38 },
    { "\x0f\x3a", ZYDIS_OPCODE_MAP_0F3A },
    { "\x0f\x0f", ZYDIS_OPCODE_MAP_0F0F },
};

/* ModRM with a reg field of 0, and SIB. */
static const uint8_t address_forms[][2] = {
    { 0x03 },           /* [RBX], or [BP + DI] */
    { 0x05 },           /* [RIP + disp32], [disp32], or [DI] */
    { 0x44, 0xb3 },     /* [RBX + RSI * 4 + disp8], or [SI + disp8] */
    { 0x84, 0x24 },     /* [RSP + disp32], or [SI + disp16] */
    { 0xc0 }, { 0xc1 }, { 0xc2 }, { 0xc3 }, { 0xc4 }, { 0xc5 }, { 0xc6 },
    { 0xc7 },
};

bool decode_form(const Form *form, Decoded *decoded)
{
    ZydisDecoder decoder;

    ZydisDecoderInit(&decoder,
                     form->code_bits == 64 ? ZYDIS_MACHINE_MODE_LONG_64 :
                     form->code_bits == 32 ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32
                                           : ZYDIS_MACHINE_MODE_LONG_COMPAT_16,
                     ZYDIS_STACK_WIDTH_16 + form->code_bits / 32);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MPX, !form->ring);
    /* TCG runs these encodings as the NOPs that they were before. */
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_CET, false);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_CLDEMOTE, false);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(
        &decoder, form->code, ZYDIS_MAX_INSTRUCTION_LENGTH, &decoded->insn,
        decoded->operands));
}

static bool is_ordinary_register(ZydisRegister reg)
{
    ZydisRegisterClass class = ZydisRegisterGetClass(reg);

    return class != ZYDIS_REGCLASS_SEGMENT && class != ZYDIS_REGCLASS_CONTROL &&
           class != ZYDIS_REGCLASS_DEBUG;
}

/* Whether it differs from a kept form only in the number of a register. */
static bool is_redundant(const Decoded *decoded)
{
    const ZydisDecodedInstruction *insn = &decoded->insn;

    for (unsigned i = 0; i < insn->operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            is_ordinary_register(operand->reg.value) &&
            (operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG
             ? insn->raw.modrm.reg != KEPT_REG
             : operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM &&
               insn->raw.modrm.rm != KEPT_RM)) {
            return true;
        }
    }
    return false;
}

static bool needs_ring_0(const ZydisDecodedInstruction *insn)
{
    /* Zydis 4.0 does not mark LGDT. */
    return (insn->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) ||
           insn->mnemonic == ZYDIS_MNEMONIC_LGDT ||
           insn->meta.isa_ext == ZYDIS_ISA_EXT_MPX;
}

/* @start has the bytes before the opcode.  3DNow! has its opcode at the end. */
static void add_opcode(GArray *forms, const Form *start, ZydisOpcodeMap map,
                       uint8_t opcode)
{
    unsigned modrm_offset = start->length + (map != ZYDIS_OPCODE_MAP_0F0F);
    bool is_vex = start->length >= 3 && start->code[start->length - 3] == VEX3;

    for (unsigned i = 0; i < 8 * ARRAY_SIZE(address_forms); i++) {
        const uint8_t *address_form = address_forms[i / 8];
        Form form = *start;
        Decoded decoded;

        memset(form.code + form.length, opcode,
               sizeof(form.code) - form.length);
        form.code[modrm_offset] = address_form[0] | i % 8 << 3;
        form.code[modrm_offset + 1] = address_form[1] ?: opcode;
        if (!decode_form(&form, &decoded) || decoded.insn.opcode != opcode ||
            decoded.insn.opcode_map != map ||
            is_vex != !!(decoded.insn.attributes & ZYDIS_ATTRIB_HAS_VEX)) {
            continue;
        }
        if (needs_ring_0(&decoded.insn) == !form.ring &&
            !is_redundant(&decoded) && !is_excluded(&decoded)) {
            form.length = decoded.insn.length;
            g_array_append_val(forms, form);
        }
        if (!(decoded.insn.attributes & ZYDIS_ATTRIB_HAS_MODRM)) {
            return;
        }
    }
}

static void add_map(GArray *forms, Form start, const char *prefix,
                    const char *escape, ZydisOpcodeMap map)
{
    start.length = snprintf((char *)start.code, sizeof(start.code), "%s%s",
                            prefix, escape);
    for (unsigned opcode = 0; opcode < 256; opcode++) {
        add_opcode(forms, &start, map, opcode);
    }
}

static bool has_rex(const char *prefix)
{
    return strpbrk(prefix, "\x47\x48");
}

void enumerate_forms(GArray *forms, unsigned code_bits, unsigned ring)
{
    Form start = { .code_bits = code_bits, .ring = ring };

    for (unsigned map = 0; map < ARRAY_SIZE(maps); map++) {
        for (unsigned i = 0; i < ARRAY_SIZE(prefixes); i++) {
            if (code_bits == 64 || !has_rex(prefixes[i])) {
                add_map(forms, start, prefixes[i], maps[map].escape,
                        maps[map].map);
            }
        }
    }
    /* Maps 1 to 3, with each value of W, L and pp.  None is privileged. */
    for (unsigned i = 0; ring && i < 3 * 16; i++) {
        unsigned map = 1 + i / 16;
        const char vex[] = {
            VEX3, 0xe0 | map, (i & 8) << 4 | VEX_NO_VVVV | (i & 7), 0
        };

        add_map(forms, start, "", vex, maps[map].map);
        if (code_bits == 64) {
            add_map(forms, start, "\x64\x67", vex, maps[map].map);
        }
    }
}
