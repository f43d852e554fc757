/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The LBR in each of its layouts, and BTS.
 */

#include "machine.h"

#define KERNEL_TEXT 0xffffffff81000000
#define FREEZE_LBRS BIT(11)
#define USER_BTS (BIT(6) | BIT(7) | BIT(9))
#define BTINT BIT(8)

typedef struct Layout {
    const char *profile;
    uint32_t from, to, info;            /* of the newest of one entry */
    uint64_t words[3];                  /* for a return that was mispredicted */
} Layout;

static const Layout layouts[] = {
    { "core2", 0x41, 0x61, 0, { 0x100, KERNEL_TEXT } },
    { "nehalem", 0x681, 0x6c1, 0, { BIT(63) | 0x100, KERNEL_TEXT } },
    { "haswell", 0x681, 0x6c1, 0, { BIT(63) | 0x100, KERNEL_TEXT } },
    { "skylake", 0x681, 0x6c1, 0xdc1, { 0x100, KERNEL_TEXT, BIT(63) } },
    { "goldmont", 0x681, 0x6c1, 0, { BIT(63) | 0x100, 0xffff81000000 } },
    { "sapphirerapids", 0x1500, 0x1600, 0x1200,
      { 0x100, KERNEL_TEXT, BIT(63) | 5ull << 56 } },
    { "zen4", 0xc0010300, 0xc0010301, 0,
      { BIT(63) | 0x100, 0xdfffffff81000000 } },
    { }
};

static const Layout *layout_of(const VPMUProfile *profile)
{
    const Layout *layout = layouts;

    while (layout->profile && !g_str_equal(layout->profile, profile->name)) {
        layout++;
    }
    return layout;
}

static bool has_layout(const VPMUProfile *profile)
{
    return layout_of(profile)->profile;
}

static void test_layout(Machine *m)
{
    const Layout *want = layout_of(m->config.profile);

    if (!is_intel(m->config.profile)) {
        wrmsr(m, 0xc000010f, BIT(6));
    } else if (want->from == 0x1500) {
        wrmsr(m, 0x14ce, 0x7f0007);
    } else {
        wrmsr(m, DEBUGCTL, 1);
    }
    m->ip = 0x100;
    run_traced(m, VPMU_OUT_RETURN, KERNEL_TEXT);
    run_traced(m, VPMU_OUT_NOT_TAKEN, 0);
    g_assert_cmphex(rdmsr(m, want->from), ==, want->words[0]);
    g_assert_cmphex(rdmsr(m, want->to), ==, want->words[1]);
    g_assert_cmphex(want->info ? rdmsr(m, want->info) : 0, ==, want->words[2]);
}

static uint64_t newest_target(Machine *m)
{
    return rdmsr(m, 0x6c0 + rdmsr(m, 0x1c9));
}

static void test_filters(Machine *m)
{
    wrmsr(m, DEBUGCTL, 1);
    for (unsigned bit = 0; bit <= 8; bit++) {
        uint64_t before = rdmsr(m, 0x1c9);

        wrmsr(m, 0x1c8, BIT(bit));
        for (unsigned kind = VPMU_OUT_CONDITIONAL; kind <= VPMU_OUT_FAR;
             kind++) {
            run_traced(m, kind, bit << 8 | kind);
            g_assert_cmpint(newest_target(m) == (bit << 8 | kind), ==,
                            bit != 1 && bit - 2 != kind - VPMU_OUT_CONDITIONAL);
        }
        g_assert_cmpuint((rdmsr(m, 0x1c9) - before) % 32, ==,
                         bit == 0 ? 7 : bit == 1 ? 0 : 6);
    }
}

/* Between the ends of both halves of the address space, in every direction. */
static void test_five_level_paging(Machine *m)
{
    static const uint64_t addresses[] = {
        0, BIT(55), BIT(56) - 1, -BIT(56), -BIT(55), KERNEL_TEXT,
    };

    wrmsr(m, DEBUGCTL, 1);
    for (unsigned from = 0; from < G_N_ELEMENTS(addresses); from++) {
        for (unsigned to = 0; to < G_N_ELEMENTS(addresses); to++) {
            m->ip = addresses[from];
            run_traced(m, VPMU_OUT_INDIRECT_JUMP, addresses[to]);
            g_assert_cmphex(newest_target(m), ==, addresses[to]);
        }
    }
}

static void test_call_stack(Machine *m)
{
    wrmsr(m, 0x1c8, 0x3c4);
    wrmsr(m, DEBUGCTL, 1);
    run_traced(m, VPMU_OUT_CALL, 0x100);
    run_traced(m, VPMU_OUT_INDIRECT_CALL, 0x200);
    run_traced(m, VPMU_OUT_RETURN, 0x102);
    run_traced(m, VPMU_OUT_CALL, 0x107);
    g_assert_cmpuint(rdmsr(m, 0x1c9), ==, 1);
    g_assert_cmphex(newest_target(m), ==, 0x100);
}

static void test_freeze(Machine *m)
{
    wrmsr(m, DEBUGCTL, 1 | FREEZE_LBRS);
    set_counter(m, 0, BRANCHES | USR | INT, 2);
    for (unsigned i = 1; i <= 5; i++) {
        run_traced(m, VPMU_OUT_JUMP, i);
    }
    g_assert_cmpuint(newest_target(m), ==, 2);
    wrmsr(m, STATUS_RESET, BIT(58));
    run_traced(m, VPMU_OUT_JUMP, 6);
    g_assert_cmpuint(newest_target(m), ==, 6);
}

/* Room for four records, with the threshold at three. */
static void store_six(Machine *m, uint64_t debugctl)
{
    m->ds.bts[0] = m->ds.bts[1] = RAM_START + BUFFER_OFFSET;
    m->ds.bts[2] = m->ds.bts[0] + 4 * 24;
    m->ds.bts[3] = m->ds.bts[0] + 3 * 24;
    wrmsr(m, DEBUGCTL, debugctl);
    for (unsigned i = 1; i <= 6; i++) {
        run_traced(m, VPMU_OUT_NOT_TAKEN, 0);
        run_traced(m, VPMU_OUT_JUMP, i << 8);
    }
}

static void test_bts_fills(Machine *m)
{
    store_six(m, USER_BTS | BTINT);
    g_assert_cmphex(record_field(m, 0, 24), ==, 0x101);
    g_assert_cmphex(record_field(m, 0, 32), ==, 0x200);
    g_assert_cmphex(m->pmi_ip, ==, 0x400);
    g_assert_cmpuint(m->core.ledger.bts[VPMU_BTS_WRITTEN], ==, 4);
    g_assert_cmpuint(m->core.ledger.bts[VPMU_BTS_LOST_BUFFER_FULL], ==, 2);

    m->context = 0;
    run_traced(m, VPMU_OUT_JUMP, 0);
    m->context = VPMU_CONTEXT_USER;
    wrmsr(m, DS_AREA, 8);
    run_traced(m, VPMU_OUT_JUMP, 0);
    g_assert_cmpuint(m->core.ledger.bts[VPMU_BTS_LOST_UNMAPPED], ==, 1);
}

static void test_bts_wraps(Machine *m)
{
    store_six(m, USER_BTS);
    g_assert_cmphex(record_field(m, 0, 8), ==, 0x500);
    g_assert_cmpuint(m->core.ledger.bts[VPMU_BTS_WRITTEN], ==, 6);
    g_assert_cmpuint(m->core.ledger.bts[VPMU_BTS_KERNEL], ==, 0);
    g_assert_cmpuint(m->pmis, ==, 0);
}

static void test_policy(Machine *m)
{
    VPMUSettings settings = VPMU_DEFAULT_SETTINGS;

    settings.lbr = settings.bts = false;
    m = new_machine_with(m->config.profile, settings, VPMU_SOURCE_TCG);
    store_six(m, USER_BTS | 1);
    g_assert_cmpuint(m->ds.bts[1], ==, m->ds.bts[0]);
    g_assert_cmpuint(m->core.state.regs[VPMU_REG_LBR_TOS], ==, 0);
    g_assert_true(read_faults(m, 0x680));
}

void add_branch_record_tests(void)
{
    add_test("/lbr/layout", test_layout, has_layout);
    add_test("/lbr/filters", test_filters, is_skylake);
    add_test("/lbr/five-level-paging", test_five_level_paging, is_skylake);
    add_test("/lbr/call-stack", test_call_stack, is_skylake);
    add_test("/lbr/freeze", test_freeze, is_skylake);
    add_test("/lbr/policy", test_policy, is_skylake);
    add_test("/bts/fills", test_bts_fills, is_skylake);
    add_test("/bts/wraps", test_bts_wraps, is_skylake);
}
