/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeping and adding up ledgers.
 */

#include <inttypes.h>

#include "hw/vpmu/ledger.h"

static const struct {
    const char *name;
    const char *subject;        /* NULL if the value names quantities */
    const char *complaint;
    bool blameless;
} warnings[VPMU_WARNINGS] = {
    [VPMU_WARN_UNKNOWN_EVENT] = {
        "unknown-event", "event", "is not modelled and counts nothing", true
    },
    [VPMU_WARN_PEBS_UNUSABLE_DS] = {
        "pebs-unusable-ds", "DS area", "leads to no usable PEBS buffer"
    },
    [VPMU_WARN_PEBS_BAD_THRESHOLD] = {
        "pebs-bad-threshold", "PEBS threshold",
        "lies beyond the buffer's end, so the buffer fills first"
    },
    [VPMU_WARN_PEBS_LAYOUT_CHANGE] = {
        "pebs-layout-change", "PEBS_DATA_CFG",
        "is written while the buffer holds records of another layout"
    },
    [VPMU_WARN_PEBS_WRONG_COUNTER] = {
        "pebs-wrong-counter", "counter", "has no PEBS and writes no records"
    },
    [VPMU_WARN_PEBS_WRONG_EVENT] = {
        "pebs-wrong-event", "event", "has no PEBS and writes no records", true
    },
    [VPMU_WARN_PMI_LEFT_MASKED] = {
        "pmi-left-masked", "the interrupt for status",
        "is not taken, as LVTPC stays masked"
    },
    [VPMU_WARN_UNMEASURED_EVENT] = {
        "unmeasured-event", NULL, "the source cannot measure", true
    },
    [VPMU_WARN_DENIED_EVENT] = {
        "denied-event", NULL, "the policy does not allow", true
    },
    [VPMU_WARN_HOST_COUNTER_LOST] = {
        "host-counter-lost", NULL, "the host had no free counter for", true
    },
};

bool vpmu_warning_blames_driver(const char *name)
{
    for (unsigned i = 0; i < VPMU_WARNINGS; i++) {
        if (g_str_equal(warnings[i].name, name)) {
            return !warnings[i].blameless;
        }
    }
    return true;
}

const char *vpmu_warning_name(VPMUWarning warning)
{
    return warnings[warning].name;
}

char *vpmu_warning_describe(VPMUWarning warning, uint64_t value, uint64_t ip)
{
    if (!warnings[warning].subject) {
        g_autofree char *names = vpmu_quantity_names(value, ", ");

        return g_strdup_printf("%s %s (guest IP 0x%" PRIx64 ")",
                               warnings[warning].complaint, names, ip);
    }
    return g_strdup_printf("%s 0x%" PRIx64 " %s (guest IP 0x%" PRIx64 ")",
                           warnings[warning].subject, value,
                           warnings[warning].complaint, ip);
}

/* Returns the row count if there is no such row. */
static unsigned find_row(const VPMULedger *ledger, uint64_t code,
                         unsigned rings)
{
    unsigned i = 0;

    while (i < ledger->row_count &&
           (ledger->rows[i].code != code || ledger->rows[i].rings != rings)) {
        i++;
    }
    return i;
}

VPMULedgerRow *vpmu_ledger_row(VPMULedger *ledger, uint64_t code,
                               unsigned rings)
{
    unsigned i = find_row(ledger, code, rings);

    if (i == ledger->row_count) {
        g_assert(i < VPMU_LEDGER_ROWS);
        ledger->rows[i] = (VPMULedgerRow) { .code = code, .rings = rings };
        ledger->row_count++;
    }
    return &ledger->rows[i];
}

void vpmu_ledger_clear(VPMULedger *ledger)
{
    ledger->drains = 0;
    ledger->max_drain = 0;
    memset(ledger->bts, 0, sizeof(ledger->bts));
    memset(ledger->absent_events, 0, sizeof(ledger->absent_events));
    memset(ledger->warnings, 0, sizeof(ledger->warnings));
    for (unsigned i = 0; i < ledger->row_count; i++) {
        memset(ledger->rows[i].tallies, 0, sizeof(ledger->rows[i].tallies));
    }
}

void vpmu_ledger_add_warning(VPMULedger *ledger, VPMUWarning warning,
                             const VPMULedgerWarning *part)
{
    VPMULedgerWarning *sum = &ledger->warnings[warning];
    uint64_t count = sum->count + part->count;
    uint64_t all_values = sum->value | part->value;

    if (part->count && (!sum->count || part->tsc < sum->tsc)) {
        *sum = *part;
    }
    sum->count = count;
    if (!warnings[warning].subject) {
        sum->value = all_values;
    }
}

bool vpmu_list_absent_event(uint64_t list[VPMU_MAX_ABSENT_EVENTS],
                            uint64_t code)
{
    code |= VPMU_ABSENT_VALID;
    for (unsigned i = 0; i < VPMU_MAX_ABSENT_EVENTS && list[i] != code; i++) {
        if (!list[i]) {
            list[i] = code;
            return true;
        }
    }
    return false;
}

void vpmu_ledger_add(VPMULedger *sum, const VPMULedger *part)
{
    sum->drains += part->drains;
    sum->max_drain = MAX(sum->max_drain, part->max_drain);
    for (unsigned i = 0; i < VPMU_BTS_TALLIES; i++) {
        sum->bts[i] += part->bts[i];
    }
    for (unsigned i = 0; i < VPMU_WARNINGS; i++) {
        vpmu_ledger_add_warning(sum, i, &part->warnings[i]);
    }
    for (unsigned i = 0; i < VPMU_MAX_ABSENT_EVENTS && part->absent_events[i];
         i++) {
        vpmu_list_absent_event(sum->absent_events, part->absent_events[i]);
    }
    for (unsigned i = 0; i < VPMU_MAX_FAULTS; i++) {
        sum->faults_fired[i] += part->faults_fired[i];
    }
    for (unsigned i = 0; i < part->row_count; i++) {
        const VPMULedgerRow *from = &part->rows[i];
        VPMULedgerRow *to = vpmu_ledger_row(sum, from->code, from->rings);

        for (unsigned tally = 0; tally < VPMU_TALLIES; tally++) {
            to->tallies[tally] += from->tallies[tally];
        }
    }
}

uint64_t vpmu_ledger_total(const VPMULedger *ledger, VPMUTally tally)
{
    uint64_t total = 0;

    for (unsigned i = 0; i < ledger->row_count; i++) {
        total += ledger->rows[i].tallies[tally];
    }
    return total;
}

bool vpmu_ledger_is_valid(const VPMULedger *ledger, const VPMUProfile *profile)
{
    if (ledger->row_count > VPMU_LEDGER_ROWS) {
        return false;
    }
    for (unsigned i = 0; i < ledger->row_count; i++) {
        const VPMULedgerRow *row = &ledger->rows[i];
        VPMUMeasure measure;

        if (!vpmu_profile_measure(profile, row->code, &measure) ||
            !measure.quantity || measure.code != row->code ||
            row->rings == 0 || row->rings > VPMU_RING_BOTH ||
            find_row(ledger, row->code, row->rings) != i) {
            return false;
        }
    }
    return true;
}
