/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the KVM back end's files share.
 */

#ifndef I386_KVM_VPMU_VCPU_H
#define I386_KVM_VPMU_VCPU_H

#include "hw/vpmu/kvm.h"
#include "hw/vpmu/vpmu.h"

typedef struct VPMUKvmVcpu {
    VPMUFeed feed;
    int doorbell;
    /* KVM gives the registers and events at each exit; the rest is dear. */
    struct kvm_sync_regs *state;
    bool has_sregs;
} VPMUKvmVcpu;

extern const VPMUHostOps vpmu_kvm_host;

/* The vCPU's state at its last exit, complete with the special registers. */
struct kvm_sync_regs *vpmu_kvm_state(VPMUVcpu *vcpu);

bool vpmu_kvm_replace_signalfd(Error **errp);

#endif
