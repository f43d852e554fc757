/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The models of caches and prediction, and samples of what they find.
 */

#include "machine.h"

#define WAY (L1_SETS * LINE)    /* lines this far apart share a set */
#define DATA 0x100000
#define PAGE 4096

enum {
    L1_LOAD_MISSES = 0x08d1, L1_MISSES = 0x0151, L2_MISSES = 0x4f2e,
    L3_MISSES = 0x412e, DTLB_LOAD_MISSES = 0x0e08, BRANCH_MISSES = 0x00c5,
    LOAD_LATENCY = 0x01cd, ICACHE_MISSES = 0x0283, L1_LOAD_HITS = 0x01d1,
};

static void load_lines(Machine *m, unsigned lines, uint64_t stride,
                       unsigned turns)
{
    for (unsigned i = 0; i < lines * turns; i++) {
        run_traced(m, VPMU_OUT_LOAD, DATA + i % lines * stride);
    }
}

/* A cycle of one line more than a set holds misses each time. */
static void test_levels(Machine *m)
{
    static const unsigned cases[][4] = {
        { L1_WAYS, 2, 2, 2 }, { L1_WAYS + 1, 30, 3, 3 },
        { L2_WAYS + 1, 50, 50, 5 }, { L3_WAYS + 1, 90, 90, 90 },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        m->core.address_space = i << 20;
        set_counter(m, 0, L1_LOAD_MISSES | USR, 0);
        set_counter(m, 1, L2_MISSES | USR, 0);
        set_counter(m, 2, L3_MISSES | USR, 0);
        load_lines(m, cases[i][0], WAY, 10);
        for (unsigned level = 0; level < 3; level++) {
            g_assert_cmpuint(rdpmc(m, level), ==, cases[i][1 + level]);
        }
    }
}

/* Each code of an event counts the loads that its level served. */
static void test_load_sources(Machine *m)
{
    static const struct {
        const char *name;
        unsigned count;
    } expected[] = {
        { "L1-load-hits", 2 * 9 }, { "L2-load-hits", 3 * 9 },
        { "L3-load-hits", 5 * 9 }, { "other-source-loads", 0 },
        { "L1-dcache-load-misses", 2 + 30 + 50 },
        { "cache-references", 2 + 3 + 50 }, { "cache-misses", 2 + 3 + 5 },
    };
    static const unsigned line_counts[] = { L1_WAYS, L1_WAYS + 1, L2_WAYS + 1 };

    for (const VPMUEvent *e = m->config.profile->events; e->quantity; e++) {
        unsigned i = 0;

        if ((e->code & 0xfd) != 0xd1) {
            continue;
        }
        while (!g_str_equal(expected[i].name, e->quantity->name)) {
            g_assert_cmpuint(++i, <, G_N_ELEMENTS(expected));
        }
        set_counter(m, 0, e->code | USR, 0);
        for (unsigned n = 0; n < G_N_ELEMENTS(line_counts); n++) {
            m->core.address_space += 1 << 20;
            load_lines(m, line_counts[n], WAY, 10);
            run_traced(m, VPMU_OUT_STORE, DATA);
        }
        g_assert_cmpuint(rdpmc(m, 0), ==, expected[i].count);
    }
}

static bool has_load_sources(const VPMUProfile *profile)
{
    return vpmu_profile_event(profile, L1_LOAD_HITS);
}

static void test_load_sources_need_version(Machine *m)
{
    m->config.profile_version = 2;
    set_counter(m, 0, L1_LOAD_HITS | USR, 0);
    load_lines(m, 1, WAY, 10);
    g_assert_cmpuint(rdpmc(m, 0), ==, 0);
    g_assert_cmpuint(warnings(m, VPMU_WARN_UNKNOWN_EVENT), ==, 1);
}

static void test_recent_line_stays(Machine *m)
{
    set_counter(m, 0, L1_LOAD_MISSES | USR, 0);
    set_counter(m, 1, L1_MISSES | USR, 0);
    for (unsigned i = 1; i <= 10; i++) {
        run_traced(m, VPMU_OUT_LOAD, DATA + i);
        run_traced(m, VPMU_OUT_STORE, DATA + i * WAY);
    }
    g_assert_cmpuint(rdpmc(m, 0), ==, 1);
    g_assert_cmpuint(rdpmc(m, 1), ==, 11);
}

/* Beside a plain list for each set, for numbers of ways that fill no vector. */
static void test_any_ways(Machine *m)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);

    for (unsigned ways = 1; ways <= 17; ways++) {
        GQueue sets[2] = { };
        unsigned misses = 0;

        m->core.models.geometry[VPMU_L1D] = (VPMUGeometry) { 2, ways };
        vpmu_models_stop(&m->core.models);
        set_counter(m, 0, L1_LOAD_MISSES | USR, 0);
        for (unsigned i = 0; i < 2000; i++) {
            unsigned line = g_rand_int_range(rand, 0, 3 * ways);
            GQueue *set = &sets[line % 2];

            misses += !g_queue_remove(set, GUINT_TO_POINTER(line));
            g_queue_push_head(set, GUINT_TO_POINTER(line));
            if (set->length > ways) {
                g_queue_pop_tail(set);
            }
            run_traced(m, VPMU_OUT_LOAD, DATA + line * LINE);
        }
        g_assert_cmpuint(rdpmc(m, 0), ==, misses);
        g_queue_clear(&sets[0]);
        g_queue_clear(&sets[1]);
    }
}

static void test_tlb(Machine *m)
{
    set_counter(m, 0, DTLB_LOAD_MISSES | USR, 0);
    load_lines(m, 1536, PAGE, 2);
    g_assert_cmpuint(rdpmc(m, 0), ==, 1536);
    load_lines(m, 1537, PAGE, 2);
    g_assert_cmpuint(rdpmc(m, 0), ==, 1536 + 1 + 13);
}

static void test_unused(Machine *m)
{
    set_counter(m, 0, INSNS | USR, 0);
    g_assert_cmpuint(m->core.derived.streams, ==, 0);
    g_assert_null(m->core.models.history);
}

static void test_miss_overflows(Machine *m)
{
    set_counter(m, 0, L1_LOAD_MISSES | USR | INT, 5);
    load_lines(m, 100, LINE / 8, 1);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->pmi_ip, ==, 4 * 8 + 1);
}

static void test_slow_loads(Machine *m)
{
    enum { ADDRESS = 0x98, SOURCE = 0xa0, LATENCY = 0xa8 };

    wrmsr(m, 0x3f6, 30);
    set_precise_counter(m, 0, LOAD_LATENCY | USR, 1);
    load_lines(m, L2_WAYS + 1, WAY, 2);
    load_lines(m, 1, WAY, 9);
    g_assert_cmpuint(records_held(m), ==, 11);
    g_assert_cmphex(record_field(m, 1, ADDRESS), ==, DATA + WAY);
    g_assert_cmphex(record_field(m, 1, SOURCE), ==, 0x1a);
    g_assert_cmpuint(record_field(m, 1, LATENCY), ==, 200);
    g_assert_cmphex(record_field(m, 6, SOURCE), ==, 0x4);
    g_assert_cmpuint(record_field(m, 6, LATENCY), ==, 50);
}

static void branch(Machine *m, uint64_t from, VPMUOutcome kind, uint64_t to)
{
    m->ip = from;
    run_traced(m, kind, to);
}

static void test_directions(Machine *m)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);

    for (unsigned i = 0; i < 2000; i++) {
        if (i % 1000 == 0) {
            set_counter(m, 0, BRANCH_MISSES | USR, 0);
        }
        branch(m, 64, i % 3 ? VPMU_OUT_CONDITIONAL : VPMU_OUT_NOT_TAKEN, 0);
    }
    g_assert_cmpuint(rdpmc(m, 0), ==, 0);
    for (unsigned i = 0; i < 10000; i++) {
        branch(m, 64, VPMU_OUT_NOT_TAKEN + g_rand_boolean(rand), 0);
    }
    g_assert_cmpfloat_with_epsilon(rdpmc(m, 0), 5000, 200);
}

static void test_targets(Machine *m)
{
    set_counter(m, 0, BRANCH_MISSES | USR, 0);
    for (unsigned i = 0; i < 40; i++) {
        branch(m, PAGE * i, VPMU_OUT_CALL, PAGE * (i + 1));
    }
    for (unsigned i = 40; i--;) {
        branch(m, PAGE * (i + 1), VPMU_OUT_RETURN, PAGE * i + 5);
    }
    g_assert_cmpuint(rdpmc(m, 0), ==, 40 - 32);
    for (unsigned i = 0; i < 9; i++) {
        branch(m, 64, VPMU_OUT_INDIRECT_JUMP, DATA + i / 3);
    }
    g_assert_cmpuint(rdpmc(m, 0), ==, 8 + 3);
}

static void test_fetches(Machine *m)
{
    set_counter(m, 0, ICACHE_MISSES | USR, 0);
    for (unsigned i = 0; i < 5; i++) {
        branch(m, DATA + 3 * LINE, VPMU_OUT_JUMP, DATA);
    }
    g_assert_cmpuint(rdpmc(m, 0), ==, 4);
}

static void test_ibs_op(Machine *m)
{
    const uint32_t control = 0xc0011033;
    const uint64_t each_32_ops = 2 | BIT(17) | BIT(19), valid = BIT(18);

    g_assert_true(vpmu_core_write_apic(&m->core, 0x50, 0x400));
    wrmsr(m, control, each_32_ops);
    load_lines(m, 100, LINE, 1);
    g_assert_cmphex(rdmsr(m, control), ==, each_32_ops | valid);
    g_assert_cmpuint(rdmsr(m, control + 1), ==, 31);
    g_assert_cmphex(rdmsr(m, control + 4), ==, 200ull << 32 | 0x120081);
    g_assert_cmphex(rdmsr(m, control + 5), ==, DATA + 31 * LINE);
    g_assert_cmpuint(m->extended_interrupts, ==, 1);
    g_assert_cmphex(m->extended_entry, ==, 0x400);
    g_assert_cmpuint(m->pmis, ==, 0);

    wrmsr(m, control, each_32_ops | 30ull << 32);
    branch(m, 64, VPMU_OUT_NOT_TAKEN, 0);
    branch(m, 65, VPMU_OUT_JUMP, DATA);
    g_assert_cmphex(rdmsr(m, control + 2), ==, BIT(37) | BIT(35));
    g_assert_cmphex(rdmsr(m, control + 8), ==, DATA);
}

void add_outcome_tests(void)
{
    add_test("/outcomes/load-sources", test_load_sources, has_load_sources);
    add_test("/outcomes/load-sources-need-version",
             test_load_sources_need_version, is_skylake);
    add_test("/outcomes/levels", test_levels, is_skylake);
    add_test("/outcomes/recent-line-stays", test_recent_line_stays, is_skylake);
    add_test("/outcomes/any-ways", test_any_ways, is_skylake);
    add_test("/outcomes/tlb", test_tlb, is_skylake);
    add_test("/outcomes/unused", test_unused, is_any);
    add_test("/outcomes/miss-overflows", test_miss_overflows, is_skylake);
    add_test("/outcomes/slow-loads", test_slow_loads, is_skylake);
    add_test("/outcomes/directions", test_directions, NULL);
    add_test("/outcomes/targets", test_targets, NULL);
    add_test("/outcomes/fetches", test_fetches, is_skylake);
    add_test("/outcomes/ibs-op", test_ibs_op, has_ibs);
}
