/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Run the scenario that the test names, and hand back its results.
 */

#include "guest.h"

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    { "counts", test_counts },
    { "kernel-counts", test_kernel_counts },
    { "registers", test_registers },
    { "interrupts", test_interrupts },
    { "atomic-interrupts", test_atomic_interrupts },
    { "records", test_records },
    { "early-unmask", test_early_unmask },
    { "operands", test_operands },
    { "forms", test_forms },
    { "branch-step", test_branch_step },
    { "hostile-ds", test_hostile_ds },
    { "architectural", test_architectural },
    { "smm", test_smm },
    { "rounds", test_rounds },
    { "traces", test_traces },
    { "amd-traces", test_amd_traces },
    { "masked-ibs", test_masked_ibs },
    { "upper-half-bts", test_upper_half_bts },
    { "xsaves", test_xsaves },
    { "no-xsaves", test_no_xsaves },
    { "init", test_init },
    { "reset", test_reset },
    { "clock", test_clock },
    { "frequency-counters", test_frequency_counters },
    { "reference-cycles", test_reference_cycles },
    { "handler-time", test_handler_time },
    { "storm", test_storm },
    { "held-halts", test_held_halts },
    { "sampling", test_sampling },
    { "second-page", test_second_page },
    { "masked-vector", test_masked_vector },
    { "amd", test_amd },
    { "injected-interrupt", test_injected_interrupt },
    { "crowd", test_crowd },
    { "random", test_random },
    { "plain", test_plain },
    { "leave-state", test_leave_state },
    { "find-state", test_find_state },
    { "continue-models", test_continue_models },
    { "continue-architectural", test_continue_architectural },
    { "continue-bts", test_continue_bts },
    { "continue-topdown", test_continue_topdown },
    { "continue-ibs", test_continue_ibs },
    { "continue-pebs", test_continue_pebs },
    { "continue-clock", test_continue_clock },
};

static void copy_text(char *dest, const char *text, size_t size)
{
    for (size_t i = 0; i < size - 1 && text[i]; i++) {
        dest[i] = text[i];
    }
}

static bool same_text(const char *a, const char *b)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    return *a == *b;
}

void expect(const char *subject, const char *aspect, uint64_t got,
            uint64_t want)
{
    /* The test sees by the count that some did not fit. */
    Result *result =
        &mailbox->results[mailbox->result_count++ % MAILBOX_RESULTS];

    copy_text(result->subject, subject, sizeof(result->subject));
    copy_text(result->aspect, aspect, sizeof(result->aspect));
    result->got = got;
    result->want = want;
}

void observe(const char *subject, const char *aspect, uint64_t value)
{
    expect(subject, aspect, value, value);
}

void checkpoint(uint32_t n)
{
    WRITE_ONCE(mailbox->checkpoint, n);
    while (READ_ONCE(mailbox->proceed) < n) {
        asm volatile("pause");
    }
}

void guest_main(void)
{
    machine_init();
    for (unsigned i = 0; i < ARRAY_SIZE(scenarios); i++) {
        if (same_text(scenarios[i].name, mailbox->scenario)) {
            scenarios[i].run();
        }
    }
    WRITE_ONCE(mailbox->done, 1);
    for (;;) {
        asm volatile("cli; hlt");
    }
}
