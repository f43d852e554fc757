/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The hooks that QEMU's x86 code calls.  Without the device each is a test of
 * one pointer, and in user-mode emulators nothing at all.
 */

#ifndef I386_VPMU_H
#define I386_VPMU_H

#include "cpu.h"
#include "hw/vpmu/profile.h"

static inline bool x86_has_vpmu(const CPUX86State *env)
{
#ifdef CONFIG_USER_ONLY
    return false;
#else
    return env->vpmu.vcpu != NULL;
#endif
}

/* Call a hook if the device is there.  It is a macro so that the call folds. */
#ifdef CONFIG_USER_ONLY
#define X86_VPMU_HOOK(hook, env, ...) ((void)0)
#define X86_VPMU_HANDLES(hook, env, ...) false
#define x86_vpmu_fit(cpu, errp) true
#else
#define X86_VPMU_HOOK(hook, env, ...) \
    (x86_has_vpmu(env) ? x86_vpmu_##hook(env, ## __VA_ARGS__) : (void)0)
#define X86_VPMU_HANDLES(hook, env, ...) \
    (x86_has_vpmu(env) && x86_vpmu_##hook(env, ## __VA_ARGS__))

/* Give a CPU that is being realized its PMU, if the machine is to have one. */
bool x86_vpmu_fit(X86CPU *cpu, Error **errp);
#endif

static inline unsigned x86_vpmu_context(uint32_t hflags)
{
    return (hflags & HF_CPL_MASK ? VPMU_CONTEXT_USER : 0) |
           (hflags & HF_SMM_MASK ? VPMU_CONTEXT_SMM : 0) |
           (hflags & HF_GUEST_MASK ? VPMU_CONTEXT_NESTED : 0);
}

static inline bool x86_vpmu_is_stepping(uint32_t hflags)
{
    return (hflags & HF_VPMU_STEP_MASK) && (hflags & HF_VPMU_COUNT_MASK);
}

static inline uint64_t x86_vpmu_linear_ip(const CPUX86State *env)
{
    return env->hflags & HF_CS64_MASK
           ? env->eip : (uint32_t)(env->segs[R_CS].base + env->eip);
}

void x86_vpmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf,
                    uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx);
/* The CPU has been loaded.  True, with an error, if the device has not. */
bool x86_vpmu_refuse_stream(CPUX86State *env);
void x86_vpmu_lvtpc_written(CPUX86State *env);
/* For the registers that QEMU's local APIC lacks; false if we do too. */
bool x86_vpmu_read_apic(CPUX86State *env, int index, uint32_t *value);
bool x86_vpmu_write_apic(CPUX86State *env, int index, uint32_t value);

/* Under KVM only. */
struct kvm_msr_filter_range;
/* Fill in the few ranges from @ranges on that take the PMU's registers. */
void vpmu_kvm_msr_ranges(struct kvm_msr_filter_range *ranges);
/* On the vCPU's thread. */
bool x86_vpmu_kvm_init(CPUX86State *env);
void x86_vpmu_kvm_destroy(CPUX86State *env);
void x86_vpmu_kvm_reset(CPUX86State *env);
void x86_vpmu_kvm_pre_run(CPUX86State *env);
void x86_vpmu_kvm_post_run(CPUX86State *env);
/* False if the register is not ours. */
bool x86_vpmu_kvm_msr_exit(CPUX86State *env);

/* Under TCG only.  These three return false if the register is not ours. */
bool x86_vpmu_rdmsr(CPUX86State *env, uintptr_t ra);
bool x86_vpmu_wrmsr(CPUX86State *env, uintptr_t ra);
bool x86_vpmu_rdpmc(CPUX86State *env, uintptr_t ra);

/* Adjust the @value that RDTSC is about to return. */
void x86_vpmu_rdtsc(CPUX86State *env, uint64_t *value);
/* An IRET has completed. */
void x86_vpmu_iret(CPUX86State *env);

bool x86_vpmu_has_xsaves(CPUX86State *env);
/* Lay XSAVES over a subleaf of CPUID's leaf 0xd. */
void x86_vpmu_describe_xsaves(CPUX86State *env, uint32_t subleaf,
                              uint32_t *eax, uint32_t *ebx, uint32_t *ecx);

void x86_vpmu_exec_enter(CPUX86State *env);
void x86_vpmu_exec_exit(CPUX86State *env);
/* An instruction was abandoned; @refund is its cost and that of its sequel. */
void x86_vpmu_unwind(CPUX86State *env, uint32_t tb_flags, uint64_t refund);
void x86_vpmu_before_exception(CPUX86State *env);
void x86_vpmu_after_exception(CPUX86State *env);
/* An interrupt or exception has been delivered. */
void x86_vpmu_interrupted(CPUX86State *env, uint64_t from);
void x86_vpmu_before_cr3_write(CPUX86State *env);

#endif
