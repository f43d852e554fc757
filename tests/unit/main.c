/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Running each case on a machine of its own, for every profile that it suits.
 */

#include "machine.h"

typedef struct Case {
    MachineTest *test;
    const VPMUProfile *profile;
} Case;

static void run_case(const void *data)
{
    const Case *c = data;
    Machine *m = new_machine(c->profile);

    c->test(m);
    assert_sum_rule(m);
    free_machines();
}

void add_test(const char *path, MachineTest *test,
              bool (*applies)(const VPMUProfile *profile))
{
    for (const VPMUProfile *p = vpmu_profiles; p->name; p++) {
        g_autofree char *full_path = g_strconcat(path, "/", p->name, NULL);
        Case c = { test, p };

        if ((applies ?: is_intel)(p)) {
            g_test_add_data_func_full(full_path, g_memdup2(&c, sizeof(c)),
                                      run_case, g_free);
        }
    }
}

bool is_any(const VPMUProfile *profile)
{
    return true;
}

bool is_skylake(const VPMUProfile *profile)
{
    return g_str_equal(profile->name, "skylake");
}

int main(int argc, char **argv)
{
    int status;

    g_test_init(&argc, &argv, NULL);
    add_register_tests();
    add_counter_tests();
    add_clock_tests();
    add_pebs_tests();
    add_layout_tests();
    add_checker_tests();
    add_outcome_tests();
    add_branch_record_tests();
    add_fault_spec_tests();
    add_fault_tests();
    add_budget_tests();
    add_state_tests();
    add_amd_tests();
    add_config_tests();
    add_policy_tests();
    add_catch_up_tests();
    add_rdpmc_tests();
    add_paging_tests();
    status = g_test_run();
    free_machines();
    return status;
}
