/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * AMD's registers, and what its drivers rely on.
 */

#include "machine.h"

#define CORE_CTL0 0xc0010200
#define CORE_CTR0 0xc0010201
#define V2_STATUS 0xc0000300
#define V2_CONTROL 0xc0000301
#define V2_CLEAR 0xc0000302
#define V2_SET 0xc0000303
#define CYCLES_CODE 0x0076
#define GUEST_ONLY BIT(40)
#define HOST_ONLY BIT(41)

static bool is_amd(const VPMUProfile *profile)
{
    return !is_intel(profile);
}

static bool has_v2(const VPMUProfile *profile)
{
    return g_str_equal(profile->name, "zen4");
}

bool has_ibs(const VPMUProfile *profile)
{
    return profile->ibs;
}

static bool is_zen(const VPMUProfile *profile)
{
    return g_str_equal(profile->name, "zen");
}

static void test_identity(Machine *m)
{
    bool legacy = g_str_equal(m->config.profile->name, "k8");
    bool v2 = has_v2(m->config.profile);
    uint64_t value;

    g_assert_cmphex(cpuid(m, 0x80000001, 2), ==,
                    (legacy ? 0 : BIT(23)) |
                    (v2 || is_zen(m->config.profile) ? BIT(10) : 0));
    g_assert_cmphex(cpuid(m, 0x80000022, 0) & 1, ==, v2);
    g_assert_cmphex(cpuid(m, 0x80000022, 1) & 0xf, ==, v2 ? 6 : 0);
    g_assert_cmphex(cpuid(m, 0xa, 0), ==, 0);
    g_assert_cmphex(vpmu_misc_enable(&m->config, 1), ==, 1);
    g_assert_cmpint(read_faults(m, CORE_CTR0 + 2 * 5), ==, legacy);
    g_assert_cmpint(read_faults(m, V2_STATUS), ==, !v2);
    g_assert_cmpint(vpmu_core_rdpmc(&m->core, legacy ? 4 : 6, &value), ==,
                    VPMU_ACCESS_FAULT);
    g_assert_false(vpmu_claims_msr(&m->config, GLOBAL_CTRL));
}

static void test_four_counters(Machine *m)
{
    VPMUSettings settings = VPMU_DEFAULT_SETTINGS;

    settings.counters = 4;
    m = new_machine_with(m->config.profile, settings, VPMU_SOURCE_TCG);
    g_assert_cmphex(cpuid(m, 0x80000001, 2) & BIT(23), ==, 0);
    g_assert_true(write_faults(m, CORE_CTL0, 0));
}

static void test_widths_and_aliases(Machine *m)
{
    wrmsr(m, CORE_CTR0 + 2 * 3, 0xffff123487654321);
    g_assert_cmphex(rdmsr(m, AMD_CTR0 + 3), ==, 0x123487654321);
    g_assert_cmphex(rdpmc(m, 3), ==, 0x123487654321);
    wrmsr(m, AMD_CTL0 + 1, UINT64_MAX);
    g_assert_cmphex(rdmsr(m, CORE_CTL0 + 2), ==, 0x30fffd7ffff);
}

static void test_host_and_guest(Machine *m)
{
    static const uint64_t cases[][2] = {
        { 0, 11 }, { HOST_ONLY, 1 }, { GUEST_ONLY, 10 },
        { HOST_ONLY | GUEST_ONLY, 11 },
    };

    for (unsigned n = 0; n < 4; n++) {
        set_counter(m, n, INSNS | USR | cases[n][0], 0);
    }
    run_nops(m, 1);
    m->context = VPMU_CONTEXT_USER | VPMU_CONTEXT_NESTED;
    run_nops(m, 10);
    m->context = VPMU_CONTEXT_NESTED;
    run_nops(m, 100);
    for (unsigned n = 0; n < 4; n++) {
        g_assert_cmpuint(rdpmc(m, n), ==, cases[n][1]);
    }
}

static void test_interrupt(Machine *m)
{
    set_counter(m, 2, INSNS | USR | INT, 10);
    run_nops(m, 15);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->pmi_ip, ==, 10);
    g_assert_false(m->pmi_would_mask);
    g_assert_cmpuint(rdpmc(m, 2), ==, 5);
}

/* With PerfMonV2 the status bit outlives the reload, and so does the PMI. */
static void test_reload_serves_overflow(Machine *m)
{
    m->config.skid = 20;
    set_counter(m, 0, INSNS | USR | INT, 10);
    run_nops(m, 15);
    wrmsr(m, AMD_CTR0, -1000);
    run_nops(m, 50);
    g_assert_cmpuint(m->pmis, ==, has_v2(m->config.profile));
}

static void test_global_registers(Machine *m)
{
    g_assert_cmphex(rdmsr(m, V2_CONTROL), ==, 0x3f);
    g_assert_true(write_faults(m, V2_CONTROL, 0x40));
    wrmsr(m, V2_CONTROL, 0x2);
    set_counter(m, 0, INSNS | USR, 1);
    set_counter(m, 1, INSNS | USR, 1);
    run_nops(m, 3);
    wrmsr(m, V2_STATUS, 0);
    wrmsr(m, V2_SET, 0x110);
    g_assert_cmphex(rdmsr(m, V2_STATUS), ==, 0x12);
    wrmsr(m, V2_CLEAR, ~BIT(4));
    g_assert_cmphex(rdmsr(m, V2_STATUS), ==, 0x10);
}

static void test_reoverflow(Machine *m)
{
    arm_faults(m, "reoverflow:count=2", 0);
    set_counter(m, 0, INSNS | USR | INT, 5);
    run_nops(m, 5);
    for (unsigned i = 0; i < 4; i++) {
        wrmsr(m, AMD_CTR0, -100);
        write_faults(m, V2_CLEAR, 1);
        run_nops(m, 1);
    }
    g_assert_cmpuint(m->pmis, ==, 3);
}

#define IBS_OP_CTL 0xc0011033
#define IBS_EACH_16_OPS (1 | BIT(17) | BIT(19))

static void set_ibs_masked(Machine *m, bool is_masked)
{
    g_assert_true(vpmu_core_write_apic(&m->core, 0x50,
                                       0x400 | is_masked << 16));
}

static void test_masked_ibs_passes_counter(Machine *m)
{
    wrmsr(m, IBS_OP_CTL, IBS_EACH_16_OPS);
    set_counter(m, 0, INSNS | USR | INT, 20);
    run_nops(m, 30);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->pmi_ip, ==, 20);
    g_assert_cmpuint(m->extended_interrupts, ==, 0);
    set_ibs_masked(m, false);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->extended_interrupts, ==, 1);
}

static void test_masked_counter_passes_ibs(Machine *m)
{
    m->lvtpc_masked = true;
    set_ibs_masked(m, false);
    wrmsr(m, IBS_OP_CTL, IBS_EACH_16_OPS);
    set_counter(m, 0, INSNS | USR | INT, 10);
    run_nops(m, 16);
    g_assert_cmpuint(m->extended_interrupts, ==, 1);
    m->lvtpc_masked = false;
    vpmu_core_lvtpc_written(&m->core);
    g_assert_cmpuint(m->pmis, ==, 1);
    g_assert_cmpuint(m->extended_interrupts, ==, 1);
}

static void test_ibs_has_own_skid(Machine *m)
{
    m->config.skid = 50;
    set_ibs_masked(m, false);
    wrmsr(m, IBS_OP_CTL, IBS_EACH_16_OPS);
    set_counter(m, 0, CYCLES_CODE | USR | INT, 20);
    run_nops(m, 16 + 50);
    g_assert_cmpuint(m->extended_interrupts, ==, 1);
    g_assert_cmpuint(m->pmis, ==, 0);
    run_nops(m, 10);
    g_assert_cmpuint(m->pmi_ip, ==, 20 + 50);
    for (unsigned row = 0; row < 2; row++) {
        g_assert_cmpuint(
            m->core.ledger.rows[row].tallies[VPMU_TALLY_PMI_DELIVERED], ==, 1);
    }
}

static void test_corrupt_load(Machine *m)
{
    VPMUCoreState states[] = {
        { .selects[0] = BIT(50) }, { .regs[VPMU_REG_GLOBAL_CTRL] = BIT(7) },
        { .records_held = 1 },
    };

    for (unsigned i = 0; i < G_N_ELEMENTS(states); i++) {
        g_assert_nonnull(vpmu_core_load(&m->core, &states[i], &m->core.ledger));
    }
}

void add_amd_tests(void)
{
    add_test("/amd/identity", test_identity, is_amd);
    add_test("/amd/four-counters", test_four_counters, is_zen);
    add_test("/amd/widths-and-aliases", test_widths_and_aliases, is_zen);
    add_test("/amd/host-and-guest", test_host_and_guest, is_amd);
    add_test("/amd/interrupt", test_interrupt, is_amd);
    add_test("/amd/reload-serves", test_reload_serves_overflow, is_amd);
    add_test("/amd/global-registers", test_global_registers, has_v2);
    add_test("/amd/reoverflow", test_reoverflow, is_amd);
    add_test("/amd/masked-ibs", test_masked_ibs_passes_counter, has_ibs);
    add_test("/amd/masked-counter", test_masked_counter_passes_ibs, has_ibs);
    add_test("/amd/ibs-skid", test_ibs_has_own_skid, has_ibs);
    add_test("/amd/corrupt-load", test_corrupt_load, is_amd);
}
