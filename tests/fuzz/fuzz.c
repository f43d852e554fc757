/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * libFuzzer targets.  VPMU_FUZZ names the one to run.
 */

#include <stdio.h>
#include <stdlib.h>

#include "fuzz.h"
#include "../unit/machine.h"

static uint64_t operations;

static const VPMUProfile *some_profile(Script *script)
{
    unsigned count = 0;

    while (vpmu_profiles[count].name) {
        count++;
    }
    return &vpmu_profiles[script_take(script, 1) % count];
}

/* The MSRs and the DS area. */
static void fuzz_model(Script *script)
{
    Machine *m = hostile_machine(some_profile(script), script);

    operations += hostile_run(m, script);
    assert_sum_rule(m);
}

/* A state that a guest has made, then damaged, loaded and run on. */
static void fuzz_state(Script *script)
{
    Machine *m = hostile_machine(some_profile(script), script);
    Script first = { script->next, script->next };
    static VPMUCoreState state;
    static VPMULedger ledger, sum;

    first.end = script->next += (script->end - script->next) / 2;
    operations += hostile_run(m, &first);
    vpmu_budget_settle(&m->budget);
    state = m->core.state;
    ledger = m->core.ledger;
    for (unsigned n = script_take(script, 1) % 8; n; n--) {
        size_t at = script_take(script, 2);
        uint8_t *byte = at % 4 ? (uint8_t *)&state + at / 4 % sizeof(state)
                               : (uint8_t *)&ledger + at / 4 % 2048;

        *byte = script_take(script, 1);
    }
    vpmu_core_load(&m->core, &state, &ledger);
    operations += hostile_run(m, script);

    /* As a report of the ledger would. */
    memset(&sum, 0, sizeof(sum));
    vpmu_ledger_add(&sum, &m->core.ledger);
    for (unsigned i = 0; i < VPMU_WARNINGS; i++) {
        g_free(vpmu_warning_describe(i, sum.warnings[i].value, 0));
    }
}

static char *rest_as_text(const Script *script)
{
    return g_strndup((const char *)script->next, script->end - script->next);
}

/* A migration carries each fault as its text, which must give it back. */
static void fuzz_faults(Script *script)
{
    static VPMUFaultSet set, again;
    g_autofree char *text = rest_as_text(script);
    g_autoptr(GError) error = NULL;

    operations++;
    if (!vpmu_faults_parse(text, &set, &error)) {
        g_assert_nonnull(error);
        return;
    }
    for (unsigned i = 0; i < set.count; i++) {
        g_assert_true(vpmu_faults_parse(set.faults[i].spec, &again, NULL));
        g_assert_cmpmem(&again.faults[0], sizeof(VPMUFault), &set.faults[i],
                        sizeof(VPMUFault));
    }
}

/* What is both allowed and denied is denied. */
static void fuzz_events(Script *script)
{
    const VPMUProfile *profile = some_profile(script);
    g_autofree char *text = rest_as_text(script);
    VPMUSettings settings = VPMU_DEFAULT_SETTINGS;
    g_autoptr(GError) error = NULL;
    VPMUMachine machine = { };
    VPMUConfig config;

    operations++;
    g_strlcpy(machine.vendor, vpmu_profile_vendor(profile),
              sizeof(machine.vendor));
    settings.profile = (char *)profile->name;
    settings.allow_events = settings.deny_events = text;
    if (vpmu_config_resolve(&config, &settings, &machine, &error)) {
        g_assert_cmphex(vpmu_config_quantities(&config), ==, 0);
    } else {
        g_assert_nonnull(error);
    }
}

static const struct {
    const char *name;
    void (*run)(Script *script);
} targets[] = {
    { "model", fuzz_model }, { "state", fuzz_state },
    { "faults", fuzz_faults }, { "events", fuzz_events },
}, *target = targets;

static void report(void)
{
    printf("# %" G_GUINT64_FORMAT " operations\n", operations);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    while (g_strcmp0(target->name, getenv("VPMU_FUZZ"))) {
        g_assert(++target < targets + G_N_ELEMENTS(targets));
    }
    return atexit(report);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target->run(&(Script) { data, data + size });
    free_machines();
    return 0;
}
