/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model's notes, as trace points and log lines.
 */

#include "qemu/osdep.h"
#include "hw/vpmu/vpmu.h"
#include "qemu/error-report.h"
#include "qemu/lockable.h"
#include "qemu/log.h"
#include "trace.h"

static const char *const loss_causes[VPMU_TALLIES] = {
    [VPMU_TALLY_LOST_BUFFER_FULL] = "buffer-full",
    [VPMU_TALLY_LOST_UNMAPPED] = "unmapped",
    [VPMU_TALLY_LOST_INJECTED] = "injected",
    [VPMU_TALLY_LOST_SUPPRESSED] = "suppressed",
};

const char *vpmu_loss_cause(VPMUTally tally)
{
    return loss_causes[tally];
}

/* Once for each vCPU and warning, so that a guest cannot fill the log. */
static void log_warning(VPMUVcpu *vcpu, unsigned index, VPMUWarning warning)
{
    const VPMULedgerWarning *first = &vcpu->core.ledger.warnings[warning];
    g_autofree char *text = NULL;

    if (!qemu_loglevel_mask(LOG_GUEST_ERROR) ||
        (vcpu->warnings_logged & BIT(warning))) {
        return;
    }
    vcpu->warnings_logged |= BIT(warning);
    text = vpmu_warning_describe(warning, first->value, first->ip);
    qemu_log("vpmu: CPU %u: %s: %s\n", index, vpmu_warning_name(warning), text);
}

/* Once for each code in the machine's life, and for a bounded number. */
static void log_absent_event(VPMUState *s, uint64_t code)
{
    QEMU_LOCK_GUARD(&s->log_lock);
    if (s->log_absent_events &&
        vpmu_list_absent_event(s->logged_absent_events, code)) {
        warn_report("vpmu: the guest uses event r%04" PRIx64 ", which counts "
                    "nothing on this PMU", code);
    }
}

void vpmu_trace_note(VPMUCore *core, VPMUNote note, uint64_t a, uint64_t b)
{
    VPMUVcpu *vcpu = vpmu_vcpu_of(core);
    unsigned cpu = vpmu_vcpu_index(vcpu);

    if (vcpu->device->timeline) {
        vpmu_timeline_note(vcpu, note, a, b);
    }
    switch (note) {
    case VPMU_NOTE_MSR_READ:
        trace_vpmu_msr_read(cpu, a, b);
        break;
    case VPMU_NOTE_MSR_WRITE:
        trace_vpmu_msr_write(cpu, a, b);
        break;
    case VPMU_NOTE_MSR_READ_FAULT:
        trace_vpmu_msr_read_fault(cpu, a);
        break;
    case VPMU_NOTE_MSR_WRITE_FAULT:
        trace_vpmu_msr_write_fault(cpu, a, b);
        break;
    case VPMU_NOTE_RDPMC:
        trace_vpmu_rdpmc(cpu, a, b);
        break;
    case VPMU_NOTE_OVERFLOW:
        trace_vpmu_overflow(cpu, a, b);
        break;
    case VPMU_NOTE_PMI_RAISED:
        trace_vpmu_pmi_raised(cpu, a);
        break;
    case VPMU_NOTE_PMI_MASKED:
        trace_vpmu_pmi_masked(cpu, a);
        break;
    case VPMU_NOTE_PMI_DELIVERED:
        trace_vpmu_pmi_delivered(cpu, a);
        break;
    case VPMU_NOTE_RECORD:
        trace_vpmu_pebs_record(cpu, a, b);
        break;
    case VPMU_NOTE_RECORD_LOST:
        trace_vpmu_pebs_lost(cpu, a, loss_causes[b]);
        break;
    case VPMU_NOTE_RECORDS_MISSED:
        trace_vpmu_pebs_missed(cpu, BIT_ULL(a), b);
        break;
    case VPMU_NOTE_DRAIN:
        trace_vpmu_pebs_drain(cpu, a);
        break;
    case VPMU_NOTE_WARNING:
        trace_vpmu_warning(cpu, vpmu_warning_name(a), b);
        log_warning(vcpu, cpu, a);
        break;
    case VPMU_NOTE_ABSENT_EVENT:
        log_absent_event(vcpu->device, a);
        break;
    case VPMU_NOTE_FAULT:
        trace_vpmu_fault(cpu, vpmu_fault_name(a), b);
        break;
    }
}
