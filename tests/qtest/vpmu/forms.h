/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The differential test of instruction forms against the Zydis decoder.
 */

#ifndef TESTS_VPMU_FORMS_H
#define TESTS_VPMU_FORMS_H

#include <Zydis/Zydis.h>

#include "form-table.h"

typedef struct Decoded {
    ZydisDecodedInstruction insn;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

/* What the PMU must measure for a form. */
typedef struct Expectation {
    bool is_branch, is_conditional;
    bool accesses[ACCESS_KINDS];
    uint64_t addresses[ACCESS_KINDS];   /* 0 if the record has none */
} Expectation;

/* forms-enumerate.c: append a Form for each valid encoding, with no state. */
void enumerate_forms(GArray *forms, unsigned code_bits, unsigned ring);
bool decode_form(const Form *form, Decoded *decoded);

/* forms-setup.c: choose operands and registers with which it cannot fault. */
void set_up_form(Form *form, const SystemRegisters *system);

/* forms-reference.c */
Expectation get_expectation(const Form *form, const Decoded *decoded);
bool is_excluded(const Decoded *decoded);

#endif
