/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The NMI watchdog, which overflows a counter after a second's worth of cycles.
 * The machine has one vCPU.
 */

#include "cases.h"
#include "ledger.h"
#include "system.h"

#define NMI_WATCHDOG "/proc/sys/kernel/nmi_watchdog"

static double number_after(const char *path, const char *label)
{
    g_autofree char *text = read_file(path);
    const char *line = strstr(text, label);

    g_assert(line);
    return g_ascii_strtod(strchr(line, ':') + 1, NULL);
}

static uint64_t turns_in_period(void)
{
    double megahertz = number_after("/proc/cpuinfo", "cpu MHz");

    return (megahertz + 1) * 1e6 / cost_cycles((Cost)SPIN_TURN);
}

static void start_watchdog(void)
{
    write_file("/proc/sys/kernel/hardlockup_panic", "0");
    write_file("/proc/sys/kernel/watchdog_thresh", "1");
    write_file(NMI_WATCHDOG, "1");
}

static bool lockup_is_logged(void)
{
    return times_logged("Watchdog detected hard LOCKUP");
}

static void test_tick(const void *unused)
{
    uint64_t before = number_after("/proc/interrupts", "NMI:");

    start_watchdog();
    /* An NMI before the first beat of its timer would pass for a lockup. */
    g_usleep(G_USEC_PER_SEC / 2);
    measure(spin, turns_in_period(), NULL);
    write_file(NMI_WATCHDOG, "0");
    g_assert_cmpuint(number_after("/proc/interrupts", "NMI:"), ==, before + 1);
    ledger_expect((Tallies) { .overflows = 1, .raised = 1, .delivered = 1 });
    g_assert_false(lockup_is_logged());
}

static void test_hard_lockup(const void *unused)
{
    /* Linux needs two NMIs, and heeds only every tenth if they come fast. */
    enum { MOST_PERIODS = 2 * 10 + 1 };
    uint64_t turns = turns_in_period();

    start_watchdog();
    hold_interrupts();
    for (int i = 0; i < MOST_PERIODS && !lockup_is_logged(); i++) {
        measure(spin, turns, NULL);
    }
    release_interrupts();
    write_file(NMI_WATCHDOG, "0");
    g_assert_true(lockup_is_logged());
}

void add_watchdog_cases(void)
{
    add_case("watchdog", "tick", test_tick, NULL);
    add_case("watchdog", "hard-lockup", test_hard_lockup, NULL);
}
