/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The ledger as users get it: a QAPI object, and a JSON file at exit.
 */

#include "qemu/osdep.h"
#include "hw/vpmu/vpmu.h"
#include "qapi/error.h"
#include "qapi/qapi-visit-vpmu.h"
#include "qapi/qobject-output-visitor.h"
#include "qemu/cutils.h"
#include "qobject/qjson.h"
#include "qobject/qobject.h"
#include "system/system.h"

#define LEDGER_VERSION 1

static VpmuPmiCounts *report_pmi(const uint64_t *tallies)
{
    VpmuPmiCounts *pmi = g_new0(VpmuPmiCounts, 1);

    pmi->raised = tallies[VPMU_TALLY_PMI_RAISED];
    pmi->delivered = tallies[VPMU_TALLY_PMI_DELIVERED];
    return pmi;
}

static VpmuPebsCounts *report_pebs(const uint64_t *tallies)
{
    VpmuPebsCounts *pebs = g_new0(VpmuPebsCounts, 1);

    pebs->triggered = tallies[VPMU_TALLY_TRIGGERED];
    pebs->injected = tallies[VPMU_TALLY_INJECTED];
    pebs->written = tallies[VPMU_TALLY_WRITTEN];
    pebs->merged = tallies[VPMU_TALLY_MERGED];
    pebs->lost_buffer_full = tallies[VPMU_TALLY_LOST_BUFFER_FULL];
    pebs->lost_unmapped = tallies[VPMU_TALLY_LOST_UNMAPPED];
    pebs->lost_injected = tallies[VPMU_TALLY_LOST_INJECTED];
    pebs->lost_suppressed = tallies[VPMU_TALLY_LOST_SUPPRESSED];
    pebs->collisions = tallies[VPMU_TALLY_COLLISIONS];
    return pebs;
}

static void fill_counts(VpmuCounts *counts, const uint64_t *tallies)
{
    counts->overflows = tallies[VPMU_TALLY_OVERFLOWS];
    counts->pmi = report_pmi(tallies);
    counts->pebs = report_pebs(tallies);
}

static void fill_totals(VpmuCounts *counts, const VPMULedger *ledger)
{
    uint64_t tallies[VPMU_TALLIES];

    for (unsigned tally = 0; tally < VPMU_TALLIES; tally++) {
        tallies[tally] = vpmu_ledger_total(ledger, tally);
    }
    fill_counts(counts, tallies);
    counts->pebs->has_drains = counts->pebs->has_max_drain = true;
    counts->pebs->drains = ledger->drains;
    counts->pebs->max_drain = ledger->max_drain;
    counts->bts = g_new0(VpmuBtsCounts, 1);
    counts->bts->written = ledger->bts[VPMU_BTS_WRITTEN];
    counts->bts->kernel = ledger->bts[VPMU_BTS_KERNEL];
    counts->bts->lost_buffer_full = ledger->bts[VPMU_BTS_LOST_BUFFER_FULL];
    counts->bts->lost_unmapped = ledger->bts[VPMU_BTS_LOST_UNMAPPED];
}

static VpmuEventCountsList *report_events(const VPMULedger *sum,
                                          const VPMUProfile *profile)
{
    VpmuEventCountsList *list = NULL, **tail = &list;

    for (unsigned i = 0; i < sum->row_count; i++) {
        const VPMULedgerRow *row = &sum->rows[i];
        VpmuEventCounts *event;
        VPMUMeasure measure;

        if (buffer_is_zero(row->tallies, sizeof(row->tallies))) {
            continue;
        }
        event = g_new0(VpmuEventCounts, 1);
        vpmu_profile_measure(profile, row->code, &measure);
        event->name = vpmu_measure_name(&measure);
        event->code = row->code;
        event->user = row->rings & VPMU_RING_USER;
        event->kernel = row->rings & VPMU_RING_KERNEL;
        fill_counts(qapi_VpmuEventCounts_base(event), row->tallies);
        QAPI_LIST_APPEND(tail, event);
    }
    return list;
}

static VpmuWarningList *report_warnings(const VPMULedger *sum)
{
    VpmuWarningList *list = NULL, **tail = &list;

    for (unsigned i = 0; i < VPMU_WARNINGS; i++) {
        const VPMULedgerWarning *seen = &sum->warnings[i];
        VpmuWarning *warning;

        if (!seen->count) {
            continue;
        }
        warning = g_new0(VpmuWarning, 1);
        warning->name = g_strdup(vpmu_warning_name(i));
        warning->count = seen->count;
        warning->first = vpmu_warning_describe(i, seen->value, seen->ip);
        QAPI_LIST_APPEND(tail, warning);
    }
    return list;
}

static uint64List *report_absent_events(const VPMULedger *sum)
{
    uint64List *list = NULL, **tail = &list;

    for (unsigned i = 0; i < VPMU_MAX_ABSENT_EVENTS && sum->absent_events[i];
         i++) {
        QAPI_LIST_APPEND(tail, sum->absent_events[i] & ~VPMU_ABSENT_VALID);
    }
    return list;
}

static VpmuFaultList *report_faults(const VPMULedger *sum,
                                    const VPMUFaultSet *set)
{
    VpmuFaultList *list = NULL, **tail = &list;

    for (unsigned i = 0; i < set->count; i++) {
        VpmuFault *fault = g_new0(VpmuFault, 1);

        fault->spec = g_strdup(set->faults[i].spec);
        fault->fired = sum->faults_fired[i];
        QAPI_LIST_APPEND(tail, fault);
    }
    return list;
}

static void copy_ledger(VPMUVcpu *vcpu, void *copy)
{
    *(VPMULedger *)copy = vcpu->core.ledger;
}

VpmuLedger *vpmu_report_ledger(VPMUState *s, bool vcpus_are_live)
{
    VPMULedger *sum = g_new0(VPMULedger, 1), *part = g_new(VPMULedger, 1);
    VpmuLedger *report = g_new0(VpmuLedger, 1);
    VpmuCpuCountsList **tail = &report->cpus;

    for (unsigned i = 0; s && i < s->vcpu_count; i++) {
        VpmuCpuCounts *cpu;

        if (vcpus_are_live) {
            vpmu_run_on_vcpu(&s->vcpus[i], copy_ledger, part);
        } else {
            copy_ledger(&s->vcpus[i], part);
        }
        vpmu_ledger_add(sum, part);
        if (s->vcpus[i].cpu || part->row_count) {
            cpu = g_new0(VpmuCpuCounts, 1);
            cpu->cpu = i;
            fill_totals(qapi_VpmuCpuCounts_base(cpu), part);
            QAPI_LIST_APPEND(tail, cpu);
        }
    }
    report->version = LEDGER_VERSION;
    report->profile = g_strdup(s ? s->config.profile->name : "none");
    report->profile_version = s ? s->config.profile_version : 0;
    report->source = g_strdup(s ? vpmu_source_name(s->config.source) : "none");
    report->total = g_new0(VpmuCounts, 1);
    fill_totals(report->total, sum);
    report->events = s ? report_events(sum, s->config.profile) : NULL;
    report->faults = s ? report_faults(sum, &s->faults) : NULL;
    report->warnings = report_warnings(sum);
    report->absent_events = report_absent_events(sum);
    g_free(part);
    g_free(sum);
    return report;
}

static void write_ledger(Notifier *notifier, void *data)
{
    VPMUState *s = container_of(notifier, VPMUState, exit_notifier);
    g_autoptr(VpmuLedger) report = vpmu_report_ledger(s, false);
    QObject *object = NULL;
    g_autoptr(GString) json = NULL;
    Visitor *visitor = qobject_output_visitor_new(&object);

    visit_type_VpmuLedger(visitor, NULL, &report, &error_abort);
    visit_complete(visitor, &object);
    visit_free(visitor);
    json = qobject_to_json_pretty(object, true);
    qobject_unref(object);
    g_string_append_c(json, '\n');
    if (qemu_write_full(s->ledger_fd, json->str, json->len) != json->len) {
        vpmu_fail_at_exit("ledger", s->ledger_path);
    }
}

/* Opened now, so that a bad path is known before the run and not after it. */
bool vpmu_write_ledger_at_exit(VPMUState *s, Error **errp)
{
    ERRP_GUARD();

    s->ledger_fd = qemu_create(s->ledger_path, O_WRONLY | O_TRUNC, 0666, errp);
    if (s->ledger_fd < 0) {
        error_prepend(errp, "vpmu: ledger: ");
        return false;
    }
    s->exit_notifier.notify = write_ledger;
    qemu_add_exit_notifier(&s->exit_notifier);
    return true;
}
