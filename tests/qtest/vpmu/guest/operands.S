/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ring 3 instructions whose data address is not a plain ModRM operand.  Each
 * case starts with RBX at SCRATCH and the other registers zero.
 */

#include "layout.h"

/* @load and @store are offsets from SCRATCH, or -1 for no such access. */
.macro case name, load=-1, store=-1
    .section .rodata
name_\@: .asciz "\name"
    .data
    .quad name_\@, code_\@, 9f, \load, \store
    .text
code_\@:
.endm

.macro measured insn:vararg
9:  \insn
8:  int $VECTOR_EXIT
.endm

    .data
    .balign 8
    .globl operand_cases, operand_cases_end
operand_cases:

case x87-load, load=0x48
    fninit
    measured fldl 0x48(%rbx)

case x87-store, store=0x60
    mov $4, %ecx
    fld1
    measured fstpt 0x40(%rbx, %rcx, 8)

case maskmov, store=0x80
    lea 0x80(%rbx), %rdi
    measured maskmovdqu %xmm0, %xmm1

case far-return, load=0xf0
    lea 0x100(%rbx), %rsp
    push $USER_CS
    push $8f
    measured lretq

case iret, load=0xd8
    lea 0x100(%rbx), %rsp
    push $USER_DS
    push %rbx
    pushf
    push $USER_CS
    push $8f
    measured iretq

case far-call, load=0x10, store=0xfc
    lea 0x100(%rbx), %rsp
    movl $8f, 0x10(%rbx)
    movl $USER_CS, 0x14(%rbx)
    measured lcall *0x10(%rbx)

/* Only element 2 is enabled, and its index is -3. */
case gather, load=0x100-3*4
    mov $-3, %eax
    vpxor %ymm1, %ymm1, %ymm1
    vpinsrd $2, %eax, %xmm1, %xmm1
    vmovdqa %ymm1, %ymm2
    measured vpgatherdd %ymm2, 0x100(%rbx, %ymm1, 4), %ymm0

/* Only element 1 is enabled, with 64-bit indices and 32-bit data. */
case wide-gather, load=0x100-5*8
    mov $-5, %rax
    vpxor %ymm1, %ymm1, %ymm1
    vpinsrd $1, %eax, %xmm1, %xmm2
    vpinsrq $1, %rax, %xmm1, %xmm1
    measured vpgatherqd %xmm2, 0x100(%rbx, %ymm1, 8), %xmm0

case xsave, load=0x400, store=0x400
    mov $3, %eax
    measured xsave 0x400(%rbx)

/* The differential test lacks it, as Zydis does. */
case cmpccxadd, load=0x70, store=0x70
    measured cmpzxadd %eax, %ecx, 0x70(%rbx)

case nested-enter, load=0x1f8, store=0xf8
    lea 0x100(%rbx), %rsp
    lea 0x200(%rbx), %rbp
    measured enter $0, $2

case movs, load=0x20, store=0x30
    lea 0x20(%rbx), %rsi
    lea 0x30(%rbx), %rdi
    measured movsq

    .data
operand_cases_end:
