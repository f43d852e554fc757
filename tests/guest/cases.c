/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The program that runs in the guest. Its arguments are the facts, and the
 * groups or cases to run, as GROUP or GROUP/NAME. (With GLib's -p there would
 * be a TAP plan for each.)
 */

#include "cases.h"

#include <sys/mman.h>

#include "ledger.h"
#include "system.h"

typedef struct Case {
    GTestDataFunc run;
    const void *data;
} Case;

static const char *const *selection;

static void run_case(const void *opaque)
{
    const Case *test = opaque;

    move_to_cpu(0);
    ledger_reset();
    test->run(test->data);
    ledger_check_soundness();
}

void add_case(const char *group, const char *name, GTestDataFunc run,
              const void *data)
{
    g_autofree char *path = g_strdup_printf("/%s/%s", group, name);
    Case test = { run, data };

    if (g_strv_contains(selection, group) ||
        g_strv_contains(selection, path + 1)) {
        g_test_add_data_func_full(path, g_memdup2(&test, sizeof(test)),
                                  run_case, g_free);
    }
}

bool skip_unless(bool condition, const char *reason)
{
    if (!condition) {
        g_test_skip(reason);
    }
    return !condition;
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    parse_facts(&argc, &argv);
    selection = (const char *const *)argv + 1;

    /* With interrupts held, no page could be fetched from the host. */
    must(mlockall(MCL_CURRENT), "mlockall");

    add_boot_cases();
    add_count_cases();
    add_modifier_cases();
    add_sample_cases();
    add_precise_cases();
    add_loss_cases();
    add_fault_cases();
    add_pair_cases();
    add_layout_cases();
    add_complaint_cases();
    add_firmware_cases();
    add_cpu_cases();
    add_watchdog_cases();
    add_amd_cases();
    add_clock_cases();
    add_exit_cases();
    return g_test_run();
}
