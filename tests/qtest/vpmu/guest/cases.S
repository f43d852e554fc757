/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Ring 3 code whose work is counted by hand.  Each case starts with RBX at
 * SCRATCH and the other registers zero, and a fault goes on at R15.
 */

#include "layout.h"

/* The figures leave out the INT that ends the case. */
.macro case name, insns, loads=0, stores=0, branches=0, conds=0, traps=0
    .section .rodata
name_\@: .asciz "\name"
    .section .cases, "a"
    .quad name_\@, code_\@
    .long \insns, \loads, \stores, \branches, \conds, \traps
    .text
    .balign 16
code_\@:
.endm

.macro end
    int $VECTOR_EXIT
.endm

/* Two instructions retire; @insn and the load after it never do. */
.macro faulting name, insn:vararg
case \name, 2, traps=1
    mov $1f, %r15d
    nop
    \insn
    mov (%rbx), %eax
1:  end
.endm

case empty, 0
    end

case no-access, 6
    lea 8(%rbx), %rax
    nopl 8(%rbx)
    prefetcht0 (%rbx)
    prefetchw (%rbx)
    clflush (%rbx)
    add %rax, %rcx
    end

case loads, 7, loads=7
    mov (%rbx), %rax
    add (%rbx), %rax
    cmp %rax, (%rbx)
    testb $1, (%rbx)
    movzbl (%rbx), %eax
    bt %ecx, (%rbx)
    movabs SCRATCH, %eax
    end

case stores, 4, stores=4
    mov %rax, (%rbx)
    movq $0, (%rbx)
    setc (%rbx)
    movnti %rax, (%rbx)
    end

case read-modify-write, 6, loads=6, stores=6
    add %rax, (%rbx)
    notq (%rbx)
    lock incq (%rbx)
    xchg %rax, (%rbx)
    lock cmpxchg %rcx, (%rbx)
    lock cmpxchg16b (%rbx)
    end

case stack, 8, loads=5, stores=5
    push %rax
    pop %rax
    push (%rbx)
    pop (%rbx)
    pushf
    popf
    enter $16, $0
    leave
    end

case vectors, 9, loads=3, stores=4
    movaps (%rbx), %xmm0
    vmovdqu (%rbx), %ymm1
    vpaddd (%rbx), %ymm1, %ymm2
    vmovdqu %ymm2, (%rbx)
    pextrw $1, %xmm0, (%rbx)
    movhps %xmm0, (%rbx)
    mov %rbx, %rdi
    maskmovdqu %xmm0, %xmm1
    pxor %xmm0, %xmm0
    end

case x87, 9, loads=4, stores=4
    fninit
    fildl (%rbx)
    fadds (%rbx)
    fstl 8(%rbx)
    fstpt 16(%rbx)
    fnstcw 32(%rbx)
    fldcw 32(%rbx)
    fxsave 512(%rbx)
    fxrstor 512(%rbx)
    end

case system-operands, 5, loads=2, stores=2
    sgdt (%rbx)
    str (%rbx)
    verr (%rbx)
    str %eax
    xlat
    end

case calls, 8, loads=4, stores=4, branches=7
    call 1f
    movq $1f, (%rbx)
    call *(%rbx)
    call 1f
    jmp 2f
1:  ret
2:  end

case conditionals, 8, branches=6, conds=6
    xor %eax, %eax
    jz 1f
    ud2
1:  jnz 1f
1:  jrcxz 1f
1:  mov $3, %ecx
1:  loop 1b
    end

case loop, 901, loads=300, branches=300, conds=300
    mov $300, %ecx
1:  add (%rbx), %eax
    dec %ecx
    jnz 1b
    end

case long-block, 700, loads=350, stores=350
    .rept 350
    mov (%rbx), %eax
    mov %eax, 8(%rbx)
    .endr
    end

case strings, 7, loads=4, stores=2
    mov %rbx, %rsi
    lea 64(%rbx), %rdi
    movsb
    cmpsb
    lodsb
    scasb
    stosb
    end

case rep-empty, 1, loads=1, stores=1
    rep movsb
    end

case rep-long, 3, stores=1
    mov $WINDOW + 0x2000, %edi
    mov $200000, %ecx
    rep stosb
    end

case rep-until-unequal, 6, loads=1, stores=2
    movq $0, (%rbx)
    movq $1 << 24, 8(%rbx)
    mov %rbx, %rdi
    mov $100, %ecx
    repe scasb
    nop
    end

case rep-page-fault, 3, stores=1, traps=1
    mov $LAZY - 10, %edi
    mov $20, %ecx
    rep stosb
    end

case page-fault, 5, loads=3, stores=1, traps=1
    mov (%rbx), %eax
    nop
    mov LAZY, %eax
    mov %eax, (%rbx)
    mov (%rbx), %eax
    end

case fetch-fault, 3, branches=1, traps=1
    mov $1f, %r15d
    mov $HOLE, %eax
    jmp *%rax
1:  end

/* The block gives up the MOV that crosses the page, and starts anew there. */
case page-crossing, 5, loads=1, branches=1
    jmp 1f
    .balign 4096
    .skip 4096 - 4
1:  nop
    nop
    mov 0x100(%rbx), %rax
    nop
    end

faulting unmapped-load, mov HOLE, %eax
faulting divide-error, div %ecx
faulting invalid-opcode, ud2
faulting privileged, hlt
faulting privileged-rdmsr, rdmsr
faulting forbidden-int, int $VECTOR_KERNEL
faulting vmmcall, vmmcall
faulting call-gate-bad-stack, lcall *call_gate

case bad-rdpmc, 2, traps=1
    mov $1f, %r15d
    mov $64, %ecx
    rdpmc
1:  end

case rdpmc, 3
    nop
    rdpmc
    nop
    end

case software-interrupts, 5, stores=3, branches=3, traps=3
    nop
    int $VECTOR_USER
    int3
    int1
    nop
    end

case into, 8, loads=1, stores=0, branches=2, traps=1
    ljmp *compatibility_mode
    .code32
into32:
    xor %eax, %eax
    into
    mov $0x7f, %al
    inc %al
    into
    nop
    ljmp $USER_CS, $1f
    .code64
1:  end

/* Traps follow the NOP and the POPF that clears TF. */
case single-step, 6, loads=3, stores=3, traps=2
    pushf
    pushf
    orq $0x100, (%rsp)
    popf
    nop
    popf
    end

case data-breakpoint, 4, loads=1, stores=1, traps=1
    nop
    movb $1, WATCHED
    mov (%rbx), %eax
    nop
    end

case mmio, 5, loads=2, stores=1
    mov $APIC_BASE, %edx
    mov 0x30(%rdx), %eax
    mov %eax, (%rbx)
    mov 0x30(%rdx), %eax
    nop
    end

case port-io, 3
    nop
    out %al, $0x80
    nop
    end

case self-modifying, 4, stores=2
    movb $1, 1f + 1
1:  mov $0, %al
    movb $0, 1b + 1
    nop
    end

/* Under multi-threaded TCG this one runs again with the other vCPUs stopped. */
case misaligned-atomic, 3, loads=1, stores=1
    nop
    lock addq $1, 61(%rbx)
    nop
    end

case pause, 3
    nop
    pause
    nop
    end

case syscall, 3, branches=1
    nop
    syscall
    nop
    end

case shadows, 6
    sti
    nop
    cli
    mov %ss, %eax
    mov %eax, %ss
    nop
    end

    .data
compatibility_mode:
    .long into32
    .word USER_CS32
call_gate:
    .long 0
    .word CALL_GATE
