/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The PMU as Linux finds it.
 */

#include "cases.h"
#include "counting.h"
#include "ledger.h"
#include "sampling.h"
#include "system.h"

static void test_driver(const void *unused)
{
    g_autofree char *profile = ledger_profile();
    g_autofree char *name = g_strconcat(" ", facts.linux_name, ", ", NULL);
    g_autofree char *driver =
        g_strconcat(" ", facts.linux_vendor, " PMU driver.\n", NULL);

    g_assert_cmpstr(profile, ==, facts.profile);
    g_assert_cmpuint(times_logged(name), ==, *facts.linux_name != 0);
    if (*facts.linux_pebs) {
        g_assert_cmpuint(times_logged(facts.linux_pebs), ==, 1);
    } else {
        g_assert_cmpuint(times_logged("PEBS"), ==, 0);
    }
    g_assert_cmpuint(times_logged(" full-width counters,"), ==,
                     facts.full_width);
    g_assert_cmpuint(times_logged(driver), ==, 1);
    g_assert_cmpuint(times_logged("Broken BIOS"), ==, 0);
}

/* Guards the other cases against a boot that ignored the request. */
static void test_isolation(const void *unused)
{
    g_autofree char *cpuinfo = read_file("/proc/cpuinfo");

    g_assert_cmpint(strstr(cpuinfo, " pti ") != NULL, ==, facts.pti);
}

/* No fixed counter takes branches, and a group must fit all at once. */
static void test_counters(const void *unused)
{
    enum { TURNS = 1000 };
    g_autoptr(GPtrArray) group = events_new();
    Attr attr = counting_attr(BRANCHES);

    for (int i = 0; i < facts.counters; i++) {
        g_ptr_array_add(group, event_open(attr, i ? group->pdata[0] : NULL));
    }
    g_assert_cmpint(event_refusal(attr, group->pdata[0]), ==, EINVAL);
    measure(spin, TURNS, NULL);
    for (int i = 0; i < facts.counters; i++) {
        g_assert_cmpuint(event_read(group->pdata[i]).count, ==,
                         MEASURE_COST.branches + TURNS);
    }
}

static void test_precise_events(const void *unused)
{
    Attr attr = sampling_attr(INSTRUCTIONS, MODE_MULTI_RECORD, PERIOD);

    g_assert_cmpint(g_file_test("/sys/bus/event_source/devices/ibs_op",
                                G_FILE_TEST_EXISTS), ==, facts.ibs);
    for (int level = 1; level <= 3; level++) {
        /* Linux looks for an IBS event, and has one for cycles alone. */
        int refusal = facts.ibs && level < 3 ? ENOENT : EOPNOTSUPP;

        attr.precise_ip = level;
        g_assert_cmpint(event_refusal(attr, NULL), ==,
                        level <= facts.max_precise ? 0 : refusal);
    }
}

void add_boot_cases(void)
{
    add_case("boot", "driver", test_driver, NULL);
    add_case("boot", "isolation", test_isolation, NULL);
    add_case("boot", "counters", test_counters, NULL);
    add_case("boot", "precise-events", test_precise_events, NULL);
}
