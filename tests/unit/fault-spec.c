/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Fault specs as people type them.
 */

#include "machine.h"

static void test_accepted(void)
{
    g_autofree VPMUFaultSet *set = g_new(VPMUFaultSet, 1);
    const VPMUFault *f = set->faults;

    g_assert_true(vpmu_faults_parse(
        " PMI-Delay : Insns = 0X4E20 :every=010 + pebs-burst:counter=Fixed1+"
        "pebs-drop:prob=25%:nth=3:period-below=32:counter=2+"
        "pmi-extra-status:mask=0x8000000000000001:prob=0", set, NULL));
    g_assert_cmpuint(set->count, ==, 4);
    g_assert_cmpint(f[0].kind, ==, VPMU_FAULT_PMI_DELAY);
    g_assert_cmpuint(f[0].insns, ==, 20000);
    g_assert_cmpuint(f[0].every, ==, 10);
    g_assert_cmpstr(f[1].spec, ==, "pebs-burst:counter=Fixed1");
    g_assert_cmphex(f[1].counter, ==, BIT(33));
    g_assert_cmpuint(f[1].count, ==, 2);
    g_assert_cmphex(f[2].skip_below, ==, 0xc0000000);
    g_assert_cmpuint(f[2].nth, ==, 3);
    g_assert_cmpuint(f[2].period_below, ==, 32);
    g_assert_cmphex(f[2].counter, ==, 4);
    g_assert_cmphex(f[3].mask, ==, BIT(63) | 1);
    g_assert_cmphex(f[3].skip_below, ==, BIT(32));

    g_assert_true(vpmu_faults_parse(" ", set, NULL));
    g_assert_cmpuint(set->count, ==, 0);
}

static void assert_refused(const char *text, const char *pattern)
{
    g_autofree VPMUFaultSet *set = g_new(VPMUFaultSet, 1);
    g_autoptr(GError) error = NULL;

    g_assert_false(vpmu_faults_parse(text, set, &error));
    g_test_message("%s", error->message);
    g_assert_true(g_pattern_match_simple(pattern, error->message));
}

static void test_refused(void)
{
    static const char *const cases[][2] = {
        { "pmi-late", "fault 'pmi-late': *not one of pmi-delay, *" },
        { "pmi-drop+", "fault '': *not one of*" },
        { "pmi-delay", "*needs insns=" },
        { "pmi-extra-status:nth=1", "*needs mask=" },
        { "pmi-drop:count=2", "*'count=2' is not one of counter=, nth=*" },
        { "pmi-drop:nth", "*'nth' is not one of*" },
        { "pmi-drop:", "*'' is not one of*" },
        { "pmi-drop:nth=0", "*nth accepts a whole number from 1 *" },
        { "pmi-drop:nth=-1", "*nth accepts*" },
        { "pmi-drop:nth=1:nth=2", "*nth is given twice" },
        { "pmi-drop:every=3x", "*every accepts*" },
        { "pmi-drop:prob=1.5", "*prob accepts 0 to 1*" },
        { "pmi-drop:prob=nan", "*prob accepts*" },
        { "pmi-drop:prob=", "*prob accepts*" },
        { "pmi-drop:counter=40", "*counter accepts*" },
        { "pmi-drop:counter=fixed8", "*counter accepts*" },
        { "pmi-delay:insns=99999999999999999999", "*insns accepts*" },
        { "pebs-burst:count=65537", "*count accepts*to 65536" },
    };
    g_autofree char *padding = g_strnfill(200, '0');
    g_autofree char *too_long =
        g_strconcat("pmi-drop:nth=", padding, "1", NULL);
    g_autoptr(GString) too_many = g_string_new("pmi-drop");

    for (unsigned i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_refused(cases[i][0], cases[i][1]);
    }
    assert_refused(too_long, "*longer than 159 characters");
    for (unsigned i = 0; i < VPMU_MAX_FAULTS; i++) {
        g_string_append(too_many, "+pmi-drop");
    }
    assert_refused(too_many->str, "at most 32 faults*");
}

void add_fault_spec_tests(void)
{
    g_test_add_func("/fault-spec/accepted", test_accepted);
    g_test_add_func("/fault-spec/refused", test_refused);
}
