/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Checks of samples taken on the ladder, a loop in which the number of an
 * instruction gives its address and the value of every register.
 */

#ifndef GUEST_SAMPLING_H
#define GUEST_SAMPLING_H

#include "event.h"
#include "ledger.h"

enum { LADDER_RUNGS = 16, RUNG_BYTES = 4, BIG_RING_PAGES = 128 };

/* Odd, so that samples visit every rung; and longer than any skid. */
enum { PERIOD = 2003 };

/* No case runs for that long. */
enum { ENDLESS_PERIOD = 1000000007 };

typedef enum Mode {
    MODE_INTERRUPT,         /* no PEBS */
    MODE_SOFTWARE_RELOAD,   /* a record an interrupt; Linux sets the counter */
    MODE_AUTO_RELOAD,       /* a record an interrupt; the PMU sets it */
    MODE_MULTI_RECORD,      /* an interrupt for a whole buffer */
} Mode;

/* A run in which the PMU loses nothing. */
typedef struct Plan {
    Quantity quantity;      /* neither loads nor stores */
    Mode mode;
    uint64_t samples;
    bool arms_first;        /* each record is for the event after an overflow */
} Plan;

/* As precise as the PEBS format allows with no LBR. */
Attr sampling_attr(Quantity quantity, Mode mode, uint64_t period);
Attr without_registers(Attr attr);
Event *sampler_open(Attr attr);

/* Whether the event's samples name the instruction that caused them. */
static inline bool is_exact(const Attr *attr)
{
    return attr->precise_ip > 1;
}

Cost ladder_cost(uint64_t turns);

/* The fewest turns that run past that many instructions of measure(). */
uint64_t ladder_turns_past(uint64_t instructions);

/*
 * The sample must show the state after that many instructions. Its IP is the
 * last of them if it is exact, and otherwise the next.
 */
void expect_ladder_sample(const Sample *sample, uint64_t turns,
                          uint64_t instructions, bool exact);

/* The ledger of an undisturbed run in which the PMU loses nothing. */
Tallies sampling_tallies(const Attr *attr, Mode mode, uint64_t samples);

/* Takes the samples, and checks them, the count and the ledger. */
void check_sampling(Attr attr, Plan plan);

/* The same, for samples of instructions at the usual period. */
void check_mode(Mode mode, uint64_t samples);

#endif
