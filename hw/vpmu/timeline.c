/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The model's notes as trace-event JSON, which Perfetto opens.  It is written
 * as it happens, and holds only numbers and the device's own names.
 */

#include "qemu/osdep.h"
#include "hw/core/boards.h"
#include "hw/vpmu/vpmu.h"
#include "qapi/error.h"
#include "qemu/lockable.h"
#include "qemu/timer.h"
#include "system/system.h"

typedef struct VPMUTimeline {
    const char *path;
    QemuMutex lock;
    FILE *file;                 /* NULL once closed */
    Notifier exit_notifier;
} VPMUTimeline;

/* A vCPU is a process, as counter tracks belong to processes. */
static unsigned pid_of(unsigned cpu)
{
    return cpu + 1;
}

G_GNUC_PRINTF(4, 5)
static void emit(VPMUVcpu *vcpu, char phase, const char *name,
                 const char *args_format, ...)
{
    VPMUTimeline *timeline = vcpu->device->timeline;
    unsigned pid = pid_of(vpmu_vcpu_index(vcpu));
    int64_t ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    va_list args;

    QEMU_LOCK_GUARD(&timeline->lock);
    if (!timeline->file) {
        return;
    }
    fprintf(timeline->file,
            ",\n{\"ph\":\"%c\",\"name\":\"%s\",\"pid\":%u,\"tid\":%u,"
            "\"ts\":%" PRId64 ".%03d,\"args\":{",
            phase, name, pid, pid, ns / 1000, (int)(ns % 1000));
    va_start(args, args_format);
    vfprintf(timeline->file, args_format, args);
    va_end(args);
    fputs("}}", timeline->file);
}

static void emit_level(VPMUVcpu *vcpu)
{
    emit(vcpu, 'C', "PEBS buffer", "\"records\":%" PRIu64,
         vcpu->core.state.records_held);
}

static void emit_loss(VPMUVcpu *vcpu, VPMUTally cause, uint64_t samples)
{
    emit(vcpu, 'i', "loss", "\"cause\":\"%s\",\"samples\":%" PRIu64,
         vpmu_loss_cause(cause), samples);
}

void vpmu_timeline_note(VPMUVcpu *vcpu, VPMUNote note, uint64_t a, uint64_t b)
{
    switch (note) {
    case VPMU_NOTE_RECORD:
        emit_level(vcpu);
        break;
    case VPMU_NOTE_DRAIN:
        emit(vcpu, 'i', "drain", "\"records\":%" PRIu64, a);
        emit_level(vcpu);
        break;
    case VPMU_NOTE_PMI_DELIVERED:
        emit(vcpu, 'i', "interrupt", "\"status\":\"0x%" PRIx64 "\"", a);
        break;
    case VPMU_NOTE_RECORD_LOST:
        emit_loss(vcpu, b, ctpop64(a));
        break;
    case VPMU_NOTE_RECORDS_MISSED:
        emit_loss(vcpu, VPMU_TALLY_LOST_SUPPRESSED, b);
        break;
    case VPMU_NOTE_FAULT:
        emit(vcpu, 'i', "fault", "\"fault\":\"%s\"", vpmu_fault_name(a));
        break;
    default:
        break;
    }
}

static void close_timeline(Notifier *notifier, void *data)
{
    VPMUTimeline *timeline = container_of(notifier, VPMUTimeline,
                                          exit_notifier);
    bool failed;

    QEMU_LOCK_GUARD(&timeline->lock);
    fputs("\n]}\n", timeline->file);
    failed = ferror(timeline->file);
    if (fclose(g_steal_pointer(&timeline->file)) || failed) {
        vpmu_fail_at_exit("timeline", timeline->path);
    }
}

bool vpmu_timeline_open(VPMUState *s, Error **errp)
{
    ERRP_GUARD();
    int fd = qemu_create(s->timeline_path, O_WRONLY | O_TRUNC, 0666, errp);
    VPMUTimeline *timeline;

    if (fd < 0) {
        error_prepend(errp, "vpmu: timeline: ");
        return false;
    }
    timeline = s->timeline = g_new0(VPMUTimeline, 1);
    timeline->path = s->timeline_path;
    timeline->file = fdopen(fd, "w");
    qemu_mutex_init(&timeline->lock);
    timeline->exit_notifier.notify = close_timeline;
    qemu_add_exit_notifier(&timeline->exit_notifier);

    fputs("{\"traceEvents\":[", timeline->file);
    for (unsigned cpu = 0; cpu < current_machine->smp.max_cpus; cpu++) {
        fprintf(timeline->file,
                "%s\n{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%u,"
                "\"args\":{\"name\":\"vCPU %u\"}}",
                cpu ? "," : "", pid_of(cpu), cpu);
    }
    return true;
}
