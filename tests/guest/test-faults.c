/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What each fault does to the samples and the count of one event.
 */

#include "cases.h"
#include "counting.h"
#include "sampling.h"
#include "system.h"

enum { PERIODS = 12 };

#define NTH(n) (1u << (n))
#define FROM(n) (NTH(PERIODS + 1) - NTH(n))
#define EVERY_FOURTH (NTH(4) | NTH(8) | NTH(12))
#define PMIS(n) .raised = n, .delivered = n
#define ALL_TRIGGER .overflows = PERIODS, .triggered = PERIODS
#define ONE_BATCH \
    { ALL_TRIGGER, .written = PERIODS, .drains = 1, .max_drain = PERIODS }

typedef struct Effect {
    const char *name;
    const char *faults;
    uint64_t fired;
    Mode mode;
    int first_format, next_format;  /* the formats it applies to; 0 for all */
    unsigned struck;                /* the periods whose samples it changes */
    unsigned samples_each;
    unsigned lateness;
    int periods_miscounted;
    bool stalls;                    /* until Linux starts the event again */
    Tallies tallies;
} Effect;

static const Effect effects[] = {
    {
        "pmi-delay", "pmi-delay:insns=777:every=4", 3, MODE_INTERRUPT,
        .struck = EVERY_FOURTH, .samples_each = 1, .lateness = 777,
        .tallies = { .overflows = PERIODS, PMIS(PERIODS) },
    }, {
        "pmi-drop", "pmi-drop:nth=3", 1, MODE_INTERRUPT,
        .struck = FROM(3), .stalls = true,
        .tallies = { .overflows = 3, .raised = 3, .delivered = 2 },
    }, {
        "pebs-drop-with-auto-reload", "pebs-drop:every=4", 3, MODE_AUTO_RELOAD,
        .struck = EVERY_FOURTH, .periods_miscounted = -3,
        .tallies = { ALL_TRIGGER, PMIS(9), .written = 9, .lost_injected = 3,
                     .drains = 9, .max_drain = 1 },
    }, {
        "pebs-drop-with-software-reload", "pebs-drop:nth=5", 1,
        MODE_SOFTWARE_RELOAD, .struck = FROM(5), .stalls = true,
        .tallies = { .overflows = 5, .triggered = 5, PMIS(4), .written = 4,
                     .lost_injected = 1, .drains = 4, .max_drain = 1 },
    }, {
        "pebs-burst", "pebs-burst:count=5:nth=3", 1, MODE_AUTO_RELOAD,
        .struck = NTH(3), .samples_each = 5, .periods_miscounted = 4,
        .tallies = { ALL_TRIGGER, PMIS(PERIODS), .injected = 4,
                     .written = PERIODS + 4, .drains = PERIODS,
                     .max_drain = 5 },
    }, {
        /* Before commit d88d05a9e0b6, Linux oopsed in this drain. */
        "zero-status-goes-to-only-event", "pebs-zero-status", PERIODS,
        MODE_MULTI_RECORD, FORMAT_WITH_STATUS, FORMAT_WITH_OWN_STATUS,
        .tallies = ONE_BATCH,
    }, {
        "zero-status-goes-to-nobody", "pebs-zero-status:every=4", 3,
        MODE_MULTI_RECORD, FORMAT_WITH_OWN_STATUS,
        .struck = EVERY_FOURTH, .periods_miscounted = -3, .tallies = ONE_BATCH,
    }, {
        /* Before commit fc17db8aa4c5, Linux took these for collisions. */
        "extra-status-is-no-collision", "pebs-extra-status", PERIODS,
        MODE_MULTI_RECORD, FORMAT_WITH_STATUS, .tallies = ONE_BATCH,
    },
};

static uint64_t turns_for_all_periods(void)
{
    return ladder_turns_past(PERIODS * PERIOD + PERIOD / 2);
}

/* The ring must hold samples alone, taken after these instructions. */
static void expect_samples_at(Event *event, uint64_t turns,
                              const uint64_t *places, size_t count)
{
    g_autoptr(Records) records = event_take_records(event);

    g_assert_cmpuint(records->total, ==, count);
    g_assert_cmpuint(records->samples->len, ==, count);
    g_assert_cmpuint(event_read(event).lost, ==, 0);
    for (size_t i = 0; i < count && !g_test_failed(); i++) {
        expect_ladder_sample(records_sample(records, i), turns, places[i],
                             is_exact(&event->attr));
    }
}

static void expect_effect(Event *event, const Effect *effect)
{
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(uint64_t));

    for (unsigned n = 1; n <= PERIODS; n++) {
        bool struck = effect->struck & NTH(n);
        uint64_t place = n * PERIOD + (struck ? effect->lateness : 0);

        for (unsigned i = 0; i < (struck ? effect->samples_each : 1); i++) {
            g_array_append_val(places, place);
        }
    }
    expect_samples_at(event, turns_for_all_periods(), (void *)places->data,
                      places->len);
}

static void test_effect(const void *data)
{
    const Effect *effect = data;
    uint64_t turns = turns_for_all_periods();
    g_autoptr(GPtrArray) bystander = NULL;
    g_autoptr(Event) event = NULL;

    if ((effect->mode != MODE_INTERRUPT &&
         skip_before_format(effect->first_format)) ||
        skip_unless(!effect->next_format ||
                    !has_pebs_format(effect->next_format),
                    "the PEBS format is too new")) {
        return;
    }
    event = sampler_open(sampling_attr(INSTRUCTIONS, effect->mode, PERIOD));
    bystander = occupy_counters(1);
    faults_arm(effect->faults);
    measure_undisturbed(ladder, turns, NULL);
    faults_expect_fired(effect->fired);
    expect_effect(event, effect);
    g_assert_cmpuint(event_read(event).count, ==,
                     ladder_cost(turns).instructions +
                     effect->periods_miscounted * PERIOD);
    g_assert_cmpuint(event_read(bystander->pdata[0]).count, ==,
                     ladder_cost(turns).branches);
    ledger_expect(effect->tallies);
    if (effect->stalls) {
        measure_undisturbed(ladder, turns, NULL);
        expect_effect(event, &(Effect) { });
    }
}

/* Linux then starts a whole period, as more than one has gone by. */
static void test_drop_is_served_later(const void *unused)
{
    enum { OTHER = 9 * PERIOD + 500 };
    static const uint64_t places[] = {
        PERIOD, 2 * PERIOD, OTHER, OTHER + PERIOD, OTHER + 2 * PERIOD,
        OTHER + 3 * PERIOD,
    };
    g_autoptr(Event) event =
        sampler_open(sampling_attr(INSTRUCTIONS, MODE_INTERRUPT, PERIOD));
    g_autoptr(Event) other =
        sampler_open(sampling_attr(INSTRUCTIONS, MODE_INTERRUPT, OTHER));
    uint64_t turns = turns_for_all_periods();

    faults_arm("pmi-drop:nth=3");
    measure_undisturbed(ladder, turns, NULL);
    faults_expect_fired(1);
    expect_samples_at(event, turns, places, G_N_ELEMENTS(places));
    expect_samples_at(other, turns, &places[2], 1);
}

/* The plain event's interrupts claim that the other's buffer is full. */
static void test_extra_status_drains(const void *unused)
{
    enum { BATCH = 4, BATCHES = PERIODS / BATCH };
    g_autofree char *fault = g_strdup_printf(
        "pmi-extra-status:mask=%" G_GUINT64_FORMAT,
        UINT64_C(1) << (has_pebs_format(FORMAT_ARCHITECTURAL) ? 54 : 62));
    g_autoptr(Event) precise = NULL;
    g_autoptr(Event) plain = NULL;

    if (skip_without_pebs()) {
        return;
    }
    precise = sampler_open(sampling_attr(INSTRUCTIONS, MODE_MULTI_RECORD,
                                         PERIOD));
    plain = sampler_open(sampling_attr(INSTRUCTIONS, MODE_INTERRUPT,
                                       BATCH * PERIOD + 1));
    faults_arm(fault);
    measure_undisturbed(ladder, turns_for_all_periods(), NULL);
    faults_expect_fired(BATCHES);
    expect_effect(precise, &(Effect) { });
    ledger_expect((Tallies) {
        .overflows = PERIODS + BATCHES, PMIS(BATCHES), .triggered = PERIODS,
        .written = PERIODS, .drains = BATCHES, .max_drain = BATCH,
    });
}

/* Which samples go missing is for seed.sh to compare between boots. */
static void test_random_drops(const void *unused)
{
    enum { TRIGGERS = 200 };
    uint64_t turns = ladder_turns_past(TRIGGERS * PERIOD);
    g_autoptr(Event) event =
        sampler_open(sampling_attr(INSTRUCTIONS, MODE_MULTI_RECORD, PERIOD));
    g_autoptr(GString) kept = g_string_new("kept:");
    g_autoptr(Records) records = NULL;

    faults_arm("pebs-drop:prob=25%");
    measure_undisturbed(ladder, turns, NULL);
    records = event_take_records(event);
    faults_expect_fired(TRIGGERS - records->samples->len);
    /* Five standard deviations either side of 150. */
    g_assert_cmpuint(records->samples->len, >=, 120);
    g_assert_cmpuint(records->samples->len, <=, 180);
    for (size_t i = 0; i < records->samples->len; i++) {
        g_string_append_printf(
            kept, " %" G_GUINT64_FORMAT,
            records_sample(records, i)->regs[PERF_REG_X86_R8]);
    }
    g_test_message("%s", kept->str);
}

void add_fault_cases(void)
{
    ADD_CASES("fault", effects, test_effect);
    add_case("fault", "pmi-drop-is-served-later", test_drop_is_served_later,
             NULL);
    add_case("fault", "pmi-extra-status", test_extra_status_drains, NULL);
    add_case("seed", "random-drops", test_random_drops, NULL);
}
