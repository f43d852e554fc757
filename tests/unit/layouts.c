/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Records, word by word.  The machine's register n holds 0x100 + n, and its
 * XMM words count up from 0x200.
 */

#include "machine.h"

#define UNTOUCHED 0xeeeeeeeeeeeeeeee
#define EVENTING_IP 6
#define TSC 0x7777

/* Each takes the offset to check, and returns the one after it. */
static unsigned expect_word(const Machine *m, unsigned at, uint64_t value)
{
    g_test_message("offset 0x%x", at);
    g_assert_cmphex(record_field(m, 0, at), ==, value);
    return at + 8;
}

static unsigned expect_run(const Machine *m, unsigned at, unsigned words,
                           uint64_t first, unsigned step)
{
    for (unsigned i = 0; i < words; i++) {
        at = expect_word(m, at, first + i * step);
    }
    return at;
}

static unsigned expect_zeros(const Machine *m, unsigned at, unsigned words)
{
    return expect_run(m, at, words, 0, 0);
}

static unsigned expect_flags_and_ip(const Machine *m, unsigned at)
{
    return expect_word(m, expect_word(m, at, 0x202), EVENTING_IP + 1);
}

static void expect_end(Machine *m, unsigned at)
{
    g_assert_cmpuint(bytes_held(m), ==, at);
    expect_word(m, at, UNTOUCHED);
}

/* Counter 0 makes one record, after counter 1 has overflowed without PEBS. */
static void make_record(Machine *m, uint64_t select, uint64_t config)
{
    drain(m);
    memset(m->ram + BUFFER_OFFSET, 0xee, 2048);
    m->ip = 0;
    set_counter(m, 1, INSNS | USR, 1);
    set_precise_counter(m, 0, INSNS | USR | select, EVENTING_IP + 1);
    if (config) {
        wrmsr(m, GP0_CFG_C, rdmsr(m, GP0_CFG_C) | config);
    }
    run_nops(m, 9);
    g_assert_cmphex(rdmsr(m, STATUS), ==, 2);
    g_assert_cmpuint(total(m, VPMU_TALLY_COLLISIONS), ==, 0);
}

static bool has_fixed_layout(const VPMUProfile *profile)
{
    return has_pebs(profile) && profile->pebs_format < 4;
}

static void test_fixed(Machine *m)
{
    static const uint8_t gprs[] = { 0, 3, 1, 2, 6, 7, 5, 4 };
    unsigned at;

    make_record(m, 0, 0);
    at = expect_flags_and_ip(m, 0);
    for (unsigned i = 0; i < G_N_ELEMENTS(gprs); i++) {
        at = expect_word(m, at, 0x100 + gprs[i]);
    }
    at = expect_run(m, at, 8, 0x108, 1);
    if (FORMAT(m) >= 1) {
        at = expect_zeros(m, expect_word(m, at, FORMAT(m) < 3 ? 3 : 1), 3);
    }
    if (FORMAT(m) >= 2) {
        at = expect_zeros(m, expect_word(m, at, EVENTING_IP), 1);
    }
    if (FORMAT(m) >= 3) {
        at = expect_word(m, at, TSC);
    }
    expect_end(m, at);
}

static unsigned expect_basic(const Machine *m, unsigned at)
{
    return expect_word(m, expect_word(m, expect_word(m, at, EVENTING_IP), 1),
                       TSC);
}

static void test_adaptive(Machine *m)
{
    for (uint64_t groups = 0; groups < 16; groups++) {
        uint64_t config = groups | 31 << 24;
        unsigned at;

        drain(m);
        wrmsr(m, DATA_CFG, config);
        make_record(m, ADAPTIVE, 0);
        at = expect_basic(m, 8);
        at = groups & 1 ? expect_zeros(m, at, 4) : at;
        if (groups & 2) {
            at = expect_run(m, expect_flags_and_ip(m, at), 16, 0x100, 1);
        }
        at = groups & 4 ? expect_run(m, at, 32, 0x200, 1) : at;
        at = groups & 8 ? expect_zeros(m, at, 32 * 3) : at;
        expect_word(m, 0, (uint64_t)at << 48 | config);
        expect_end(m, at);
    }
    make_record(m, 0, 0);
    expect_end(m, expect_basic(m, expect_word(m, 0, 32ull << 48)));
}

static bool has_architectural_pebs(const VPMUProfile *profile)
{
    return profile->pebs_format == ARCHITECTURAL;
}

static void test_architectural(Machine *m)
{
    for (unsigned groups = 0; groups < 8; groups++) {
        uint64_t config = (groups & 1 ? BIT(62) : 0) |
                          (groups & 2 ? BIT(61) : 0) |
                          (groups & 4 ? BIT(49) : 0);
        unsigned at;

        make_record(m, 0, config);
        at = expect_zeros(m, expect_basic(m, 16), 3);
        at = groups & 1 ? expect_zeros(m, at, 8) : at;
        if (groups & 2) {
            at = expect_run(m, expect_flags_and_ip(m, at), 16, 0x100, 1);
            at = expect_zeros(m, at, 2);
        }
        at = groups & 4 ? expect_run(m, at + 16, 32, 0x200, 1) : at;
        expect_word(m, 0, BIT(63) | config | at);
        expect_end(m, at);
    }
}

void add_layout_tests(void)
{
    add_test("/layouts/fixed", test_fixed, has_fixed_layout);
    add_test("/layouts/adaptive", test_adaptive, has_adaptive_pebs);
    add_test("/layouts/architectural", test_architectural,
             has_architectural_pebs);
}
