/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest RAM through which a test and its tiny guest talk.
 */

#ifndef TESTS_VPMU_MAILBOX_H
#define TESTS_VPMU_MAILBOX_H

#define MAILBOX_ADDRESS 0x1000000
#define TRACE_ROUNDS 3
#define MAILBOX_RESULTS 2048

/* A result with no hand-counted value has want == got: modes must agree. */
typedef struct Result {
    char subject[32];
    char aspect[24];
    uint64_t got;
    uint64_t want;
} Result;

typedef struct Mailbox {
    /* From the test: */
    char scenario[32];
    uint32_t skid;
    uint32_t operations;
    uint32_t profile_version;
    uint32_t proceed;           /* the guest may pass this checkpoint */

    /* From the guest: */
    uint32_t checkpoint;
    uint32_t measured;          /* a figure to hold against the ledger */
    uint32_t done;
    uint32_t result_count;
    uint32_t drains[16];        /* by vCPU */
    Result results[MAILBOX_RESULTS];
} Mailbox;

#endif
