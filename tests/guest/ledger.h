/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The device's own account, as it stands at this moment.
 */

#ifndef GUEST_LEDGER_H
#define GUEST_LEDGER_H

#include <stdbool.h>
#include <stdint.h>

typedef struct Tallies {
    uint64_t overflows, raised, delivered;
    uint64_t triggered, injected, written, merged, collisions;
    uint64_t lost_buffer_full, lost_unmapped, lost_injected, lost_suppressed;
    uint64_t drains, max_drain;
} Tallies;

void ledger_reset(void);
char *ledger_profile(void);
Tallies ledger_of_cpu(int cpu);

/* Every tally of this CPU, and so of the whole machine, must be as given. */
void ledger_expect(Tallies expected);

/* Arms these faults, joined by +, until faults_expect_fired(). */
void faults_arm(const char *specs);

/* Each armed fault must have fired that often. Disarms them. */
void faults_expect_fired(uint64_t times);

/* That must be the only warning, and raised once. Resets the ledger. */
void ledger_expect_warning(const char *name);

/* Whether that warning has the text in it. */
bool ledger_has_warning(const char *name, const char *text);

/* The sum rule, the breakdowns against the total, and no warning. */
void ledger_check_soundness(void);

#endif
