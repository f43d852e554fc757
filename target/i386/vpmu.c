/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the vpmu device fits an x86 CPU, under any accelerator.
 */

#include "qemu/osdep.h"
#include "cpu.h"
#include "hw/core/qdev-properties.h"
#include "hw/vpmu/hooks.h"
#include "hw/vpmu/vpmu.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "system/kvm.h"
#include "system/tcg.h"
#include "vpmu.h"

/* The config alone says whether CPUID shows these. */
static const struct {
    FeatureWord word;
    uint64_t bits;
} pmu_features[] = {
    { FEAT_1_ECX, CPUID_EXT_DTES64 | CPUID_EXT_DSCPL | CPUID_EXT_PDCM },
    { FEAT_1_EDX, CPUID_DTS },
    { FEAT_7_0_EDX, CPUID_7_0_EDX_ARCH_LBR },
    { FEAT_8000_0001_ECX,
      CPUID_EXT3_IBS | CPUID_EXT3_PERFCORE | CPUID_EXT3_PERFNB },
    { FEAT_8000_0022_EAX, UINT32_MAX },
    { FEAT_PERF_CAPABILITIES, UINT64_MAX },
};

static void describe_cpu(X86CPU *cpu, VPMUMachine *machine)
{
    Object *obj = OBJECT(cpu);
    const uint64_t *features = cpu->env.features;
    g_autofree char *name = cpu_model_from_type(object_get_typename(obj));
    g_autofree char *vendor =
        object_property_get_str(obj, "vendor", &error_abort);

    g_strlcpy(machine->cpu_name, name, sizeof(machine->cpu_name));
    g_strlcpy(machine->vendor, vendor, sizeof(machine->vendor));
    machine->family = object_property_get_uint(obj, "family", &error_abort);
    machine->model = object_property_get_uint(obj, "model", &error_abort);
    machine->has_64_bits = features[FEAT_8000_0001_EDX] & CPUID_EXT2_LM;
    machine->linear_address_bits =
        features[FEAT_7_0_ECX] & CPUID_7_0_ECX_LA57 ? 57 : 48;
}

/* "-cpu max" turns pmu on unasked, and must stay as it is in stock QEMU. */
static bool asks_for_device(X86CPU *cpu)
{
    return tcg_enabled() && !first_cpu && cpu->enable_pmu &&
           qdev_find_global_prop(OBJECT(cpu), "pmu");
}

/* Older hosts do not say which exits come from a guest's own guests. */
static void hide_virtualization(CPUX86State *env)
{
    if ((env->features[FEAT_1_ECX] & env->user_features[FEAT_1_ECX] &
         CPUID_EXT_VMX) ||
        (env->features[FEAT_8000_0001_ECX] &
         env->user_features[FEAT_8000_0001_ECX] & CPUID_EXT3_SVM)) {
        warn_report_once("vpmu: under KVM, the guest gets no VMX or SVM");
    }
    env->features[FEAT_1_ECX] &= ~CPUID_EXT_VMX;
    env->features[FEAT_8000_0001_ECX] &= ~CPUID_EXT3_SVM;
}

static void make_room_in_cpuid(CPUX86State *env, const VPMUConfig *config)
{
    uint32_t leaf = vpmu_last_cpuid_leaf(config);
    uint32_t *level = leaf >> 31 ? &env->cpuid_xlevel : &env->cpuid_level;

    *level = MAX(*level, leaf);
    for (unsigned i = 0; i < ARRAY_SIZE(pmu_features); i++) {
        env->features[pmu_features[i].word] &= ~pmu_features[i].bits;
    }
}

bool x86_vpmu_fit(X86CPU *cpu, Error **errp)
{
    CPUX86State *env = &cpu->env;
    VPMUState *s;

    if (!vpmu_get() && asks_for_device(cpu)) {
        vpmu_create_implicit();
    }
    s = vpmu_get();
    if (!s) {
        return true;
    }
    if (!s->vcpus) {
        describe_cpu(cpu, &s->machine);
        if (!vpmu_start(s, errp)) {
            return false;
        }
    }
    make_room_in_cpuid(env, &s->config);
    if (kvm_enabled()) {
        /* QEMU then turns off the PMU of KVM itself. */
        cpu->enable_pmu = false;
        hide_virtualization(env);
    }
    /* The one CPU of "-machine none" has no index yet. */
    env->vpmu.vcpu = &s->vcpus[MAX(CPU(cpu)->cpu_index, 0)];
    return true;
}

/* The device is created before any CPU, so its section comes first. */
bool x86_vpmu_refuse_stream(CPUX86State *env)
{
    if (env->vpmu.vcpu->device->is_section_loaded) {
        return false;
    }
    error_report("vpmu: the stream is from a machine without the device; leave "
                 "it out here too, and with pmu=on give "
                 "-global vpmu.implicit=off");
    return true;
}

void x86_vpmu_cpuid(CPUX86State *env, uint32_t leaf, uint32_t subleaf,
                    uint32_t *eax, uint32_t *ebx, uint32_t *ecx, uint32_t *edx)
{
    uint32_t regs[] = { *eax, *ebx, *ecx, *edx };

    vpmu_cpuid(env->vpmu.vcpu->core.config, leaf, subleaf, regs);
    *eax = regs[0];
    *ebx = regs[1];
    *ecx = regs[2];
    *edx = regs[3];
    if (leaf == 0xd && tcg_enabled() && x86_vpmu_has_xsaves(env)) {
        x86_vpmu_describe_xsaves(env, subleaf, eax, ebx, ecx);
    }
}

void x86_vpmu_lvtpc_written(CPUX86State *env)
{
    vpmu_core_lvtpc_written(&env->vpmu.vcpu->core);
}

bool x86_vpmu_read_apic(CPUX86State *env, int index, uint32_t *value)
{
    return vpmu_core_read_apic(&env->vpmu.vcpu->core, index, value);
}

bool x86_vpmu_write_apic(CPUX86State *env, int index, uint32_t value)
{
    return vpmu_core_write_apic(&env->vpmu.vcpu->core, index, value);
}
