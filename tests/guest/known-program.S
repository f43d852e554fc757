/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A whole program for the perf tool to measure: 6 instructions, 3 of them
 * branches, around a million turns of the ladder.
 */

#include <asm/unistd.h>

    .text
    .globl _start
_start:
    mov $1000000, %r8d
    call ladder
    xor %edi, %edi
    mov $__NR_exit, %eax
    syscall

    .section .note.GNU-stack, "", @progbits
