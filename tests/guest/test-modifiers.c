/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Edge, invert and the counter mask. A cycle event occurs once in every cycle;
 * any other at most once, and never in two cycles running.
 */

#include "cases.h"
#include "event.h"

#define EDGE (1 << 18)
#define INVERT (1 << 23)
#define MASK(n) ((n) << 24)

enum { INSTRUCTIONS_CODE = 0xc0, BRANCHES_CODE = 0xc4, CYCLES_CODE = 0x3c };

/* The count is the sum of each quantity times its factor. */
typedef struct Modified {
    const char *name;
    uint64_t code;
    int factors[QUANTITIES];
} Modified;

static const Modified rows[] = {
    { "mask-1", BRANCHES_CODE | MASK(1), { [BRANCHES] = 1 } },
    { "mask-2", BRANCHES_CODE | MASK(2) },
    { "invert-alone", BRANCHES_CODE | INVERT, { [BRANCHES] = 1 } },
    { "invert-mask-1", BRANCHES_CODE | INVERT | MASK(1),
      { [CYCLES] = 1, [BRANCHES] = -1 } },
    { "invert-mask-2", BRANCHES_CODE | INVERT | MASK(2), { [CYCLES] = 1 } },
    { "edge-alone", BRANCHES_CODE | EDGE, { [BRANCHES] = 1 } },
    { "edge-mask-1", BRANCHES_CODE | EDGE | MASK(1), { [BRANCHES] = 1 } },
    { "edge-invert-mask-1", BRANCHES_CODE | EDGE | INVERT | MASK(1),
      { [BRANCHES] = 1 } },
    { "edge-invert-mask-2", BRANCHES_CODE | EDGE | INVERT | MASK(2) },
    { "stall-cycles", INSTRUCTIONS_CODE | INVERT | MASK(1),
      { [CYCLES] = 1, [INSTRUCTIONS] = -1 } },
    { "cycles-mask-1", CYCLES_CODE | MASK(1), { [CYCLES] = 1 } },
    { "cycles-invert-mask-1", CYCLES_CODE | INVERT | MASK(1) },
    { "cycles-invert-mask-2", CYCLES_CODE | INVERT | MASK(2),
      { [CYCLES] = 1 } },
    { "cycles-edge", CYCLES_CODE | EDGE | MASK(1) },
};

static void test_modified(const void *data)
{
    enum { TURNS = 1000 };
    const Modified *row = data;
    Cost cost = cost_add(MEASURE_COST, TURNS, (Cost)MIXED_TURN);
    Attr attr = counting_attr(CONDITIONALS);
    g_autoptr(Event) event = NULL;
    uint64_t memory[8], expected = 0;
    Totals totals;

    for (Quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        expected += row->factors[quantity] * quantity_of(cost, quantity);
    }
    attr.config = row->code;
    if (facts.amd) {
        attr.config ^= (uint8_t)row->code == BRANCHES_CODE ? 0xc4 ^ 0xc2 :
                       (uint8_t)row->code == CYCLES_CODE ? 0x3c ^ 0x76 : 0;
    }
    event = event_open(attr, NULL);
    measure(mixed, TURNS, memory);
    totals = event_read(event);
    g_assert_cmpuint(totals.time_running, >, 0);
    g_assert_cmpuint(totals.count, ==, expected);
}

void add_modifier_cases(void)
{
    ADD_CASES("modifiers", rows, test_modified);
}
