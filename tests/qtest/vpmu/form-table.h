/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest RAM in which the test lists instruction forms, and in which the
 * "forms" scenario returns what the PMU measured for each.
 */

#ifndef TESTS_VPMU_FORM_TABLE_H
#define TESTS_VPMU_FORM_TABLE_H

/* Each form runs here.  The bytes that follow it raise #UD. */
#define FORM_IP             0x1000
#define FORM_TABLE_ADDRESS  0x2000000
#define MAX_FORMS           200000

/* In the order of their encoding. */
enum { SEG_ES, SEG_CS, SEG_SS, SEG_DS, SEG_FS, SEG_GS, SEGMENT_COUNT };
enum {
    REG_AX, REG_CX, REG_DX, REG_BX, REG_SP, REG_BP, REG_SI, REG_DI,
    REGISTER_COUNT = 16
};

#define FIRST_SEGMENT_INDEX 16
#define SEGMENT_SELECTOR(segment, ring) \
    ((FIRST_SEGMENT_INDEX + (segment)) << 3 | (ring))
#define SEGMENT_BASE(segment) \
    ((segment) == SEG_CS ? 0 : 0x10000 * (1 + (segment)))

/* YMM0 is all ones, as a mask.  Each quadword of YMM4 and YMM6 has this. */
#define VECTOR_INDEX 0x20

typedef struct Form {
    uint64_t registers[REGISTER_COUNT];
    uint8_t code[16];
    uint8_t length;
    uint8_t code_bits;          /* 16, 32 or 64 */
    uint8_t ring;
    uint32_t load_address;
    uint8_t operand[40];        /* at @load_address; zeros follow it */
} Form;

enum { ACCESS_LOAD, ACCESS_STORE, ACCESS_KINDS };

typedef struct Measurement {
    uint8_t is_undefined;       /* it raised #UD, or the bytes after it did */
    uint8_t insns, accesses[ACCESS_KINDS], branches, conds;
    /* From a second run, with PEBS at period 1: */
    uint8_t record_counts[ACCESS_KINDS];
    uint64_t addresses[ACCESS_KINDS];
} Measurement;

/* A privileged form loads the value that its register has already. */
typedef struct SystemRegisters {
    uint64_t control[9];
    uint8_t gdtr[10], idtr[10];
    uint16_t task;
} SystemRegisters;

typedef struct FormTable {
    SystemRegisters system;     /* valid from checkpoint 1 on */
    uint32_t form_count;
    Form forms[MAX_FORMS];
    Measurement measurements[MAX_FORMS];
} FormTable;

#endif
