/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The displacement, immediates, registers and memory with which a form runs to
 * completion.
 */

#include "qemu/osdep.h"
#include "forms.h"
#include "qemu/bswap.h"

enum {
    /* A harmless port, vector, jump distance and nesting level. */
    IMMEDIATE = 2,
    /* Like the registers, these keep an operand aligned to 64 bytes. */
    SHORT_DISPLACEMENT = -0x40,
    LONG_DISPLACEMENT = 0x7000,
    BRANCH_TARGET = FORM_IP + 0x100,
    MSR_KERNEL_GS_BASE = 0xc0000102,
};

static void store_value(uint8_t *bytes, unsigned bits, uint64_t value)
{
    value = cpu_to_le64(value);
    memcpy(bytes, &value, bits / 8);
}

static void set_constants(Form *form, const Decoded *decoded)
{
    const ZydisDecodedInstructionRaw *raw = &decoded->insn.raw;
    uint64_t displacement = raw->disp.size == 8 ? SHORT_DISPLACEMENT
                                                : LONG_DISPLACEMENT;
    bool has_far_pointer =
        decoded->operands[0].type == ZYDIS_OPERAND_TYPE_POINTER;

    if (decoded->insn.attributes & ZYDIS_ATTRIB_IS_RELATIVE) {
        displacement -= form->length;
    }
    store_value(form->code + raw->disp.offset, raw->disp.size, displacement);
    store_value(form->code + raw->imm[0].offset, raw->imm[0].size,
                has_far_pointer ? BRANCH_TARGET : IMMEDIATE);
    store_value(form->code + raw->imm[1].offset, raw->imm[1].size,
                has_far_pointer ? SEGMENT_SELECTOR(SEG_CS, form->ring)
                                : IMMEDIATE);
    memset(form->code + form->length, 0xff, sizeof(form->code) - form->length);
}

static void set_default_registers(Form *form, const Decoded *decoded)
{
    unsigned address_bits = decoded->insn.address_width;

    for (unsigned i = 0; i < REGISTER_COUNT; i++) {
        form->registers[i] = 0x2040 + 0x400 * i;
    }
    /* Address arithmetic must drop these bits. */
    if (address_bits < 64) {
        form->registers[REG_BX] |= 5ull << address_bits;
        form->registers[REG_SI] |= 6ull << address_bits;
        form->registers[REG_DI] |= 7ull << address_bits;
    }
    if (decoded->insn.attributes & (ZYDIS_ATTRIB_HAS_REP |
                                    ZYDIS_ATTRIB_HAS_REPE |
                                    ZYDIS_ATTRIB_HAS_REPNE)) {
        form->registers[REG_CX] = 1;
    }
}

/* Set the operand that ModRM's r/m field selects, or the top of the stack. */
static void set_source(Form *form, const Decoded *decoded, uint64_t value)
{
    const ZydisDecodedInstruction *insn = &decoded->insn;

    store_value(form->operand, 64, value);
    for (unsigned i = 0; i < insn->operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM) {
            form->registers[insn->raw.rex.B << 3 | insn->raw.modrm.rm] = value;
        }
    }
}

/* Every branch finds what it needs in a prefix of IRET's frame. */
static void set_branch_target(Form *form, const Decoded *decoded)
{
    const uint64_t frame[] = {
        BRANCH_TARGET, SEGMENT_SELECTOR(SEG_CS, form->ring), 2,
        form->registers[REG_SP], SEGMENT_SELECTOR(SEG_SS, form->ring)
    };
    unsigned bits = decoded->insn.operand_width;

    set_source(form, decoded, BRANCH_TARGET);
    /* For SYSRET and SYSEXIT: */
    form->registers[REG_CX] = form->registers[REG_DX] = BRANCH_TARGET;
    for (unsigned i = 0; i < ARRAY_SIZE(frame); i++) {
        store_value(form->operand + i * bits / 8, bits, frame[i]);
    }
}

/* For a MOV or POP to a special register. */
static void set_special_source(Form *form, const Decoded *decoded,
                               const SystemRegisters *system)
{
    ZydisRegister reg = decoded->operands[0].reg.value;

    if (decoded->operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER) {
        return;
    }
    switch (ZydisRegisterGetClass(reg)) {
    case ZYDIS_REGCLASS_SEGMENT:
        set_source(form, decoded, SEGMENT_SELECTOR(SEG_SS, form->ring));
        break;
    case ZYDIS_REGCLASS_CONTROL:
        set_source(form, decoded, system->control[reg - ZYDIS_REGISTER_CR0]);
        break;
    case ZYDIS_REGCLASS_DEBUG:
        set_source(form, decoded, 0);
        break;
    default:
        break;
    }
}

static void set_operands(Form *form, const Decoded *decoded,
                         const SystemRegisters *system)
{
    unsigned bits = decoded->insn.operand_width;
    uint64_t *registers = form->registers;

    switch (decoded->insn.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_POP:
        set_special_source(form, decoded, system);
        break;
    case ZYDIS_MNEMONIC_LSS:
        store_value(form->operand + bits / 8, 16,
                    SEGMENT_SELECTOR(SEG_SS, form->ring));
        break;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        registers[REG_AX] = registers[REG_DX] = 0;
        set_source(form, decoded, 1);
        break;
    case ZYDIS_MNEMONIC_BOUND:
        store_value(form->operand + bits / 8, bits, INT16_MAX);
        break;
    case ZYDIS_MNEMONIC_XSETBV:
        registers[REG_AX] = 0x1f;
        registers[REG_CX] = registers[REG_DX] = 0;
        break;
    case ZYDIS_MNEMONIC_XGETBV:
    case ZYDIS_MNEMONIC_RDPMC:
    case ZYDIS_MNEMONIC_RDPKRU:
    case ZYDIS_MNEMONIC_WRPKRU:
    case ZYDIS_MNEMONIC_MONITOR:
        registers[REG_AX] = registers[REG_CX] = registers[REG_DX] = 0;
        break;
    case ZYDIS_MNEMONIC_RDMSR:
    case ZYDIS_MNEMONIC_WRMSR:
        registers[REG_CX] = (uint32_t)MSR_KERNEL_GS_BASE;
        break;
    case ZYDIS_MNEMONIC_LGDT:
        memcpy(form->operand, system->gdtr, sizeof(system->gdtr));
        break;
    case ZYDIS_MNEMONIC_LIDT:
        memcpy(form->operand, system->idtr, sizeof(system->idtr));
        break;
    case ZYDIS_MNEMONIC_LLDT:
        set_source(form, decoded, 0);
        break;
    case ZYDIS_MNEMONIC_LTR:
        set_source(form, decoded, system->task);
        break;
    case ZYDIS_MNEMONIC_LMSW:
        set_source(form, decoded, system->control[0]);
        break;
    default:
        if (get_expectation(form, decoded).is_branch) {
            set_branch_target(form, decoded);
        }
    }
}

void set_up_form(Form *form, const SystemRegisters *system)
{
    Decoded decoded;

    g_assert_true(decode_form(form, &decoded));
    set_constants(form, &decoded);
    g_assert_true(decode_form(form, &decoded));
    set_default_registers(form, &decoded);
    set_operands(form, &decoded, system);
    form->load_address = get_expectation(form, &decoded).addresses[ACCESS_LOAD];
}
