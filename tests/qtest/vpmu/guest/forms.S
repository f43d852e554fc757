/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The way into a form and out of it.  The counted work is the same on every
 * path, so that it can be subtracted.
 */

#define MSR_GLOBAL_CTRL 0x38f

    .text
    .globl enter_form
enter_form:
    .irp reg, rbx, rbp, r12, r13, r14, r15
    push %\reg
    .endr
    mov %rsp, saved_rsp
    fninit
    vpcmpeqd %ymm0, %ymm0, %ymm0
    vmovq %rdx, %xmm6
    vpbroadcastq %xmm6, %ymm6
    vmovdqa %ymm6, %ymm4
    mov %rsi, %rsp
    mov %rdi, %r15
    mov $MSR_GLOBAL_CTRL, %ecx
    mov $0xf, %eax
    mov $1, %edx
    offset = 3 * 8
    /* RSP comes from the frame. */
    .irp reg, rbx, rbp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14
    mov offset(%r15), %\reg
    offset = offset + 8
    .endr
    wrmsr
    mov (%r15), %rax
    mov 8(%r15), %rcx
    mov 16(%r15), %rdx
    mov offset(%r15), %r15
    iretq

    .globl leave_undefined_form, leave_form
leave_undefined_form:
    mov $1, %esi
    jmp 1f
leave_form:
    mov $0, %esi
    jmp 1f
1:  mov $MSR_GLOBAL_CTRL, %ecx
    xor %eax, %eax
    xor %edx, %edx
    wrmsr
    cld
    mov %esi, %eax
    mov saved_rsp, %rsp
    .irp reg, r15, r14, r13, r12, rbp, rbx
    pop %\reg
    .endr
    ret

    .bss
saved_rsp: .skip 8
