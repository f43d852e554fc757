/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * KVM has run an RDPMC against a PMU that it does not have.  On VMX, and on SVM
 * in newer kernels, it has queued a #GP and left RIP alone.  Linux 6.1 on SVM
 * has instead read zero from any of its first counters, and moved on.  One host
 * can do both, so each exit is judged by its state.
 */

#include "hw/vpmu/kvm.h"

#define CR0_PE VPMU_BIT(0)
#define CR4_PCE VPMU_BIT(8)
#define RFLAGS_TF VPMU_BIT(8)
#define RFLAGS_RF VPMU_BIT(16)
#define DR6_BS VPMU_BIT(14)

enum { VECTOR_DB = 1, VECTOR_GP = 13 };
enum { PLAIN_LENGTH = 2, MAX_LENGTH = 15, LAST_BYTE = 0x33 };

/* No prefix is 0x33, so the first such byte ends the instruction. */
static unsigned length_at_ip(VPMUCore *core, const struct kvm_sync_regs *vcpu)
{
    uint64_t ip = vpmu_linear_ip(vcpu);
    uint8_t byte;

    for (unsigned i = PLAIN_LENGTH - 1;
         i < MAX_LENGTH && core->host->read(core, ip + i, &byte, 1); i++) {
        if (byte == LAST_BYTE) {
            return i + 1;
        }
    }
    return PLAIN_LENGTH;
}

static void move_ip(struct kvm_sync_regs *vcpu, int bytes)
{
    vcpu->regs.rip += bytes;
    if (!vpmu_in_64_bit_mode(&vcpu->sregs)) {
        vcpu->regs.rip = (uint32_t)vcpu->regs.rip;
    }
}

static void queue_exception(struct kvm_vcpu_events *events, unsigned vector)
{
    events->exception.pending = true;
    events->exception.nr = vector;
    events->exception.has_error_code = vector == VECTOR_GP;
    events->exception.error_code = 0;
    events->exception_has_payload = vector == VECTOR_DB;
    events->exception_payload = vector == VECTOR_DB ? DR6_BS : 0;
}

static bool is_privileged(const struct kvm_sregs *sregs)
{
    return !sregs->ss.dpl || (sregs->cr4 & CR4_PCE) || !(sregs->cr0 & CR0_PE);
}

unsigned vpmu_finish_rdpmc(VPMUCore *core, struct kvm_sync_regs *vcpu)
{
    struct kvm_vcpu_events *events = &vcpu->events;
    bool refused =
        events->exception.pending && events->exception.nr == VECTOR_GP;
    bool ends_shadow = events->interrupt.shadow;
    uint64_t value;

    if (is_privileged(&vcpu->sregs) &&
        vpmu_core_rdpmc(core, vcpu->regs.rcx, &value) == VPMU_ACCESS_DONE) {
        vcpu->regs.rax = (uint32_t)value;
        vcpu->regs.rdx = value >> 32;
        if (refused) {
            move_ip(vcpu, length_at_ip(core, vcpu));
            vcpu->regs.rflags &= ~RFLAGS_RF;
            events->exception.pending = false;
            events->interrupt.shadow = 0;
            if (vcpu->regs.rflags & RFLAGS_TF) {
                queue_exception(events, VECTOR_DB);
            }
        }
    } else if (refused) {
        return 0;
    } else {
        /* EAX and EDX are gone, and so is any prefix. */
        move_ip(vcpu, -PLAIN_LENGTH);
        queue_exception(events, VECTOR_GP);
    }
    /* The rest of it may have changed meanwhile, and must not be set back. */
    events->flags = KVM_VCPUEVENT_VALID_PAYLOAD | KVM_VCPUEVENT_VALID_SHADOW;
    /* Setting the registers drops a pending exception. */
    return KVM_SYNC_X86_REGS |
           (events->exception.pending || ends_shadow ? KVM_SYNC_X86_EVENTS : 0);
}
