/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Code that the scenarios measure, in ring 3 unless it says otherwise.  A NOP
 * is one byte, so an address in a sled tells how many have run.
 */

#include "layout.h"

.macro label name
    .globl \name
\name:
.endm

.macro nops count
    .fill \count, 1, 0x90
.endm

label open_sled
    sti
    nop
label sled
    nops 400
    int $VECTOR_EXIT

label shadow_sled
    nops 100
    sti
    nops 2
    int $VECTOR_EXIT

label masked_sled
    mov $APIC_BASE + 0x340, %edx
    nops 100
    movl $0x400, (%rdx)
label after_unmask
    nops 2
    int $VECTOR_EXIT

label nine_nops
    nops 9
    int $VECTOR_EXIT

/* In a record's order, the registers get the values 1 to 16. */
label fill_registers
    value = 1
    .irp reg, ax, bx, cx, dx, si, di, bp, sp, 8, 9, 10, 11, 12, 13, 14, 15
    mov $value, %r\reg
    value = value + 1
    .endr
label eventing
    stc
label after_eventing
    int $VECTOR_EXIT

/* The low half of XMM15 gets 15, and the high half of XMM1 gets 1. */
label fill_xmm
    mov $15, %eax
    movq %rax, %xmm15
    mov $1, %eax
    pinsrq $1, %rax, %xmm1
    int $VECTOR_EXIT

label user_rdpmc
    mov $1f, %r15d
    mov $1, %ecx
    rdpmc
    mov %eax, (%rbx)
    mov %edx, 4(%rbx)
1:  int $VECTOR_EXIT

/* Twelve instructions an iteration, with a visit to ring 0. */
label workload
    mov $ITERATIONS, %r8d
1:  mov %r8, (%rbx)
    add (%rbx), %rdx
    lock addq $1, 61(%rbx)
    lea 128(%rbx), %rdi
    mov $5, %ecx
    rep stosb
    call 2f
    syscall
    nop
    dec %r8d
    jnz 1b
    int $VECTOR_EXIT
2:  ret

/* Its addresses and branches follow a random number. */
label scatter
    mov $ITERATIONS, %r8d
    mov $1, %r9d
1:  imul $SCATTER_FACTOR, %r9d, %r9d
    mov %r9d, %eax
    shr $8, %eax
    and $0x3ffc0, %eax
    add WINDOW(%rax), %rdx
    lea WINDOW + 0x1000(%rax), %rdi
    mov $200, %ecx
    rep stosb
    test $SCATTER_CALLS, %r9d
    jz 3f
    call 2f
    syscall
3:  dec %r8d
    jnz 1b
    int $VECTOR_EXIT
2:  ret

/* 100 taken branches, among 1,013 instructions, with the trap flag set. */
label stepped_loop
    mov $101, %ecx
    pushf
    orl $0x100, (%rsp)
    popf
1:  nops 8
    dec %ecx
    jnz 1b
    pushf
    andl $~0x100, (%rsp)
    popf
    int $VECTOR_EXIT

/* Ring 0 of a nested guest. */
label nested_code
    nops 3
    vmmcall

/* Ring 0. */
label count_and_halt
    mov $0x38f, %ecx
    mov $1, %eax
    xor %edx, %edx
    wrmsr
    hlt
label after_hlt
    ret

/* No PAUSE: like an exception, it would make QEMU forget an interrupt. */
    .globl nested_wait
nested_wait:
    movl $1, (%rsi)
1:  cmpl $0, (%rdi)
    je 1b
    vmmcall

label user_xsaves
    mov $1f, %r15d
    xsaves64 (%rbx)
1:  int $VECTOR_EXIT
