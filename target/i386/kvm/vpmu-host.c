/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The machine as the PMU model sees it under KVM.  All but settle() run on the
 * vCPU's own thread, between two calls of KVM_RUN.
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/target_page.h"
#include "hw/i386/apic-msidef.h"
#include "hw/i386/apic_internal.h"
#include "hw/pci/msi.h"
#include "system/kvm.h"
#include "vpmu-vcpu.h"

#define APIC_LVTPC 0x340

struct kvm_sync_regs *vpmu_kvm_state(VPMUVcpu *vcpu)
{
    VPMUKvmVcpu *kvm = vcpu->kvm;

    if (!kvm->has_sregs) {
        kvm->has_sregs =
            !kvm_vcpu_ioctl(vcpu->cpu, KVM_GET_SREGS, &kvm->state->sregs);
    }
    return kvm->state;
}

/* A vCPU settles before it stops, which leaves other threads nothing to do. */
static void kvm_settle(VPMUCore *core)
{
    VPMUKvmVcpu *kvm = vpmu_vcpu_of(core)->kvm;

    if (kvm) {
        vpmu_feed_settle(&kvm->feed, false);
    }
}

static unsigned kvm_get_context(VPMUCore *core)
{
    VPMUVcpu *vcpu = vpmu_vcpu_of(core);

    return (vpmu_kvm_state(vcpu)->sregs.ss.dpl ? VPMU_CONTEXT_USER : 0) |
           (vcpu->cpu->kvm_run->flags & KVM_RUN_X86_SMM ? VPMU_CONTEXT_SMM : 0);
}

static void kvm_get_registers(VPMUCore *core, VPMURegisters *regs)
{
    const struct kvm_sync_regs *state = vpmu_kvm_state(vpmu_vcpu_of(core));
    const struct kvm_regs *r = &state->regs;

    *regs = (VPMURegisters) {
        .flags = r->rflags,
        .ip = vpmu_linear_ip(state),
        .gprs = {
            r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
            r->r8, r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15,
        },
        /* No record here has a time; this one only puts warnings in order. */
        .tsc = vpmu_get_time(core),
        .in_64_bit_mode = vpmu_in_64_bit_mode(&state->sregs),
    };
}

/* Guest memory that may straddle two pages, by physical address. */
typedef struct Span {
    uint64_t first, second;
    size_t first_len, second_len;
} Span;

static bool find_span(VPMUCore *core, uint64_t addr, size_t len, bool is_write,
                      Span *span)
{
    const struct kvm_sregs *sregs = &vpmu_kvm_state(vpmu_vcpu_of(core))->sregs;
    size_t first_len = MIN(len, TARGET_PAGE_SIZE - addr % TARGET_PAGE_SIZE);

    *span = (Span) { addr, addr + first_len, first_len, len - first_len };
    return vpmu_translate(core, vpmu_read_ram, sregs, is_write, &span->first) &&
           (!span->second_len ||
            vpmu_translate(core, vpmu_read_ram, sregs, is_write,
                           &span->second));
}

static bool kvm_read(VPMUCore *core, uint64_t addr, void *buf, size_t len)
{
    Span span;

    return find_span(core, addr, len, false, &span) &&
           vpmu_read_ram(core, span.first, buf, span.first_len) &&
           (!span.second_len ||
            vpmu_read_ram(core, span.second, buf + span.first_len,
                          span.second_len));
}

static bool kvm_write(VPMUCore *core, uint64_t addr, const void *buf,
                      size_t len)
{
    Span span;

    return find_span(core, addr, len, true, &span) &&
           (!span.second_len ||
            vpmu_is_writable_ram(core, span.second, span.second_len)) &&
           vpmu_write_ram(core, span.first, buf, span.first_len) &&
           (!span.second_len ||
            vpmu_write_ram(core, span.second, buf + span.first_len,
                           span.second_len));
}

/*
 * LVTPC is never masked here: KVM_SET_LAPIC would overwrite any interrupt that
 * arrived since KVM_GET_LAPIC.
 */
static bool kvm_deliver_pmi(VPMUCore *core, bool then_mask)
{
    CPUState *cpu = vpmu_vcpu_of(core)->cpu;
    uint32_t id = X86_CPU(cpu)->apic_id, lvtpc;
    struct kvm_lapic_state lapic;

    if (kvm_vcpu_ioctl(cpu, KVM_GET_LAPIC, &lapic)) {
        return false;
    }
    lvtpc = ldl_le_p(lapic.regs + APIC_LVTPC);
    if (lvtpc & APIC_LVT_MASKED) {
        return false;
    }
    if (extract32(lvtpc, 8, 3) == APIC_DM_NMI) {
        kvm_vcpu_ioctl(cpu, KVM_NMI);
    } else if (extract32(lvtpc, 8, 3) == APIC_DM_FIXED) {
        kvm_irqchip_send_msi(kvm_state, (MSIMessage) {
            .address = (uint64_t)(id & ~0xff) << 32 | APIC_DEFAULT_ADDRESS |
                       (id & 0xff) << MSI_ADDR_DEST_ID_SHIFT,
            .data = lvtpc & MSI_DATA_VECTOR_MASK,
        });
    }
    return true;
}

/* No profile here has records with XMM registers, or a physical buffer. */
const VPMUHostOps vpmu_kvm_host = {
    .settle = kvm_settle,
    .get_context = kvm_get_context,
    .get_registers = kvm_get_registers,
    .read = kvm_read,
    .write = kvm_write,
    .deliver_pmi = kvm_deliver_pmi,
    .get_time = vpmu_get_time,
    .note = vpmu_trace_note,
};
