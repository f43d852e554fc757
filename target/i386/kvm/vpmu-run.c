/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * vpmu's set-up under KVM, and its part of each vCPU's run loop.
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/core/boards.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/main-loop.h"
#include "system/kvm.h"
#include "vpmu-vcpu.h"
#include "vpmu.h"

/* The runs of MSR numbers in which the vendors have put their PMUs. */
static const uint32_t msr_windows[] = { 0, 0xc0000000, 0xc0010000 };
#define WINDOW_MSRS 0x2000

#define SYNCED (KVM_SYNC_X86_REGS | KVM_SYNC_X86_EVENTS)

void vpmu_kvm_msr_ranges(struct kvm_msr_filter_range *ranges)
{
    static uint8_t left_to_kvm[ARRAY_SIZE(msr_windows)][WINDOW_MSRS / 8];
    const VPMUState *s = vpmu_get();

    for (unsigned i = 0; s && i < ARRAY_SIZE(msr_windows); i++) {
        for (unsigned n = 0; n < WINDOW_MSRS; n++) {
            left_to_kvm[i][n / 8] |=
                !vpmu_claims_msr(&s->config, msr_windows[i] + n) << n % 8;
        }
        ranges[i] = (struct kvm_msr_filter_range) {
            .flags = KVM_MSR_FILTER_READ | KVM_MSR_FILTER_WRITE,
            .nmsrs = WINDOW_MSRS,
            .base = msr_windows[i],
            .bitmap = left_to_kvm[i],
        };
    }
}

static void warn_of_choices(const VPMUState *s)
{
    const VPMUMachine *machine = &s->machine;
    const VPMUProfile *own =
        vpmu_profile_for_cpu(machine->vendor, machine->family, machine->model);
    char host[13];

    vpmu_host_vendor(host);
    if (!g_str_equal(host, machine->vendor)) {
        warn_report("vpmu: the guest is %s and the host %s, so the guest will "
                    "not apply the host's mitigations", machine->vendor, host);
    }
    if (s->settings.pebs && !s->config.pebs && own && own->pebs_counters &&
        !s->settings.profile) {
        info_report("vpmu: no PEBS under KVM on CPU model '%s', where Linux "
                    "would call its samples exact; Nehalem to Cooperlake have "
                    "it, and pebs=off silences this", machine->cpu_name);
    }
}

static bool kvm_start(VPMUState *s, Error **errp)
{
    GError *error = NULL;

    if (current_machine->cgs) {
        error_setg(errp, "vpmu: a confidential guest hides its registers");
        return false;
    }
    if (!kvm_vm_check_extension(kvm_state, KVM_CAP_X86_MSR_FILTER)) {
        error_setg(errp, "vpmu: this KVM has no MSR filters");
        return false;
    }
    if (!vpmu_check(vpmu_check_host(&s->config, s->kvm_exit_id, &error), &error,
                    errp)) {
        return false;
    }
    warn_of_choices(s);
    return vpmu_kvm_replace_signalfd(errp);
}

const VPMUBackend vpmu_kvm_backend = {
    .host = &vpmu_kvm_host,
    .auto_source = vpmu_best_source,
    .start = kvm_start,
};

bool x86_vpmu_kvm_init(CPUX86State *env)
{
    VPMUVcpu *vcpu = env->vpmu.vcpu;
    struct kvm_run *run = env_cpu(env)->kvm_run;
    VPMUKvmVcpu *kvm = vcpu->kvm = g_new0(VPMUKvmVcpu, 1);
    g_autoptr(GError) error = NULL;

    kvm->state = &run->s.regs;
    run->kvm_valid_regs = SYNCED;
    kvm->doorbell = vpmu_doorbell_open(vcpu->device->kvm_exit_id, &error);
    if (kvm->doorbell < 0 ||
        !vpmu_feed_open(&kvm->feed, &vcpu->core, SIG_IPI, &error)) {
        error_report("vpmu: %s", error->message);
        return false;
    }
    return true;
}

void x86_vpmu_kvm_destroy(CPUX86State *env)
{
    g_autofree VPMUKvmVcpu *kvm = g_steal_pointer(&env->vpmu.vcpu->kvm);

    close(kvm->doorbell);
    vpmu_feed_close(&kvm->feed);
}

/* Unless told otherwise, a guest that sees DS takes BTS for granted. */
void x86_vpmu_kvm_reset(CPUX86State *env)
{
    env->msr_ia32_misc_enable = vpmu_misc_enable(env->vpmu.vcpu->core.config,
                                                 env->msr_ia32_misc_enable);
}

/* It would pass for the guest's time.  Guests that count nothing keep it. */
static void end_halt_polling(void)
{
    static bool ended;

    if (!qatomic_read(&ended)) {
        kvm_vm_enable_cap(kvm_state, KVM_CAP_HALT_POLL, 0, 0);
        qatomic_set(&ended, true);
    }
}

void x86_vpmu_kvm_pre_run(CPUX86State *env)
{
    VPMUFeed *feed = &env->vpmu.vcpu->kvm->feed;

    if (vpmu_feed_is_clocked(feed, false)) {
        end_halt_polling();
    }
    /* Cycles keep the pace of the TSC, which a migration may have set. */
    feed->khz = MAX(env->tsc_khz, 1);
    vpmu_feed_enter(feed);
}

static void serve_rdpmc(VPMUVcpu *vcpu)
{
    struct kvm_sync_regs *state = vpmu_kvm_state(vcpu);
    unsigned changed;

    /* A program that reads its own counter must see it move. */
    vcpu->kvm->feed.user |= state->sregs.ss.dpl != 0;
    changed = vpmu_finish_rdpmc(&vcpu->core, state);
    if (changed & KVM_SYNC_X86_REGS) {
        kvm_vcpu_ioctl(vcpu->cpu, KVM_SET_REGS, &state->regs);
    }
    if (changed & KVM_SYNC_X86_EVENTS) {
        kvm_vcpu_ioctl(vcpu->cpu, KVM_SET_VCPU_EVENTS, &state->events);
    }
}

/* After these, QEMU goes back into KVM_RUN before it stops the vCPU. */
static bool will_resume(const struct kvm_run *run)
{
    return run->exit_reason == KVM_EXIT_IO ||
           run->exit_reason == KVM_EXIT_MMIO ||
           run->exit_reason == KVM_EXIT_X86_RDMSR ||
           run->exit_reason == KVM_EXIT_X86_WRMSR;
}

void x86_vpmu_kvm_post_run(CPUX86State *env)
{
    VPMUVcpu *vcpu = env->vpmu.vcpu;
    VPMUKvmVcpu *kvm = vcpu->kvm;
    const struct kvm_run *run = vcpu->cpu->kvm_run;
    const struct kvm_vcpu_events *events = &kvm->state->events;
    bool kicked = qatomic_read(&run->immediate_exit);

    kvm->has_sregs = false;
    vpmu_feed_leave(&kvm->feed, events->nmi.masked || events->nmi.pending ||
                                events->nmi.injected);
    if (vpmu_doorbell_rang()) {
        serve_rdpmc(vcpu);
    }
    if (!kicked && will_resume(run)) {
        return;
    }
    /* Only a kick finds the ring by chance; the kernel makes most exits. */
    if (kicked && vpmu_feed_is_clocked(&kvm->feed, true)) {
        kvm->feed.user = vpmu_kvm_state(vcpu)->sregs.ss.dpl;
    }
    vpmu_feed_settle(&kvm->feed, kicked);
    vpmu_core_lvtpc_written(&vcpu->core);
    vpmu_core_look_for_drain(&vcpu->core);
}

bool x86_vpmu_kvm_msr_exit(CPUX86State *env)
{
    VPMUCore *core = &env->vpmu.vcpu->core;
    struct kvm_run *run = env_cpu(env)->kvm_run;
    uint64_t value = run->msr.data;
    VPMUAccess access = run->exit_reason == KVM_EXIT_X86_RDMSR
                        ? vpmu_core_rdmsr(core, run->msr.index, &value)
                        : vpmu_core_wrmsr(core, run->msr.index, value);

    run->msr.data = value;
    run->msr.error = access == VPMU_ACCESS_FAULT;
    return access != VPMU_ACCESS_NOT_OURS;
}
