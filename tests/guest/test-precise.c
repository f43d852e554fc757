/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PEBS on each kind of event and counter, and each layout of its records.
 */

#include "buffer.h"
#include "cases.h"
#include "counting.h"
#include "sampling.h"
#include "system.h"

/* Enough to pass the threshold of any buffer whose records hold registers. */
enum { SAMPLES = 500, SHORT_PERIOD = 211, FIRST_FIXED_BIT = 32 };

typedef struct Kind {
    const char *name;
    Quantity quantity;
} Kind;

static const Kind memory_kinds[] = {
    { "loads", LOADS }, { "stores", STORES },
};

static const Kind fixed_kinds[] = {
    { "fixed-instructions", INSTRUCTIONS }, { "fixed-cycles", CYCLES },
    { "fixed-ref-cycles", REF_CYCLES },
};

static void check_quantity(Quantity quantity, bool arms_first)
{
    check_sampling(sampling_attr(quantity, MODE_MULTI_RECORD, SHORT_PERIOD),
                   (Plan) { quantity, MODE_MULTI_RECORD, SAMPLES, arms_first });
}

/* Up to Skylake, Linux asks for them with the counter mask and invert. */
static void test_cycles(const void *unused)
{
    if (!skip_without_pebs()) {
        check_quantity(CYCLES, false);
    }
}

static void check_shuttle(Attr attr, bool stores)
{
    enum { PAIRS = 4, TURNS = SAMPLES * SHORT_PERIOD / PAIRS + 1 };
    g_autoptr(Event) event = sampler_open(attr);
    g_autoptr(Records) records = NULL;
    uint64_t memory[8];

    measure_undisturbed(shuttle, TURNS, memory);
    records = event_take_records(event);
    g_assert_cmpuint(records->samples->len, ==, SAMPLES);
    for (size_t i = 0; i < records->samples->len && !g_test_failed(); i++) {
        const Sample *sample = records_sample(records, i);
        /* The call is the first store. */
        uint64_t pairs_done = (i + 1) * SHORT_PERIOD - stores - 1;
        uint64_t rung = pairs_done % PAIRS * 2 + stores + !is_exact(&attr);

        g_assert_cmphex(sample->ip, ==, (uintptr_t)shuttle + rung * RUNG_BYTES);
        g_assert_cmpuint(sample->regs[PERF_REG_X86_R8], ==,
                         TURNS - pairs_done / PAIRS);
    }
    g_assert_cmpuint(event_read(event).count, ==, TURNS * PAIRS + 1);
    ledger_expect(sampling_tallies(&attr, MODE_MULTI_RECORD, SAMPLES));
}

static void test_memory(const void *data)
{
    const Kind *kind = data;
    Attr attr = sampling_attr(kind->quantity, MODE_MULTI_RECORD, SHORT_PERIOD);

    if (!skip_without_pebs() &&
        !skip_unless(facts.precise_memory, "Linux has no PEBS for it")) {
        check_shuttle(attr, kind->quantity == STORES);
    }
}

static void check_fixed_counter(Quantity quantity, bool arms_first)
{
    g_autoptr(GPtrArray) others = occupy_counters(facts.counters);
    Attr attr = sampling_attr(quantity, MODE_MULTI_RECORD, SHORT_PERIOD);

    /* From Sapphire Rapids, Linux keeps this counter for the highest level. */
    if (quantity == INSTRUCTIONS) {
        attr.precise_ip = facts.max_precise;
    }
    check_sampling(attr,
                   (Plan) { quantity, MODE_MULTI_RECORD, SAMPLES, arms_first });
}

static bool fits_fixed_counter(Quantity quantity)
{
    return quantity != CYCLES || !facts.aliases_cycles;
}

static void test_fixed(const void *data)
{
    const Kind *kind = data;

    if (!skip_before_format(FORMAT_ADAPTIVE) &&
        !skip_unless(fits_fixed_counter(kind->quantity),
                     "Linux asks for another event")) {
        check_fixed_counter(kind->quantity, false);
    }
}

static void check_general_counters(bool next)
{
    for (int counter = 0; counter < facts.pebs_counters; counter++) {
        g_autoptr(GPtrArray) others = occupy_counters(counter);

        /* Core 2 has no PEBS for branches; later, instructions go elsewhere. */
        check_quantity(facts.conditional_code ? CONDITIONALS : INSTRUCTIONS,
                       next && !(facts.never_arming >> counter & 1));
    }
}

static void test_general_counters(const void *unused)
{
    if (!skip_without_pebs()) {
        check_general_counters(false);
    }
}

typedef struct Groups {
    const char *name;
    bool memory, registers, xmm;
} Groups;

static const Groups layouts[] = {
    { "basic-group" },
    { "memory-group", .memory = true },
    { "xmm-group", .xmm = true },
    { "memory-and-register-groups", .memory = true, .registers = true },
    { "all-groups", true, true, true },
};

/* The size of a record shows in the number that reach the threshold. */
static void test_groups(const void *data)
{
    const Groups *groups = data;
    Attr attr = sampling_attr(INSTRUCTIONS, MODE_MULTI_RECORD, SHORT_PERIOD);
    /* Linux takes records with XMM registers one at a time. */
    Plan plan = { INSTRUCTIONS,
                  groups->xmm ? MODE_AUTO_RELOAD : MODE_MULTI_RECORD };

    if (skip_before_format(FORMAT_ADAPTIVE)) {
        return;
    }
    if (groups->memory) {
        attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT;
    }
    if (!groups->registers) {
        attr = without_registers(attr);
    }
    if (groups->xmm) {
        attr.sample_type |= PERF_SAMPLE_REGS_INTR;
        attr.sample_regs_intr |= XMM_REGS;
    }
    plan.samples = (groups->xmm ? 0 : buffer_threshold(&attr)) + LADDER_RUNGS;
    check_sampling(attr, plan);
}

/* For a machine with pebs-timing=next. */
static void test_next_on_general(const void *unused)
{
    if (!skip_without_pebs()) {
        check_general_counters(true);
    }
}

static void test_next_on_fixed(const void *unused)
{
    if (!skip_before_format(FORMAT_ADAPTIVE)) {
        for (unsigned n = 0; n < G_N_ELEMENTS(fixed_kinds); n++) {
            bool never_arms = facts.never_arming >> (FIRST_FIXED_BIT + n) & 1;

            if (fits_fixed_counter(fixed_kinds[n].quantity)) {
                check_fixed_counter(fixed_kinds[n].quantity, !never_arms);
            }
        }
    }
}

void add_precise_cases(void)
{
    add_case("precise", "cycles", test_cycles, NULL);
    ADD_CASES("precise", memory_kinds, test_memory);
    add_case("precise", "general-counters", test_general_counters, NULL);
    ADD_CASES("precise", fixed_kinds, test_fixed);
    ADD_CASES("precise", layouts, test_groups);
    add_case("next-event", "general-counters", test_next_on_general, NULL);
    add_case("next-event", "fixed-counters", test_next_on_fixed, NULL);
}
