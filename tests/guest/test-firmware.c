/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Boots with bios-owns-counter, each on a machine of its own.
 */

#include "cases.h"
#include "counting.h"
#include "sampling.h"
#include "system.h"

/* Linux takes the counter all the same. */
static void test_owns_counter_1(const void *unused)
{
    uint64_t memory[8];

    faults_expect_fired(1);
    g_assert_cmpuint(times_logged("Broken BIOS detected"), ==, 1);
    g_assert_cmpuint(times_logged(facts.amd ? "(MSR c0010202 is 430076)"
                                            : "(MSR 187 is 43003c)"), ==, 1);
    check_counts(mixed, (Cost)MIXED_TURN, 1000, memory);
    check_mode(facts.max_precise ? MODE_MULTI_RECORD : MODE_INTERRUPT, 400);
}

static void test_owns_all_counters(const void *unused)
{
    faults_expect_fired(1);
    g_assert_cmpuint(times_logged("using software events only"), ==, 1);
    g_assert_cmpint(event_refusal(counting_attr(CYCLES), NULL), ==, ENOENT);
}

void add_firmware_cases(void)
{
    add_case("firmware", "owns-counter-1", test_owns_counter_1, NULL);
    add_case("firmware", "owns-all-counters", test_owns_all_counters, NULL);
}
