/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The QMP and HMP commands.
 */

#include "qemu/osdep.h"
#include "hw/vpmu/vpmu.h"
#include "monitor/monitor.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-vpmu.h"
#include "qapi/type-helpers.h"

static VPMUState *require_device(Error **errp)
{
    if (!vpmu_get()) {
        error_setg(errp, "This machine has no vpmu device");
    }
    return vpmu_get();
}

VpmuLedger *qmp_query_vpmu(Error **errp)
{
    return vpmu_report_ledger(vpmu_get(), true);
}

static void clear_ledger(VPMUVcpu *vcpu, void *unused)
{
    vpmu_core_clear_ledger(&vcpu->core);
}

void qmp_vpmu_reset_ledger(Error **errp)
{
    VPMUState *s = require_device(errp);

    for (unsigned i = 0; s && i < s->vcpu_count; i++) {
        vpmu_run_on_vcpu(&s->vcpus[i], clear_ledger, NULL);
    }
}

void qmp_vpmu_inject(const char *faults, Error **errp)
{
    VPMUState *s = require_device(errp);

    if (s) {
        vpmu_arm_faults(s, faults, errp);
    }
}

static void print_counts(GString *out, const VpmuCounts *counts)
{
    const VpmuPebsCounts *pebs = counts->pebs;

    g_string_append_printf(
        out,
        "  overflows %" PRIu64 ", interrupts raised %" PRIu64
        ", delivered %" PRIu64 "\n"
        "  PEBS triggered %" PRIu64 ", injected %" PRIu64 ", written %" PRIu64
        ", merged %" PRIu64 ", collisions %" PRIu64 "\n"
        "  PEBS lost: buffer full %" PRIu64 ", unmapped %" PRIu64
        ", injected %" PRIu64 ", suppressed %" PRIu64 "\n",
        counts->overflows, counts->pmi->raised, counts->pmi->delivered,
        pebs->triggered, pebs->injected, pebs->written, pebs->merged,
        pebs->collisions, pebs->lost_buffer_full, pebs->lost_unmapped,
        pebs->lost_injected, pebs->lost_suppressed);
    if (pebs->has_drains) {
        g_string_append_printf(out, "  PEBS drains %" PRIu64
                               ", the largest of %" PRIu64 " records\n",
                               pebs->drains, pebs->max_drain);
    }
    if (counts->bts) {
        g_string_append_printf(out, "  BTS written %" PRIu64 "; lost: buffer "
                               "full %" PRIu64 ", unmapped %" PRIu64 "\n",
                               counts->bts->written,
                               counts->bts->lost_buffer_full,
                               counts->bts->lost_unmapped);
    }
}

static HumanReadableText *info_vpmu(Error **errp)
{
    g_autoptr(VpmuLedger) ledger = NULL;
    g_autoptr(GString) out = g_string_new(NULL);

    if (!require_device(errp)) {
        return NULL;
    }
    ledger = qmp_query_vpmu(&error_abort);
    g_string_append_printf(out, "profile: %s\ntotal:\n", ledger->profile);
    print_counts(out, ledger->total);
    for (VpmuCpuCountsList *l = ledger->cpus; l; l = l->next) {
        g_string_append_printf(out, "CPU %" PRId64 ":\n", l->value->cpu);
        print_counts(out, qapi_VpmuCpuCounts_base(l->value));
    }
    for (VpmuEventCountsList *l = ledger->events; l; l = l->next) {
        g_string_append_printf(out, "%s:%s%s (r%04" PRIx64 "):\n",
                               l->value->name, l->value->user ? "u" : "",
                               l->value->kernel ? "k" : "", l->value->code);
        print_counts(out, qapi_VpmuEventCounts_base(l->value));
    }
    for (VpmuFaultList *l = ledger->faults; l; l = l->next) {
        g_string_append_printf(out, "fault %s: fired %" PRIu64 " times\n",
                               l->value->spec, l->value->fired);
    }
    for (VpmuWarningList *l = ledger->warnings; l; l = l->next) {
        g_string_append_printf(out, "warning %s, %" PRIu64 " times: %s\n",
                               l->value->name, l->value->count,
                               l->value->first);
    }
    return human_readable_text_from_str(out);
}

static void register_hmp_command(void)
{
    monitor_register_hmp_info_hrt("vpmu", info_vpmu);
}

type_init(register_hmp_command)
