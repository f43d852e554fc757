/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * CPUID, and which accesses to the registers fault.
 */

#include "machine.h"

typedef struct Identity {
    const char *profile;
    uint32_t leaf_a[4];
    uint64_t capabilities;
} Identity;

static const Identity identities[] = {
    { "core2", { 0x07280202, 0, 0, 0x503 }, 0x10c1 },
    { "nehalem", { 0x07300403, 0, 0, 0x603 }, 0x11c3 },
    { "westmere", { 0x07300403, 0, 0, 0x603 }, 0x11c3 },
    { "sandybridge", { 0x07300403, 0, 0, 0x603 }, 0x31c3 },
    { "haswell", { 0x07300403, 0, 0, 0x603 }, 0x32c4 },
    { "skylake", { 0x07300404, 0, 0, 0x603 }, 0x33c5 },
    { "icelake", { 0x07300805, 0, 0xf, 0x8604 }, 0xf4c5 },
    { "sapphirerapids", { 0x07300805, 0, 0xf, 0x8604 }, 0xf4ff },
    { "graniterapids", { 0x07300805, 0, 0xf, 0x8604 }, 0xf5ff },
    { "knightslanding", { 0x07280203, 0, 0, 0x503 }, 0x32c3 },
    { "goldmont", { 0x07300404, 0, 0, 0x603 }, 0x33c6 },
    { "tremont", { 0x07300405, 0, 0x7, 0x8603 }, 0x74c7 },
    { "sierraforest", { 0x07300805, 0, 0x7, 0x8603 }, 0x75ff },
    { "clearwaterforest", { 0x07300806, 0, 0x77, 0x8603 }, 0x3fff },
    { "generic", { 0x07300402, 0, 0, 0x603 }, 0x3000 },
    { "kvm", { 0x07300402, 0, 0, 0x603 }, 0x31c0 },
};

static void assert_leaf(Machine *m, uint32_t leaf, uint32_t subleaf,
                        const uint32_t want[4])
{
    uint32_t regs[4] = { 0 };

    vpmu_cpuid(&m->config, leaf, subleaf, regs);
    for (unsigned i = 0; i < 4; i++) {
        g_assert_cmphex(regs[i], ==, want[i]);
    }
}

#define ASSERT_LEAF(m, leaf, subleaf, ...) \
    assert_leaf(m, leaf, subleaf, (const uint32_t[4]) { __VA_ARGS__ })

static void test_identity(Machine *m)
{
    const Identity *want = identities;
    bool pebs = has_ds_pebs(m->config.profile);
    bool bts = m->config.profile->lbr_depth, ds = pebs || bts;

    while (!g_str_equal(want->profile, m->config.profile->name)) {
        g_assert_true(++want < identities + G_N_ELEMENTS(identities));
    }
    assert_leaf(m, 0xa, 0, want->leaf_a);
    g_assert_cmphex(rdmsr(m, CAPABILITIES), ==, want->capabilities);
    ASSERT_LEAF(m, 1, 0, 0, 0, BIT(15) | bts << 4 | ds << 2, ds << 21);
    g_assert_cmphex(vpmu_misc_enable(&m->config, 0x1001), ==,
                    0x81 | !pebs << 12 | !bts << 11);
}

static void test_lookup(Machine *m)
{
    const VPMUProfile *p = m->config.profile;
    g_autofree char *shouted = g_ascii_strup(p->name, -1);
    unsigned rows = 0;

    g_assert_true(vpmu_profile_by_name(shouted) == p);
    for (const VPMUEvent *e = p->events; e->quantity; e++) {
        /* An event with outcomes has no inverse. */
        rows += e->quantity->outcomes ? 3 : 6;
        g_assert_true(vpmu_profile_event(p, e->code) == e);
    }
    g_assert_cmpuint(rows, <=, VPMU_LEDGER_ROWS);
}

static void test_pebs_off(Machine *m)
{
    m->config.pebs = m->config.bts = false;
    ASSERT_LEAF(m, 1, 0, 0, 0, BIT(15), 0);
    g_assert_cmphex(rdmsr(m, CAPABILITIES) & 0xfc0, ==, 0);
    g_assert_true(vpmu_misc_enable(&m->config, 0) & BIT(12));
    g_assert_true(read_faults(m, DS_AREA));
    g_assert_cmpint(read_faults(m, PEBS_ENABLE), ==,
                    !has_pebs(m->config.profile));
    g_assert_cmpint(write_faults(m, PEBS_ENABLE, 0), ==,
                    !has_ds_pebs(m->config.profile));
    g_assert_true(write_faults(m, PEBS_ENABLE, 1));
    g_assert_true(write_faults(m, PEBS_BASE, 0));
    g_assert_true(write_faults(m, GP0_CFG_C, BIT(63)));
    g_assert_true(write_faults(m, EVTSEL0, ADAPTIVE));
}

static void test_number_of_counters(Machine *m)
{
    for (unsigned count = 2; count <= m->config.profile->max_counters;
         count++) {
        m->config.counters = count;
        for (unsigned n = 0; n < 8; n++) {
            uint64_t value;

            g_assert_cmpint(read_faults(m, PMC0 + n), ==, n >= count);
            g_assert_cmpint(read_faults(m, FULL_PMC0 + n), ==,
                            n >= count || !(rdmsr(m, CAPABILITIES) & BIT(13)));
            g_assert_cmpint(write_faults(m, EVTSEL0 + n, 0), ==, n >= count);
            g_assert_cmpint(write_faults(m, GLOBAL_CTRL, BIT(n)), ==,
                            n >= count);
            g_assert_cmpint(vpmu_core_rdpmc(&m->core, n, &value), ==,
                            n >= count ? VPMU_ACCESS_FAULT : VPMU_ACCESS_DONE);
        }
    }
}

#define EVERY_PROFILE "*"

/* The bits that a register accepts; 0 also if it is read-only or absent. */
static const struct {
    const char *profiles;       /* a pattern */
    uint32_t index;
    uint64_t writable;
} registers[] = {
    { EVERY_PROFILE, PMC0, UINT64_MAX },
    { EVERY_PROFILE, STATUS, 0 },
    { EVERY_PROFILE, IN_USE, 0 },
    { EVERY_PROFILE, CAPABILITIES, 0 },
    { EVERY_PROFILE, DEBUGCTL, 0x7fc3 },
    { EVERY_PROFILE, FIXED0 + 7, 0 },

    { "core2", FULL_PMC0, 0 },
    { "core2", FIXED0, BIT(40) - 1 },
    { "core2", EVTSEL0, 0xffdfffff },
    { "core2", FIXED_CTRL, 0xbbb },
    { "core2", STATUS_RESET, 0xc000000700000003 },
    { "core2", PEBS_ENABLE, 0x3 },
    { "core2", 0x1a6, 0 },
    { "core2", 0x1c8, 0 },
    { "core2", 0x1c9, 0x3 },
    { "core2", 0x680, 0 },
    { "nehalem", 0x1c8, 0x1ff },
    { "nehalem", 0x1a6, 0xffff },
    { "nehalem", 0x1a7, 0 },
    { "sandybridge", PEBS_ENABLE, 0x8000000f0000000f },

    { "haswell", FULL_PMC0, BIT(48) - 1 },
    { "haswell", FIXED0 + 2, BIT(48) - 1 },
    { "haswell", FIXED0 + 3, 0 },
    { "haswell", EVTSEL0, 0xffffffff },
    { "haswell", FIXED_CTRL, 0xfff },
    { "haswell", GLOBAL_CTRL, 0x70000000f },
    { "haswell", STATUS_RESET, 0xe00000070000000f },
    { "haswell", STATUS_SET, 0 },
    { "haswell", PEBS_ENABLE, 0xf0000000f },
    { "haswell", DS_AREA, BIT(47) - 1 },
    { "haswell", 0x1a6, BIT(38) - 1 },
    { "haswell", 0x3f6, 0xffff },
    { "haswell", 0x3f7, 0 },
    { "haswell", 0x1c8, 0x3ff },
    { "haswell", 0x1c9, 0xf },
    { "haswell", 0x690, 0 },
    { "haswell", 0xdc0, 0 },
    { "skylake", 0xddf, UINT64_MAX },
    { "skylake", STATUS_RESET, 0xec0000070000000f },
    { "skylake", STATUS_SET, 0x6c0000070000000f },
    { "skylake", 0x3f7, 0x7fff17 },
    { "skylake", DATA_CFG, 0 },

    { "*rapids", EVTSEL0, 0x4ffffffff },
    { "*rapids", FIXED_CTRL, 0x11110000ffff },
    { "*rapids", PEBS_ENABLE, 0xf000000ff },
    { "*rapids", DATA_CFG, 0x1f00000f },
    { "*rapids", GP0_CTR, 0 },
    { "*rapids", 0x1c9, 0 },
    { "*rapids", 0x14ce, 0x7f000f },
    { "*rapids", 0x14cf, 32 },
    { "*rapids", PEBS_BASE, 0 },
    { "*rapids", GLOBAL_CTRL, 0x1000f000000ff },
    { "*forest", PERF_METRICS, 0 },
    { "*forest", 0x1328, UINT64_MAX },

    { "clearwaterforest", GLOBAL_CTRL, 0x77000000ff },
    { "clearwaterforest", FIXED0 + 3, 0 },
    { "clearwaterforest", PEBS_ENABLE, 0 },
    { "clearwaterforest", PEBS_BASE, 0xffffffffff00f },
    { "clearwaterforest", PEBS_INDEX, UINT64_MAX },
    { "clearwaterforest", GP0_CFG_C, 0xe0020300ffffffff },
    { "clearwaterforest", FX0_CFG_C + 4 * 3, 0 },
    { "generic", DS_AREA, 0 },
    { "generic", 0x1c9, 0 },
};

static void test_reserved_bits(Machine *m)
{
    for (unsigned i = 0; i < G_N_ELEMENTS(registers); i++) {
        uint64_t accepted = 0;

        if (!g_pattern_match_simple(registers[i].profiles,
                                    m->config.profile->name)) {
            continue;
        }
        for (unsigned bit = 0; bit < 64; bit++) {
            if (!write_faults(m, registers[i].index, BIT(bit))) {
                accepted |= BIT(bit);
            }
        }
        g_test_message("MSR 0x%x", registers[i].index);
        g_assert_cmphex(accepted, ==, registers[i].writable);
    }
    g_assert_cmpint(write_faults(m, DS_AREA, 0xffff800000000000), ==,
                    !has_pebs(m->config.profile));
}

static void test_fault_changes_nothing(Machine *m)
{
    wrmsr(m, PMC0, 5);
    wrmsr(m, FIXED_CTRL, 0x30);
    g_assert_true(write_faults(m, FULL_PMC0, WRAP(m) | 6));
    g_assert_true(write_faults(m, FIXED_CTRL, BIT(63) | 3));
    g_assert_cmpuint(rdmsr(m, PMC0), ==, 5);
    g_assert_cmphex(rdmsr(m, FIXED_CTRL), ==, 0x30);
}

static void test_write_widths(Machine *m)
{
    wrmsr(m, PMC0, 0x123480000001);
    g_assert_cmphex(rdmsr(m, PMC0), ==, WRAP(m) - 0x7fffffff);
    wrmsr(m, PMC0, 0x123400000001);
    g_assert_cmphex(rdmsr(m, PMC0), ==, 1);
    if (rdmsr(m, CAPABILITIES) & BIT(13)) {
        wrmsr(m, FULL_PMC0, 0x1200000001);
        g_assert_cmphex(rdmsr(m, PMC0), ==, 0x1200000001);
    }
}

static void test_rdpmc(Machine *m)
{
    static const uint32_t bad[] = {
        32, 64, 0x20000001, 0x40000007, 0x40000020, 0x80000000, UINT32_MAX
    };
    uint64_t value;

    wrmsr(m, FIXED0 + 1, 42);
    g_assert_cmpint(vpmu_core_rdpmc(&m->core, 0x40000001, &value), ==,
                    VPMU_ACCESS_DONE);
    g_assert_cmpuint(value, ==, 42);
    for (unsigned i = 0; i < G_N_ELEMENTS(bad); i++) {
        g_assert_cmpint(vpmu_core_rdpmc(&m->core, bad[i], &value), ==,
                        VPMU_ACCESS_FAULT);
    }
    g_assert_cmpint(vpmu_core_rdmsr(&m->core, 0x10, &value), ==,
                    VPMU_ACCESS_NOT_OURS);
}

static bool has_perfmon_4(const VPMUProfile *profile)
{
    return profile->perfmon_version >= 4;
}

static void test_perfmon_4(Machine *m)
{
    wrmsr(m, STATUS_SET, BIT(33) | 1);
    wrmsr(m, STATUS_SET, 2);
    wrmsr(m, STATUS_RESET, 1);
    g_assert_cmphex(rdmsr(m, STATUS), ==, BIT(33) | 2);

    wrmsr(m, EVTSEL0 + 1, CYCLES);
    wrmsr(m, FIXED_CTRL, 0x100);
    g_assert_cmphex(rdmsr(m, IN_USE), ==, BIT(34) | 2);
    wrmsr(m, FIXED_CTRL, 0x8);
    g_assert_cmphex(rdmsr(m, IN_USE), ==, BIT(63) | 2);
}

static bool has_perfmon_6(const VPMUProfile *profile)
{
    return profile->perfmon_version >= 6;
}

static void test_perfmon_6(Machine *m)
{
    wrmsr(m, GP0_CTR + 4 * 7, 5);
    wrmsr(m, GP0_CTR + 4 * 7 + 1, CYCLES);
    wrmsr(m, 0x1980 + 4 * 6, 6);
    g_assert_cmpuint(rdmsr(m, PMC0 + 7), ==, 5);
    g_assert_cmphex(rdmsr(m, EVTSEL0 + 7), ==, CYCLES);
    g_assert_cmpuint(rdmsr(m, FIXED0 + 6), ==, 6);

    g_assert_cmphex(vpmu_last_cpuid_leaf(&m->config), ==, 0x23);
    ASSERT_LEAF(m, 7, 1, BIT(8));
    ASSERT_LEAF(m, 0x23, 0, 0x33);
    ASSERT_LEAF(m, 0x23, 1, 0xff, 0x77);
    ASSERT_LEAF(m, 0x23, 4, 0, 0x60020300);
    ASSERT_LEAF(m, 0x23, 5, 0xff, 0x3, 0x77, 0x1);
}

void add_register_tests(void)
{
    add_test("/registers/identity", test_identity, NULL);
    add_test("/registers/lookup", test_lookup, is_any);
    add_test("/registers/pebs-off", test_pebs_off, NULL);
    add_test("/registers/number-of-counters", test_number_of_counters, NULL);
    add_test("/registers/reserved-bits", test_reserved_bits, NULL);
    add_test("/registers/fault-changes-nothing", test_fault_changes_nothing,
             NULL);
    add_test("/registers/write-widths", test_write_widths, NULL);
    add_test("/registers/rdpmc", test_rdpmc, NULL);
    add_test("/registers/perfmon-4", test_perfmon_4, has_perfmon_4);
    add_test("/registers/perfmon-6", test_perfmon_6, has_perfmon_6);
}
