/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the guest's C and assembly both need to know.
 */

#ifndef TESTS_VPMU_GUEST_LAYOUT_H
#define TESTS_VPMU_GUEST_LAYOUT_H

#define KERNEL_CS 0x08
#define KERNEL_DS 0x10
#define USER_CS32 0x1b
#define USER_DS   0x23
#define USER_CS   0x2b
#define TSS       0x30
#define CALL_GATE 0x43          /* to ring 1, for which the TSS has no stack */
#define RING1_CS  0x51

#define VECTOR_NMI      2
#define VECTOR_USER     0x40    /* ring 3 may raise it; it just returns */
#define VECTOR_KERNEL   0x41    /* ring 3 may not */
#define VECTOR_PMI      0x42
#define VECTOR_TIMER    0x43    /* only ends a halt */
#define VECTOR_EXIT     0x80    /* ends run_user() */

#define MSR_IBS_FETCH_CTL 0xc0011030
#define MSR_IBS_OP_CTL    0xc0011033

#define APIC_BASE 0xfee00000
#define ROM       0xffff0000

/* Small pages, whose mappings the scenarios change. */
#define WINDOW       0x40000000
#define WINDOW_PAGES 128
#define SCRATCH      WINDOW
#define WATCHED      (WINDOW + 0x1000)  /* has a data breakpoint */
#define LAZY         (WINDOW + 0x7e000) /* mapped by its first touch */
#define HOLE         (WINDOW + 0x7f000) /* never mapped */

#define TRAMPOLINE 0x8000
#define MAX_CPUS 16

#define ITERATIONS 3000         /* of the workload */
#define SCATTER_FACTOR 1103515245
#define SCATTER_CALLS  0x10000  /* the bit that decides on a call */

#endif
