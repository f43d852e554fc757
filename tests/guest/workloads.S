/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each workload takes its number of turns in r8 and its memory in r9, which
 * survive a system call. The tests hold the costs: change them together.
 */

#include <asm/unistd.h>

#define PR_TASK_PERF_EVENTS_DISABLE 31
#define PR_TASK_PERF_EVENTS_ENABLE 32
#define SIGUSR1 10
#define UCONTEXT_RIP 168
#define HEADER_PAGE_INDEX 12
#define HEADER_PAGE_OFFSET 16

.macro entry name
    .globl \name
\name:
.endm

.macro repeat name
    dec %r8
    jnz \name
    ret
.endm

.macro call_linux number
    mov $\number, %eax
    syscall
.endm

    .text
entry measure
    .irp reg, rbx, rbp, r12, r13, r14, r15
    push %\reg
    .endr
    mov %rsi, %r8
    mov %rdx, %r9
    mov %rdi, %rbx
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups xmm_marks + 16 * \n(%rip), %xmm\n
    .endr
    mov $PR_TASK_PERF_EVENTS_ENABLE, %edi
    call_linux __NR_prctl
    call *%rbx
    mov $PR_TASK_PERF_EVENTS_DISABLE, %edi
    call_linux __NR_prctl
    .irp reg, r15, r14, r13, r12, rbp, rbx
    pop %\reg
    .endr
    ret

entry spin_unmeasured
    mov %rdi, %r8
entry spin
    repeat spin

/* Rungs of four bytes, each of which leaves its mark in one register. */
entry ladder
    .set mark, 0
    .irp reg, ax, bx, cx, dx, si, di, bp, 9, 10, 11, 12, 13, 14, 15
    .set mark, mark + 8
    lea mark(%r8), %r\reg
    .endr
    sub $1, %r8
    jnz ladder
    ret

/* Loads and stores by turns, of four bytes each. */
entry shuttle
    .rept 4
    mov 8(%r9), %rax
    mov %rax, 16(%r9)
    .endr
    repeat shuttle

entry mixed
    mov (%r9), %rax
    mov %rax, 8(%r9)
    incq 16(%r9)
    movups 32(%r9), %xmm0
    lea 8(%r9), %rcx
    push %rcx
    pop %rcx
    call 2f
    jmp 1f
2:  ret
1:  test %r8, %r8
    jz mixed
    repeat mixed

/* The load faults, and then the store does. Neither starts a block. */
entry touch_pages
    add $4096, %r9
    mov -8(%r9), %rax
    mov %rax, -8(%r9)
    repeat touch_pages

/* The first REP faults part of the way through; the second has no work. */
entry copy_pages
    mov %r9, %rsi
    lea 2048(%r9), %rdi
    mov $512, %ecx
    rep movsq
    rep movsq
    add $4096, %r9
    repeat copy_pages

entry call_kernel
    call_linux __NR_getppid
    repeat call_kernel

entry raise_signals
    call_linux __NR_gettid
    mov %eax, %edi
    mov $SIGUSR1, %esi
    call_linux __NR_tkill
    repeat raise_signals

entry fault_and_skip
    nop
    ud2
    repeat fault_and_skip

entry await_alarms
    movq $0, 32(%r9)
    xor %edi, %edi
    mov %r9, %rsi
    xor %edx, %edx
    call_linux __NR_setitimer
1:  incq 40(%r9)
    cmpq $0, 32(%r9)
    je 1b
    repeat await_alarms

entry lock_misaligned
    nop
    lock incl 62(%r9)
    repeat lock_misaligned

/* The memory holds a CPU mask of 1 or 2. */
entry change_cpu
    xorq $3, (%r9)
    xor %edi, %edi
    mov $8, %esi
    mov %r9, %rdx
    call_linux __NR_sched_setaffinity
    repeat change_cpu

entry spin_then_rdpmc
    dec %r8
    jnz spin_then_rdpmc
    mov (%r9), %rsi
    mov HEADER_PAGE_OFFSET(%rsi), %rax
    mov %rax, 8(%r9)
    mov HEADER_PAGE_INDEX(%rsi), %ecx
    dec %ecx
    rdpmc
    mov %eax, 16(%r9)
    mov %edx, 20(%r9)
    ret

entry handler_return
    ret

entry handler_skip
    addq $2, UCONTEXT_RIP(%rdx)
    ret

entry handler_flag
    movq $1, 32(%r9)
    ret

entry signal_restorer
    call_linux __NR_rt_sigreturn

/* It rewrites the block that is running, on a page of its own. */
    .balign 4096
entry patch_self
    nop
    incb 1f + 1(%rip)
1:  mov $0, %al
    repeat patch_self
    .balign 4096

    .section .rodata
entry xmm_marks
    .set mark, 0
    .rept 32
    .set mark, mark + 0x0102030405060708
    .quad mark
    .endr

    .section .note.GNU-stack, "", @progbits
