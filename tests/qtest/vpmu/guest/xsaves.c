/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * XSAVES and XRSTORS, with the LBR and the vector registers.
 */

#include "guest.h"

#define MSR_XSS         0xda0
#define MSR_LBR_DEPTH   0x14cf
#define MSR_LBR_TO0     0x1600
#define MSR_LBR_INFO0   0x1200

#define COMPONENT_SSE   BIT(1)
#define COMPONENT_AVX   BIT(2)
#define COMPONENT_LBR   BIT(15)
#define COMPACTED       BIT(63)

enum { VECTOR_UD = 6, HEADER_END = 576, AVX_BYTES = 256, LBR_BYTES = 808 };

typedef struct LbrComponent {
    uint64_t control, depth, last_exception[3];
    struct {
        uint64_t from, to, info;
    } entries[32];
} LbrComponent;

static struct {
    uint32_t legacy[128];
    uint64_t xstate_bv, xcomp_bv, reserved[6];
    uint64_t ymm_high[16][2];
    LbrComponent lbr;
} area __attribute__((aligned(64)));

/* Evaluates to the vector of the instruction's exception, or to 0. */
#define RUN_ON(insn, address, components) ({                                \
    traps.last_vector = 0;                                                  \
    asm volatile("mov $1f, %%r15d;" insn " (%0); 1:"                        \
                 : : "b"(address), "a"((uint32_t)(components)), "d"(0)      \
                 : "r15", "memory");                                        \
    traps.last_vector;                                                      \
})
#define SAVE(components) RUN_ON("xsaves64", &area, components)
#define RESTORE(components) RUN_ON("xrstors64", &area, components)

typedef struct Leaf {
    uint32_t eax, ebx, ecx, edx;
} Leaf;

static Leaf read_xsave_leaf(uint32_t subleaf)
{
    Leaf leaf;

    asm volatile("cpuid"
                 : "=a"(leaf.eax), "=b"(leaf.ebx), "=c"(leaf.ecx),
                   "=d"(leaf.edx) : "a"(0xd), "c"(subleaf));
    return leaf;
}

static void check_enumeration(void)
{
    expect("CPUID", "XSAVES", read_xsave_leaf(1).eax & BIT(3), BIT(3));
    expect("CPUID", "XSS bits", read_xsave_leaf(1).ecx, COMPONENT_LBR);
    expect("CPUID", "LBR size", read_xsave_leaf(15).eax, LBR_BYTES);
    expect("CPUID", "LBR flags", read_xsave_leaf(15).ecx, 1);
    expect("CPUID", "user size", read_xsave_leaf(1).ebx,
           HEADER_END + AVX_BYTES);
    expect("XSS", "reserved bit", FAULTS("wrmsr", MSR_XSS, BIT(8)), true);
    wrmsr(MSR_XSS, COMPONENT_LBR);
    expect("CPUID", "total size", read_xsave_leaf(1).ebx,
           HEADER_END + AVX_BYTES + LBR_BYTES);
}

static uint32_t read_mxcsr(void)
{
    uint32_t mxcsr;

    asm volatile("stmxcsr %0" : "=m"(mxcsr));
    return mxcsr;
}

static void check_ymm3(const char *subject, uint64_t low, uint64_t high)
{
    uint64_t words[4];

    asm volatile("vmovdqu %%ymm3, %0" : "=m"(words));
    expect(subject, "XMM3", words[0], low);
    expect(subject, "top of YMM3", words[3], high);
}

/* The test may move the machine between the save and the restore. */
static void check_round_trip(unsigned round)
{
    const uint64_t all = COMPONENT_SSE | COMPONENT_AVX | COMPONENT_LBR;
    const uint64_t user_direct_jumps = BIT(0) | BIT(2) | BIT(17);
    const uint64_t ymm3[] = { 1, 2, 3, 4 }, first = (uintptr_t)jump_chain;
    const uint32_t mxcsr = 0x7f80;

    wrmsr(MSR_LBR_DEPTH, 32);
    wrmsr(MSR_LBR_CTL, user_direct_jumps);
    run_user(jump_chain);
    asm volatile("vmovdqu %0, %%ymm3; ldmxcsr %1" : : "m"(ymm3), "m"(mxcsr));
    memset(area.lbr.entries, 0xff, sizeof(area.lbr.entries));
    expect("save", "exception", SAVE(all), 0);
    expect("save", "XSTATE_BV", area.xstate_bv, all);
    expect("save", "XCOMP_BV", area.xcomp_bv, all | COMPACTED);
    expect("save", "top of YMM3", area.ymm_high[3][1], 4);
    expect("save", "LBR control", area.lbr.control, user_direct_jumps);
    expect("save", "LBR depth", area.lbr.depth, 32);
    expect("save", "newest source", area.lbr.entries[0].from, first + 38);
    expect("save", "oldest target", area.lbr.entries[19].to, first + 2);
    expect("save", "unused entry", area.lbr.entries[20].from, 0);

    area.xstate_bv = 0;
    expect("initial state", "exception", RESTORE(all), 0);
    check_ymm3("initial state", 0, 0);
    expect("initial state", "MXCSR", read_mxcsr(), 0x1f80);
    expect("initial state", "LBR control", rdmsr(MSR_LBR_CTL), 0);
    expect("initial state", "newest source", rdmsr(MSR_LBR_FROM0), 0);
    checkpoint(round);

    /* The LBR's offset follows from XCOMP_BV, and not from the request. */
    area.xstate_bv = all;
    expect("LBR alone", "exception", RESTORE(COMPONENT_LBR), 0);
    check_ymm3("LBR alone", 0, 0);
    expect("LBR alone", "oldest target", rdmsr(MSR_LBR_TO0 + 19), first + 2);
    expect("LBR alone", "kind", rdmsr(MSR_LBR_INFO0), 2ull << 56);
    run_user(jump_chain);
    expect("resumed LBR", "source", rdmsr(MSR_LBR_FROM0 + 20), first + 38);

    expect("restore", "exception", RESTORE(all), 0);
    check_ymm3("restore", 1, 4);
    expect("restore", "MXCSR", read_mxcsr(), mxcsr);
    expect("restore", "unused entry", rdmsr(MSR_LBR_FROM0 + 20), 0);

    area.lbr.depth = 8;
    expect("other depth", "exception", RESTORE(all), 0);
    expect("other depth", "newest source", rdmsr(MSR_LBR_FROM0), 0);
}

static void check_invalid_areas(void)
{
    const uint64_t all = COMPONENT_AVX | COMPONENT_LBR;
    const struct {
        const char *name;
        uint64_t *word, flipped_bit;
    } cases[] = {
        { "standard format", &area.xcomp_bv, COMPACTED },
        { "disabled component", &area.xcomp_bv, BIT(18) },
        { "absent component", &area.xstate_bv, COMPONENT_SSE },
        { "reserved header bit", &area.reserved[5], BIT(63) },
        { "reserved LBR control bit", &area.lbr.control, BIT(4) },
    };

    SAVE(all);
    for (unsigned i = 0; i < ARRAY_SIZE(cases); i++) {
        *cases[i].word ^= cases[i].flipped_bit;
        expect(cases[i].name, "exception", RESTORE(all), VECTOR_GP);
        *cases[i].word ^= cases[i].flipped_bit;
    }
    expect("misaligned", "exception",
           RUN_ON("xsaves64", (char *)&area + 32, all), VECTOR_GP);
    run_user(user_xsaves);
    expect("ring 3", "exceptions", traps.count, 1 + ARRAY_SIZE(cases) + 2);
    expect("ring 3", "exception", traps.last_vector, VECTOR_GP);
}

void test_xsaves(void)
{
    reset_machine();
    check_enumeration();
    for (unsigned round = 1; round <= TRACE_ROUNDS; round++) {
        check_round_trip(round);
    }
    check_invalid_areas();
}

void test_no_xsaves(void)
{
    expect("CPUID", "XSAVES", read_xsave_leaf(1).eax & BIT(3), 0);
    expect("save", "exception", SAVE(COMPONENT_SSE), VECTOR_UD);
    expect("restore", "exception", RESTORE(COMPONENT_SSE), VECTOR_UD);
}
