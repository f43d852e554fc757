/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * XSAVES and XRSTORS (SDM volume 1, 13.11 and 13.12).  Stock TCG lacks them,
 * but every CPU with architectural LBR has them, and Linux's fallback for one
 * without restores stale branch records.  fpu_helper.c includes this file, as
 * the components other than the LBR are its own.
 */

#include "hw/vpmu/vpmu.h"
#include "vpmu.h"

#define XCOMP_BV_COMPACTED BIT_ULL(63)
#define XSAVES_LEGACY_COMPONENTS (XSTATE_FP_MASK | XSTATE_SSE_MASK)
#define XSAVES_USER_COMPONENTS \
    (XSAVES_LEGACY_COMPONENTS | XSTATE_YMM_MASK | XSTATE_BNDREGS_MASK | \
     XSTATE_BNDCSR_MASK | XSTATE_PKRU_MASK)
#define MXCSR_INITIAL 0x1f80
#define CPUID_COMPONENT_IS_SUPERVISOR BIT(0)

#define HEADER_FIELD(area, field) \
    ((area) + offsetof(X86XSaveArea, header.field))
#define LBR_FIELD(address, field) ((address) + offsetof(XSaveArchLBR, field))

/* The registers of an LBREntry, in its order. */
static const uint32_t lbr_entry_msrs[] = {
    MSR_ARCH_LBR_FROM_0, MSR_ARCH_LBR_TO_0, MSR_ARCH_LBR_INFO_0
};

/* The CPU model must ask for it, so "-xsaves" turns it off. */
bool x86_vpmu_has_xsaves(CPUX86State *env)
{
    return vpmu_has_lbr_xsave(env->vpmu.vcpu->core.config) &&
           (env->features[FEAT_1_ECX] & CPUID_EXT_XSAVE) &&
           (env_archcpu(env)->filtered_features[FEAT_XSAVE] &
            CPUID_XSAVE_XSAVES);
}

/* A migration stream can put any value in either register. */
static uint64_t get_enabled_components(const CPUX86State *env)
{
    return (env->xcr0 & XSAVES_USER_COMPONENTS) |
           (env->xss & XSTATE_ARCH_LBR_MASK);
}

/* QEMU's table has no size for the LBR, which is the last component. */
static unsigned get_compacted_size(uint64_t components)
{
    return xsave_area_size(components & XSAVES_USER_COMPONENTS, true) +
           (components & XSTATE_ARCH_LBR_MASK ? sizeof(XSaveArchLBR) : 0);
}

void x86_vpmu_describe_xsaves(CPUX86State *env, uint32_t subleaf,
                              uint32_t *eax, uint32_t *ebx, uint32_t *ecx)
{
    if (subleaf == 1) {
        *eax |= CPUID_XSAVE_XSAVES;
        *ebx = get_compacted_size(get_enabled_components(env));
        *ecx = XSTATE_ARCH_LBR_MASK;
    } else if (subleaf == XSTATE_ARCH_LBR_BIT) {
        *eax = sizeof(XSaveArchLBR);
        *ebx = 0;
        *ecx = CPUID_COMPONENT_IS_SUPERVISOR;
    }
}

/* The offset of component @bit in an area that has @components. */
static unsigned get_compacted_offset(uint64_t components, unsigned bit)
{
    return get_compacted_size(components & (BIT_ULL(bit) - 1));
}

static uint64_t read_lbr_register(CPUX86State *env, uint32_t index)
{
    uint64_t value = 0;

    vpmu_core_rdmsr(&env->vpmu.vcpu->core, index, &value);
    return value;
}

static bool write_lbr_register(CPUX86State *env, uint32_t index, uint64_t value)
{
    return vpmu_core_wrmsr(&env->vpmu.vcpu->core, index, value) ==
           VPMU_ACCESS_DONE;
}

static void save_lbr(X86Access *ac, target_ulong address)
{
    target_ulong word = LBR_FIELD(address, lbr_records);

    access_stq(ac, LBR_FIELD(address, lbr_ctl),
               read_lbr_register(ac->env, MSR_ARCH_LBR_CTL));
    access_stq(ac, LBR_FIELD(address, lbr_depth),
               read_lbr_register(ac->env, MSR_ARCH_LBR_DEPTH));
    /* The last exception record is not modelled. */
    access_stq(ac, LBR_FIELD(address, ler_from), 0);
    access_stq(ac, LBR_FIELD(address, ler_to), 0);
    access_stq(ac, LBR_FIELD(address, ler_info), 0);
    for (unsigned n = 0; n < ARCH_LBR_NR_ENTRIES; n++) {
        for (unsigned i = 0; i < ARRAY_SIZE(lbr_entry_msrs); i++, word += 8) {
            access_stq(ac, word,
                       read_lbr_register(ac->env, lbr_entry_msrs[i] + n));
        }
    }
}

/* Without @is_saved, the LBR gets its initial state. */
static void restore_lbr(X86Access *ac, target_ulong address, bool is_saved)
{
    uint64_t depth = read_lbr_register(ac->env, MSR_ARCH_LBR_DEPTH);
    uint64_t control =
        is_saved ? access_ldq(ac, LBR_FIELD(address, lbr_ctl)) : 0;
    target_ulong word = LBR_FIELD(address, lbr_records);

    if (!write_lbr_register(ac->env, MSR_ARCH_LBR_CTL, control)) {
        raise_exception_ra(ac->env, EXCP0D_GPF, ac->ra);
    }
    if (!is_saved || access_ldq(ac, LBR_FIELD(address, lbr_depth)) != depth) {
        /* A write of the depth clears the entries. */
        write_lbr_register(ac->env, MSR_ARCH_LBR_DEPTH, depth);
        return;
    }
    for (unsigned n = 0; n < ARCH_LBR_NR_ENTRIES; n++) {
        for (unsigned i = 0; i < ARRAY_SIZE(lbr_entry_msrs); i++, word += 8) {
            write_lbr_register(ac->env, lbr_entry_msrs[i] + n,
                               access_ldq(ac, word));
        }
    }
}

static void check_xsaves(CPUX86State *env, target_ulong area, uintptr_t ra)
{
    if (!x86_vpmu_has_xsaves(env) || !(env->cr[4] & CR4_OSXSAVE_MASK)) {
        raise_exception_ra(env, EXCP06_ILLOP, ra);
    }
    if (env->hflags & HF_TS_MASK) {
        raise_exception_ra(env, EXCP07_PREX, ra);
    }
    if (env->hflags & HF_CPL_MASK) {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }
    do_xsave_chk(env, area, ra);
}

void helper_vpmu_xsaves(CPUX86State *env, target_ulong area, uint64_t requested)
{
    static void (*const savers[])(X86Access *ac, target_ulong address) = {
        [XSTATE_YMM_BIT] = do_xsave_ymmh,
        [XSTATE_BNDREGS_BIT] = do_xsave_bndregs,
        [XSTATE_BNDCSR_BIT] = do_xsave_bndcsr,
        [XSTATE_PKRU_BIT] = do_xsave_pkru,
        [XSTATE_ARCH_LBR_BIT] = save_lbr,
    };
    uint64_t components = requested & get_enabled_components(env);
    uint64_t in_use = components & get_xinuse(env);
    X86Access ac;

    check_xsaves(env, area, GETPC());
    access_prepare(&ac, env, area, get_compacted_size(components),
                   MMU_DATA_STORE, GETPC());
    if (in_use & XSTATE_FP_MASK) {
        do_xsave_fpu(&ac, area);
    }
    if (in_use & XSTATE_SSE_MASK) {
        do_xsave_mxcsr(&ac, area);
        do_xsave_sse(&ac, area);
    }
    VPMU_FOR_EACH_BIT(bit, in_use & ~XSAVES_LEGACY_COMPONENTS) {
        savers[bit](&ac, area + get_compacted_offset(components, bit));
    }
    access_stq(&ac, HEADER_FIELD(area, xstate_bv), in_use);
    access_stq(&ac, HEADER_FIELD(area, xcomp_bv),
               components | XCOMP_BV_COMPACTED);
}

/* Returns XCOMP_BV without its top bit, and XSTATE_BV in @saved. */
static uint64_t read_compacted_header(X86Access *ac, target_ulong area,
                                      uint64_t *saved)
{
    uint64_t components =
        access_ldq(ac, HEADER_FIELD(area, xcomp_bv)) ^ XCOMP_BV_COMPACTED;
    uint64_t invalid = components & ~get_enabled_components(ac->env);

    *saved = access_ldq(ac, HEADER_FIELD(area, xstate_bv));
    invalid |= *saved & ~components;
    for (unsigned offset = offsetof(X86XSaveHeader, reserve0);
         offset < sizeof(X86XSaveHeader); offset += 8) {
        invalid |= access_ldq(ac, HEADER_FIELD(area, xstate_bv) + offset);
    }
    if (invalid) {
        raise_exception_ra(ac->env, EXCP0D_GPF, ac->ra);
    }
    return components;
}

void helper_vpmu_xrstors(CPUX86State *env, target_ulong area,
                         uint64_t requested)
{
    uint64_t components, saved;
    X86Access ac;

    check_xsaves(env, area, GETPC());
    access_prepare(&ac, env, area, get_compacted_size(0), MMU_DATA_LOAD,
                   GETPC());
    components = read_compacted_header(&ac, area, &saved);
    requested &= get_enabled_components(env);
    saved &= requested;
    access_prepare(&ac, env, area,
                   get_compacted_offset(components, 64 - clz64(saved)),
                   MMU_DATA_LOAD, GETPC());

    /* First, as only this component can still fault. */
    if (requested & XSTATE_ARCH_LBR_MASK) {
        unsigned offset = get_compacted_offset(components, XSTATE_ARCH_LBR_BIT);

        restore_lbr(&ac, area + offset, saved & XSTATE_ARCH_LBR_MASK);
    }
    do_xrstor(&ac, area, requested & XSAVES_LEGACY_COMPONENTS, saved);
    if (requested & ~saved & XSTATE_SSE_MASK) {
        /* Unlike in the standard format, MXCSR is part of that component. */
        cpu_set_mxcsr(env, MXCSR_INITIAL);
    }
    VPMU_FOR_EACH_BIT(bit, requested & XSAVES_USER_COMPONENTS &
                           ~XSAVES_LEGACY_COMPONENTS) {
        /* do_xrstor() adds the component's offset in the standard format. */
        do_xrstor(&ac, area + get_compacted_offset(components, bit) -
                       x86_ext_save_areas[bit].offset, BIT_ULL(bit), saved);
    }
}
