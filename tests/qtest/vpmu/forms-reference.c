/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a form must count, from Zydis's description of its operands.
 */

#include "qemu/osdep.h"
#include "forms.h"
#include "qemu/bitops.h"

static const ZydisMnemonic excluded_mnemonics[] = {
    /* They wait for an interrupt.  The "interrupts" scenario counts HLT. */
    ZYDIS_MNEMONIC_HLT, ZYDIS_MNEMONIC_MWAIT,
    /* They access a bound table, which Zydis does not describe. */
    ZYDIS_MNEMONIC_BNDLDX, ZYDIS_MNEMONIC_BNDSTX,
    /* They raise #BR unless an earlier form has left suitable bounds. */
    ZYDIS_MNEMONIC_BNDCL, ZYDIS_MNEMONIC_BNDCN, ZYDIS_MNEMONIC_BNDCU,
    /* TCG lacks it, and with a 66 prefix runs CLWB. */
    ZYDIS_MNEMONIC_CLRSSBSY,
};

/* Zydis says that they read their operand.  docs/pmu.md counts no load. */
static const ZydisMnemonic hint_mnemonics[] = {
    ZYDIS_MNEMONIC_NOP, ZYDIS_MNEMONIC_PREFETCH, ZYDIS_MNEMONIC_PREFETCHNTA,
    ZYDIS_MNEMONIC_PREFETCHT0, ZYDIS_MNEMONIC_PREFETCHT1,
    ZYDIS_MNEMONIC_PREFETCHT2, ZYDIS_MNEMONIC_PREFETCHW,
    ZYDIS_MNEMONIC_PREFETCHWT1, ZYDIS_MNEMONIC_CLFLUSH,
    ZYDIS_MNEMONIC_CLFLUSHOPT, ZYDIS_MNEMONIC_CLWB, ZYDIS_MNEMONIC_INVLPG,
};

static bool has_mnemonic(const Decoded *decoded, const ZydisMnemonic *list,
                         size_t count)
{
    while (count && list[count - 1] != decoded->insn.mnemonic) {
        count--;
    }
    return count;
}

bool is_excluded(const Decoded *decoded)
{
    const ZydisDecodedInstruction *insn = &decoded->insn;

    /* TCG makes these 16 bits wide as AMD does, and Zydis follows Intel. */
    if (insn->machine_mode == ZYDIS_MACHINE_MODE_LONG_64 &&
        insn->meta.branch_type == ZYDIS_BRANCH_TYPE_NEAR &&
        (insn->attributes & ZYDIS_ATTRIB_HAS_OPERANDSIZE)) {
        return true;
    }
    return has_mnemonic(decoded, excluded_mnemonics,
                        ARRAY_SIZE(excluded_mnemonics));
}

static uint64_t read_register(const Form *form, ZydisRegister reg)
{
    ZydisRegister full =
        ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

    if (ZydisRegisterGetClass(full) != ZYDIS_REGCLASS_GPR64) {
        return VECTOR_INDEX;
    }
    return extract64(form->registers[ZydisRegisterGetId(full)], 0,
                     ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, reg));
}

static uint64_t compute_address(const Form *form, const Decoded *decoded,
                                const ZydisDecodedOperand *operand)
{
    unsigned segment = ZydisRegisterGetId(operand->mem.segment);
    ZydisRegisterContext context;
    ZyanU64 offset;

    context.values[operand->mem.base] = read_register(form, operand->mem.base);
    context.values[operand->mem.index] =
        read_register(form, operand->mem.index);
    g_assert_true(ZYAN_SUCCESS(ZydisCalcAbsoluteAddressEx(
        &decoded->insn, operand, FORM_IP, &context, &offset)));
    return offset + (form->code_bits < 64 || segment >= SEG_FS
                     ? SEGMENT_BASE(segment) : 0);
}

static bool is_instruction_pointer(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_IP;
}

static bool is_stack_slot(const ZydisDecodedOperand *operand)
{
    return operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
           operand->mem.segment == ZYDIS_REGISTER_SS;
}

/* Of the two loads of CMPS, a record has the second. */
static void add_memory_operand(Expectation *expected, const Form *form,
                               const Decoded *decoded,
                               const ZydisDecodedOperand *operand)
{
    static const ZydisOperandActions actions[ACCESS_KINDS] = {
        ZYDIS_OPERAND_ACTION_MASK_READ, ZYDIS_OPERAND_ACTION_MASK_WRITE
    };

    for (unsigned kind = 0; kind < ACCESS_KINDS; kind++) {
        if (!(operand->actions & actions[kind])) {
            continue;
        }
        expected->accesses[kind] = true;
        expected->addresses[kind] = compute_address(form, decoded, operand);
        /* Zydis gives a push the stack pointer from before the decrement. */
        if (kind == ACCESS_STORE && is_stack_slot(operand)) {
            expected->addresses[kind] -= decoded->insn.operand_width / 8;
        }
    }
}

/* Where the definition in the Intel manual has more than Zydis describes. */
static void apply_differences(Expectation *expected, const Form *form,
                              const Decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    int width = decoded->insn.operand_width / 8;
    uint64_t *addresses = expected->addresses;

    switch (decoded->insn.mnemonic) {
    case ZYDIS_MNEMONIC_INT:
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
        /* It pushes a frame, and its record has no address. */
        expected->accesses[ACCESS_STORE] = true;
        break;
    case ZYDIS_MNEMONIC_INTO:
        /* The overflow flag is clear, so it is a NOP. */
        expected->is_branch = false;
        break;
    case ZYDIS_MNEMONIC_ENTER:
        /* At nesting level 2 it copies the frame pointer below RBP. */
        expected->accesses[ACCESS_LOAD] = true;
        addresses[ACCESS_LOAD] = addresses[ACCESS_STORE] +
            form->registers[REG_BP] - form->registers[REG_SP];
        break;
    case ZYDIS_MNEMONIC_XLAT:
        /* AL is the index. */
        addresses[ACCESS_LOAD] += read_register(form, ZYDIS_REGISTER_AL);
        break;
    case ZYDIS_MNEMONIC_POP:
        /* The stack pointer is incremented before it is used as a base. */
        if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
            ZydisRegisterGetId(operands[0].mem.base) == REG_SP) {
            addresses[ACCESS_STORE] += width;
        }
        break;
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        /* A bit offset in a register also selects the word. */
        for (unsigned kind = 0; kind < ACCESS_KINDS; kind++) {
            if (expected->accesses[kind] &&
                operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER) {
                addresses[kind] += QEMU_ALIGN_DOWN(
                    read_register(form, operands[1].reg.value) / 8, width);
            }
        }
        break;
    default:
        break;
    }
}

Expectation get_expectation(const Form *form, const Decoded *decoded)
{
    Expectation expected = {
        .is_conditional = decoded->insn.meta.category == ZYDIS_CATEGORY_COND_BR
    };

    for (unsigned i = 0; i < decoded->insn.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];

        if (is_instruction_pointer(operand)) {
            expected.is_branch |=
                !!(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                   operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN &&
                   !has_mnemonic(decoded, hint_mnemonics,
                                 ARRAY_SIZE(hint_mnemonics))) {
            add_memory_operand(&expected, form, decoded, operand);
        }
    }
    apply_differences(&expected, form, decoded);
    return expected;
}
