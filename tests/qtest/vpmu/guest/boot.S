/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From the PVH entry to long mode, and the ways between the rings.
 */

#include "layout.h"

#define XEN_ELFNOTE_PHYS32_ENTRY 18
#define PAGE_USER_RW 0x7
#define PAGE_LARGE 0x80

    .section .note.pvh, "a", @note
    .long 4, 8, XEN_ELFNOTE_PHYS32_ENTRY
    .asciz "Xen"
    .quad entry

    .text
    .code32
    .globl entry
entry:
    /* The first 4 GiB map to themselves. */
    mov $page_directories + PAGE_USER_RW, %eax
    mov $pdpt, %edi
    mov $4, %ecx
    mov $0x1000, %edx
1:  mov %eax, (%edi)
    add %edx, %eax
    add $8, %edi
    loop 1b
    mov $PAGE_LARGE + PAGE_USER_RW, %eax
    mov $page_directories, %edi
    mov $2048, %ecx
2:  mov %eax, (%edi)
    add $0x200000, %eax
    add $8, %edi
    loop 2b
    movl $window_ptes + PAGE_USER_RW, page_directories + (WINDOW >> 21) * 8
    movl $pdpt + PAGE_USER_RW, pml4

    mov $pml4, %eax
    mov %eax, %cr3
    mov $0x40720, %eax          /* OSXSAVE, OSXMMEXCPT, OSFXSR, PCE, PAE */
    mov %eax, %cr4
    mov $0x80000001, %eax
    cpuid
    and $4, %ecx                /* SVM, which becomes SVME */
    shl $10, %ecx
    lea 0x101(%ecx), %eax       /* LME, SCE */
    mov $0xc0000080, %ecx
    xor %edx, %edx
    wrmsr
    mov $0x80010033, %eax       /* PG, WP, NE, ET, MP, PE */
    mov %eax, %cr0
    lgdt gdt_pointer
    ljmp $KERNEL_CS, $3f

    .code64
3:  mov $KERNEL_DS, %eax
    mov %eax, %ss
    mov $USER_DS, %eax
    mov %eax, %ds
    mov %eax, %es
    mov $stack_top, %esp
    xor %ecx, %ecx
    mov $7, %eax                /* x87, SSE and AVX */
    xsetbv
    call guest_main

    .globl run_user
run_user:
    .irp reg, rbx, rbp, r12, r13, r14, r15
    push %\reg
    .endr
    mov %rsp, kernel_rsp
    push $USER_DS
    push $user_stack_top
    push $0x3002                /* IOPL 3 */
    push $USER_CS
    push %rdi
    .irp reg, rax, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    xor %\reg, %\reg
    .endr
    mov $SCRATCH, %ebx
    iretq

leave_user:
    mov kernel_rsp, %rsp
    .irp reg, r15, r14, r13, r12, rbp, rbx
    pop %\reg
    .endr
    ret

    .globl syscall_entry
syscall_entry:
    sysretq

    .globl trap_stubs
    .balign 16
trap_stubs:
    vector = 0
    .rept 256
    .balign 16
    .if vector == VECTOR_EXIT
    jmp leave_user
    .else
    .if vector != 8 && (vector < 10 || vector > 14)
    push $0                     /* in place of an error code */
    .endif
    push $vector
    jmp trap
    .endif
    vector = vector + 1
    .endr

trap:
    .irp reg, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r15
    push %\reg
    .endr
    mov %rsp, %rdi
    cld
    call handle_trap
    .irp reg, r15, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\reg
    .endr
    add $16, %rsp
    iretq

/* Another vCPU shows its counter 0 at TRAMPOLINE + 0x100, then adds 5 to it. */
    .code16
    .globl trampoline, trampoline_end
trampoline:
    mov $0xc1, %ecx
    rdmsr
    mov %eax, %cs:0x100
    add $5, %eax
    wrmsr
    movb $1, %cs:0x104
1:  hlt
    jmp 1b
trampoline_end:

/* Another vCPU goes straight to long mode, and to other_cpu_main(). */
    .globl long_trampoline, long_trampoline_end
long_trampoline:
    lgdtl %cs:2f - long_trampoline
    mov $pml4, %eax
    mov %eax, %cr3
    mov $0x20, %eax             /* PAE */
    mov %eax, %cr4
    mov $0xc0000080, %ecx
    mov $0x100, %eax            /* LME */
    xor %edx, %edx
    wrmsr
    mov $0x80010033, %eax
    mov %eax, %cr0
    ljmpl $KERNEL_CS, $3f
2:  .word KERNEL_DS + 7
    .long gdt
long_trampoline_end:

    .code64
3:  mov $1, %eax
    cpuid
    shr $24, %ebx               /* its APIC ID */
    shl $12, %ebx
    lea other_stacks + 4096(%rbx), %esp
    call other_cpu_main

    .data
    .balign 8
    .globl gdt
gdt:
    .quad 0
    .quad 0x00af9b000000ffff    /* KERNEL_CS */
    .quad 0x00cf93000000ffff    /* KERNEL_DS */
    .quad 0x00cffb000000ffff    /* USER_CS32 */
    .quad 0x00cff3000000ffff    /* USER_DS */
    .quad 0x00affb000000ffff    /* USER_CS */
    .quad 0, 0                  /* TSS */
    .quad 0x0000ec0000000000 | RING1_CS << 16, 0 /* CALL_GATE */
    .quad 0x00afbb000000ffff    /* RING1_CS */
gdt_pointer:
    .word . - gdt - 1
    .quad gdt

    .section .pinned.pml4, "aw"
pml4:               .skip 4096

    .bss
    .balign 4096
    .globl window_ptes
pdpt:               .skip 4096
page_directories:   .skip 4 * 4096
window_ptes:        .skip 4096
                    .skip 16384
stack_top:          .skip 4096
user_stack_top:
other_stacks:       .skip MAX_CPUS * 4096
kernel_rsp:         .skip 8
