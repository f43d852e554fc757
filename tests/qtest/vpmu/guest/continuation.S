/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Code that continuation.c measures.  Released samples contain its addresses:
 * add new code at the end, and change none.
 */

#include "layout.h"

#define DATA 0xa00000

.macro pinned name, offset
    .org \offset
    .globl \name
\name:
.endm

.macro load_lines first, stride, count
    address = \first
    .rept \count
    mov address, %eax
    address = address + \stride
    .endr
.endm

    .section .pinned.code, "ax"

/* 31 loads, from as many pages.  A second run hits in L3, L2 and L1. */
pinned strided_loads, 0
    load_lines DATA, 0x40000, 20        /* one set of a 16-way L2 */
    load_lines DATA + 0x1040, 0x1000, 10 /* one set of an 8-way L1 */
    load_lines DATA + 0xb080, 0, 1
    int $VECTOR_EXIT

/* A loop of 100 iterations, then 16 indirect jumps. */
pinned branch_patterns, 0x100
    mov $100, %ecx
1:  dec %ecx
    jnz 1b
    .rept 16
    mov $2f, %eax
    jmp *%rax
2:
    .endr
    int $VECTOR_EXIT

/* 150 instructions: 20 jumps of two bytes, 129 NOPs and the exit. */
pinned jump_chain, 0x200
    .rept 20
    jmp . + 2
    .endr
    .fill 129, 1, 0x90
    int $VECTOR_EXIT

/* Ring 0.  Start both IBS units, and halt before either period ends. */
pinned halt_with_ibs_running, 0x300
    mov $MSR_IBS_FETCH_CTL, %ecx
    mov $160 / 16, %eax
    mov $1 << (48 - 32), %edx
    wrmsr
    mov $MSR_IBS_OP_CTL, %ecx
    mov $1 << 19 | 1 << 17 | 128 / 16, %eax
    xor %edx, %edx
    wrmsr
    .fill 50, 1, 0x90
    hlt
    .globl after_ibs_halt
after_ibs_halt:
    .fill 200, 1, 0x90
    ret

pinned empty_handler, 0x500
    iretq
