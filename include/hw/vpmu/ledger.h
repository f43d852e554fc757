/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One vCPU's record of what its PMU really did.  Its size is fixed, whatever
 * the guest does.
 */

#ifndef HW_VPMU_LEDGER_H
#define HW_VPMU_LEDGER_H

#include "hw/vpmu/fault.h"
#include "hw/vpmu/profile.h"

/* Migration streams hold these two lists by position: add at the end only. */
typedef enum VPMUTally {
    VPMU_TALLY_OVERFLOWS,
    VPMU_TALLY_PMI_RAISED,
    VPMU_TALLY_PMI_DELIVERED,
    VPMU_TALLY_TRIGGERED,
    VPMU_TALLY_INJECTED,
    VPMU_TALLY_WRITTEN,
    VPMU_TALLY_MERGED,
    VPMU_TALLY_LOST_BUFFER_FULL,
    VPMU_TALLY_LOST_UNMAPPED,
    VPMU_TALLY_LOST_INJECTED,
    VPMU_TALLY_LOST_SUPPRESSED,
    VPMU_TALLY_COLLISIONS,
    VPMU_TALLIES
} VPMUTally;

typedef enum VPMUWarning {
    VPMU_WARN_UNKNOWN_EVENT,
    VPMU_WARN_PEBS_UNUSABLE_DS,
    VPMU_WARN_PEBS_BAD_THRESHOLD,
    VPMU_WARN_PEBS_LAYOUT_CHANGE,
    VPMU_WARN_PEBS_WRONG_COUNTER,
    VPMU_WARN_PEBS_WRONG_EVENT,
    VPMU_WARN_PMI_LEFT_MASKED,
    /* The value of these three is a bitmap of every quantity concerned. */
    VPMU_WARN_UNMEASURED_EVENT,
    VPMU_WARN_DENIED_EVENT,
    VPMU_WARN_HOST_COUNTER_LOST,
    VPMU_WARNINGS
} VPMUWarning;

/* Room for each event of a profile and its inverse, under each ring filter. */
#define VPMU_LEDGER_ROWS 192

typedef struct VPMULedgerRow {
    uint64_t code;
    uint8_t rings;
    uint64_t tallies[VPMU_TALLIES];
} VPMULedgerRow;

typedef struct VPMULedgerWarning {
    uint64_t count;
    /* Of the first one: */
    uint64_t tsc;
    uint64_t ip;
    uint64_t value;
} VPMULedgerWarning;

typedef enum VPMUBtsTally {
    VPMU_BTS_WRITTEN,
    VPMU_BTS_LOST_BUFFER_FULL,
    VPMU_BTS_LOST_UNMAPPED,
    VPMU_BTS_KERNEL,    /* of those written */
    VPMU_BTS_TALLIES
} VPMUBtsTally;

#define VPMU_MAX_ABSENT_EVENTS 256
#define VPMU_ABSENT_VALID VPMU_BIT(63)

typedef struct VPMULedger {
    uint64_t drains;
    uint64_t max_drain;
    VPMULedgerWarning warnings[VPMU_WARNINGS];
    uint64_t faults_fired[VPMU_MAX_FAULTS];     /* in the order of the set */
    uint64_t bts[VPMU_BTS_TALLIES];
    /* Codes that were enabled and count nothing, with VPMU_ABSENT_VALID. */
    uint64_t absent_events[VPMU_MAX_ABSENT_EVENTS];
    uint32_t row_count;
    VPMULedgerRow rows[VPMU_LEDGER_ROWS];
} VPMULedger;

/* Find or add the row of one of the profile's events. */
VPMULedgerRow *vpmu_ledger_row(VPMULedger *ledger, uint64_t code,
                               unsigned rings);

/*
 * Zero every figure but the faults'.  Rows keep their places, as a PMI in
 * flight names one.
 */
void vpmu_ledger_clear(VPMULedger *ledger);

void vpmu_ledger_add(VPMULedger *sum, const VPMULedger *part);
uint64_t vpmu_ledger_total(const VPMULedger *ledger, VPMUTally tally);

/* Whether the rows are distinct events of the profile, so that all fit. */
bool vpmu_ledger_is_valid(const VPMULedger *ledger, const VPMUProfile *profile);

void vpmu_ledger_add_warning(VPMULedger *ledger, VPMUWarning warning,
                             const VPMULedgerWarning *part);

/* Returns whether @code is new in the list, and fits. */
bool vpmu_list_absent_event(uint64_t list[VPMU_MAX_ABSENT_EVENTS],
                            uint64_t code);

/* False if the warning tells of the device's limits or of its host. */
bool vpmu_warning_blames_driver(const char *name);
const char *vpmu_warning_name(VPMUWarning warning);
char *vpmu_warning_describe(VPMUWarning warning, uint64_t value, uint64_t ip);

#endif
