/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A PMU core for each vCPU, and the way to it from other threads.
 */

#include "qemu/osdep.h"
#include "hw/core/boards.h"
#include "hw/core/cpu.h"
#include "hw/vpmu/vpmu.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "system/replay.h"
#include "system/runstate.h"

typedef struct VcpuWork {
    VPMUVcpu *vcpu;
    void (*run)(VPMUVcpu *vcpu, void *opaque);
    void *opaque;
} VcpuWork;

static void run_work(CPUState *cpu, run_on_cpu_data data)
{
    VcpuWork *work = data.host_ptr;

    work->run(work->vcpu, work->opaque);
}

void vpmu_run_on_vcpu(VPMUVcpu *vcpu, void (*work)(VPMUVcpu *, void *),
                      void *opaque)
{
    VcpuWork request = { vcpu, work, opaque };

    if (!vcpu->cpu || !runstate_is_running()) {
        work(vcpu, opaque);
        return;
    }
    /* Under record or replay the vCPU needs this lock, which nests outside. */
    replay_mutex_unlock();
    run_on_cpu(vcpu->cpu, run_work, RUN_ON_CPU_HOST_PTR(&request));
    if (replay_mode != REPLAY_MODE_NONE) {
        bql_unlock();
        replay_mutex_lock();
        bql_lock();
    }
}

int64_t vpmu_get_time(VPMUCore *core)
{
    return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static void arm_vcpu(VPMUVcpu *vcpu, void *unused)
{
    vpmu_core_arm_faults(&vcpu->core, &vcpu->device->faults,
                         vpmu_vcpu_seed(vcpu));
}

bool vpmu_arm_faults(VPMUState *s, const char *specs, Error **errp)
{
    g_autofree VPMUFaultSet *set = g_new(VPMUFaultSet, 1);
    GError *error = NULL;

    if (!vpmu_check(vpmu_faults_parse(specs, set, &error), &error, errp)) {
        return false;
    }
    s->faults = *set;
    for (unsigned i = 0; i < s->vcpu_count; i++) {
        vpmu_run_on_vcpu(&s->vcpus[i], arm_vcpu, NULL);
    }
    return true;
}

static void cpu_plugged(DeviceListener *listener, DeviceState *dev)
{
    VPMUState *s = container_of(listener, VPMUState, cpu_listener);
    CPUState *cpu = (CPUState *)object_dynamic_cast(OBJECT(dev), TYPE_CPU);

    if (cpu) {
        VPMUVcpu *vcpu = &s->vcpus[cpu->cpu_index];

        vcpu->cpu = cpu;
        if (s->backend->attach) {
            s->backend->attach(vcpu);
        }
    }
}

static void cpu_unplugged(DeviceListener *listener, DeviceState *dev)
{
    VPMUState *s = container_of(listener, VPMUState, cpu_listener);

    /* By now the CPU has given up its index. */
    for (unsigned i = 0; i < s->vcpu_count; i++) {
        if (s->vcpus[i].cpu && DEVICE(s->vcpus[i].cpu) == dev) {
            s->vcpus[i].cpu = NULL;
            vpmu_core_reset(&s->vcpus[i].core);
        }
    }
}

void vpmu_create_vcpus(VPMUState *s)
{
    s->vcpu_count = current_machine->smp.max_cpus;
    s->vcpus = g_new0(VPMUVcpu, s->vcpu_count);
    for (unsigned i = 0; i < s->vcpu_count; i++) {
        s->vcpus[i].device = s;
        vpmu_core_init(&s->vcpus[i].core, &s->config, s->backend->host);
        arm_vcpu(&s->vcpus[i], NULL);
    }
    s->cpu_listener.realize = cpu_plugged;
    s->cpu_listener.unrealize = cpu_unplugged;
    device_listener_register(&s->cpu_listener);
}

void vpmu_reset_vcpus(VPMUState *s)
{
    for (unsigned i = 0; i < s->vcpu_count; i++) {
        vpmu_core_reset(&s->vcpus[i].core);
    }
}
