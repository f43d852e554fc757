/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The machine as the PMU model sees it under TCG.  All but settle() run on
 * the vCPU's own thread, inside cpu_exec(), between two instructions.
 */

#include "qemu/osdep.h"
#include "accel/tcg/probe.h"
#include "cpu.h"
#include "exec/target_page.h"
#include "hw/i386/apic.h"
#include "hw/vpmu/vpmu.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "seg_helper.h"
#include "system/cpu-timers.h"
#include "vpmu.h"

static CPUX86State *env_of(VPMUCore *core)
{
    return cpu_env(vpmu_vcpu_of(core)->cpu);
}

void vpmu_tcg_replay(VPMUVcpu *vcpu)
{
    CPUX86State *env = cpu_env(vcpu->cpu);

    /* Odd multiples spread the page number over all of the bits. */
    vcpu->core.address_space = (env->cr[3] >> TARGET_PAGE_BITS) * 0x9e3779b1;
    for (unsigned stream = 0; stream < VPMU_STREAMS; stream++) {
        VPMUTrace *log = vcpu->logs[stream];

        if (env->vpmu.cursors[stream] && env->vpmu.cursors[stream] != log) {
            vpmu_core_replay(&vcpu->core, stream, log,
                             env->vpmu.cursors[stream] - log);
        }
        env->vpmu.cursors[stream] = log;
    }
}

static void tcg_settle(VPMUCore *core)
{
    VPMUVcpu *vcpu = vpmu_vcpu_of(core);

    if (vcpu->cpu) {
        vpmu_tcg_replay(vcpu);
        vpmu_budget_settle(&vcpu->budget);
    }
}

static void tcg_replay(VPMUCore *core)
{
    vpmu_tcg_replay(vpmu_vcpu_of(core));
}

static unsigned tcg_get_context(VPMUCore *core)
{
    return x86_vpmu_context(env_of(core)->hflags);
}

static void tcg_get_registers(VPMUCore *core, VPMURegisters *regs)
{
    CPUX86State *env = env_of(core);

    *regs = (VPMURegisters) {
        .flags = cpu_compute_eflags(env),
        .ip = x86_vpmu_linear_ip(env),
        .tsc = cpu_get_tsc(env) + env->tsc_offset,
        .in_64_bit_mode = env->hflags & HF_CS64_MASK,
        .are_nmis_blocked = env->hflags2 & HF2_NMI_MASK,
    };
    for (unsigned i = 0; i < CPU_NB_REGS; i++) {
        regs->gprs[i] = env->regs[i];
    }
}

static void tcg_get_xmm(VPMUCore *core, uint64_t xmm[32])
{
    CPUX86State *env = env_of(core);

    for (unsigned i = 0; i < 32; i++) {
        xmm[i] = i / 2 < CPU_NB_REGS ? env->xmm_regs[i / 2].ZMM_Q(i % 2) : 0;
    }
}

/* Guest RAM that may straddle two pages. */
typedef struct Span {
    void *first, *second;
    size_t first_len;
} Span;

/* NULL for anything but RAM: the guest must not reach a device this way. */
static void *probe_ram(CPUX86State *env, uint64_t addr, size_t len,
                       MMUAccessType access)
{
    /* A failed probe overwrites this, and a pending exception may need it. */
    int error_code = env->error_code;
    void *host;

    probe_access_full_mmu(env, (target_ulong)addr, len, access,
                          cpu_mmu_index_kernel(env), &host, NULL);
    env->error_code = error_code;
    return host;
}

static bool probe_span(VPMUCore *core, uint64_t addr, size_t len,
                       MMUAccessType access, Span *span)
{
    CPUX86State *env = env_of(core);

    assert(len <= TARGET_PAGE_SIZE);
    span->first_len = MIN(len, TARGET_PAGE_SIZE - addr % TARGET_PAGE_SIZE);
    span->first = probe_ram(env, addr, span->first_len, access);
    span->second = span->first;
    if (span->first && span->first_len < len) {
        span->second = probe_ram(env, addr + span->first_len,
                                 len - span->first_len, access);
    }
    return span->second != NULL;
}

static bool tcg_read(VPMUCore *core, uint64_t addr, void *buf, size_t len)
{
    Span span;

    if (!probe_span(core, addr, len, MMU_DATA_LOAD, &span)) {
        return false;
    }
    memcpy(buf, span.first, span.first_len);
    memcpy(buf + span.first_len, span.second, len - span.first_len);
    return true;
}

static bool tcg_write(VPMUCore *core, uint64_t addr, const void *buf,
                      size_t len)
{
    Span span;

    if (!probe_span(core, addr, len, MMU_DATA_STORE, &span)) {
        return false;
    }
    /* Other vCPUs must see a record before the index that covers it. */
    smp_wmb();
    memcpy(span.first, buf, span.first_len);
    memcpy(span.second, buf + span.first_len, len - span.first_len);
    return true;
}

static uint64_t tcg_get_tsc(const VPMUCore *core)
{
    return cpus_get_elapsed_ticks();
}

static bool tcg_deliver_pmi(VPMUCore *core, bool then_mask)
{
    APICCommonState *apic = env_archcpu(env_of(core))->apic_state;

    vpmu_vcpu_of(core)->is_pmi_sent = true;
    BQL_LOCK_GUARD();
    return apic && apic_deliver_pmi(apic, then_mask);
}

static void tcg_deliver_extended(VPMUCore *core, uint32_t entry)
{
    APICCommonState *apic = env_archcpu(env_of(core))->apic_state;

    vpmu_vcpu_of(core)->is_pmi_sent = true;
    BQL_LOCK_GUARD();
    if (apic) {
        apic_deliver_extended_lvt(apic, entry);
    }
}

static const VPMUHostOps tcg_host = {
    .settle = tcg_settle,
    .replay = tcg_replay,
    .get_context = tcg_get_context,
    .get_registers = tcg_get_registers,
    .get_xmm = tcg_get_xmm,
    .read = tcg_read,
    .write = tcg_write,
    .write_physical = vpmu_write_ram,
    .deliver_pmi = tcg_deliver_pmi,
    .deliver_extended = tcg_deliver_extended,
    .get_time = vpmu_get_time,
    .get_tsc = tcg_get_tsc,
    .note = vpmu_trace_note,
};

void vpmu_tcg_halted(VPMUVcpu *vcpu)
{
    if (!vpmu_core_halt(&vcpu->core)) {
        timer_mod(vcpu->halt_timer, vcpu->core.next_pmi_time);
    }
}

static void retry_if_halted(CPUState *cpu, run_on_cpu_data vcpu)
{
    if (cpu->halted) {
        vpmu_tcg_halted(vcpu.host_ptr);
    }
}

static void on_halt_timer(void *opaque)
{
    VPMUVcpu *vcpu = opaque;

    if (vcpu->cpu) {
        async_run_on_cpu(vcpu->cpu, retry_if_halted, RUN_ON_CPU_HOST_PTR(vcpu));
    }
}

static void copy_geometry(X86CPU *cpu, VPMUGeometry *geometry)
{
    const CPUCaches *info = &cpu->env.cache_info;
    const CPUCacheInfo *caches[] = {
        [VPMU_L1D] = info->l1d_cache,
        [VPMU_L1I] = info->l1i_cache,
        [VPMU_L2] = info->l2_cache,
        [VPMU_L3] = cpu->enable_l3_cache ? info->l3_cache : NULL,
    };

    for (unsigned id = 0; id < ARRAY_SIZE(caches); id++) {
        if (caches[id]) {
            geometry[id].sets = caches[id]->sets;
            geometry[id].ways = caches[id]->associativity;
        }
    }
}

static void tcg_attach(VPMUVcpu *vcpu)
{
    VPMUWords *hot = &vcpu->cpu->neg.vpmu;

    QEMU_BUILD_BUG_ON(ARRAY_SIZE(hot->words) != VPMU_CONTEXTS);
    vpmu_budget_init(&vcpu->budget, &vcpu->core, hot->words,
                     vcpu->device->lane_limit);
    hot->guards = UINT64_MAX;
    copy_geometry(X86_CPU(vcpu->cpu), vcpu->core.models.geometry);
    if (!vcpu->halt_timer) {
        vcpu->halt_timer =
            timer_new_ns(QEMU_CLOCK_VIRTUAL, on_halt_timer, vcpu);
    }
}

/* The vCPU may have halted at the source with a PMI held back. */
static void tcg_loaded(VPMUVcpu *vcpu)
{
    vcpu->handler_clock = (VPMUHandlerClock) { };
    if (vcpu->cpu && vpmu_core_has_pmi_in_flight(&vcpu->core)) {
        timer_mod(vcpu->halt_timer, 0);
    }
}

const VPMUBackend vpmu_tcg_backend = {
    .host = &tcg_host,
    .attach = tcg_attach,
    .loaded = tcg_loaded,
};
