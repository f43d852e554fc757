/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * vpmu at run time under TCG: refills, parked instructions, translation modes
 * and the instructions that reach the PMU.  docs/internals.md has the design.
 */

#include "qemu/osdep.h"
#include "accel/tcg/cpu-loop.h"
#include "cpu.h"
#include "exec/cpu-common.h"
#include "exec/helper-proto.h"
#include "exec/icount.h"
#include "helper-tcg.h"
#include "hw/vpmu/vpmu.h"
#include "qemu/memalign.h"
#include "vpmu.h"

/*
 * Guests stop their counters at every context switch.  Following that would
 * run two translations of the same code in turn, so a mode lingers for this
 * many refills: some tens of millions of instructions.
 */
#define IDLE_REFILLS 4096

/* COUNT, and then a mode for each stream. */
static const uint32_t mode_flags[1 + VPMU_STREAMS] = {
    HF_VPMU_COUNT_MASK, HF_VPMU_DATA_MASK, HF_VPMU_BRANCH_MASK
};

static unsigned wanted_modes(const VPMUCore *core)
{
    return vpmu_core_needs_work(core) | core->derived.streams << 1;
}

static void open_log(CPUX86State *env, unsigned stream)
{
    VPMUTrace **log = &env->vpmu.vcpu->logs[stream];

    if (!*log) {
        *log = qemu_memalign(2 * X86_VPMU_LOG_BYTES, 2 * X86_VPMU_LOG_BYTES);
    }
    env->vpmu.cursors[stream] = env->vpmu.cursors[stream] ?: *log;
}

/*
 * A mode may change only where control next leaves unlinked, or blocks of two
 * modes would be chained for good.
 */
static void update_modes(CPUX86State *env)
{
    VPMUVcpu *vcpu = env->vpmu.vcpu;
    unsigned wanted = wanted_modes(&vcpu->core);
    uint32_t modes = 0;

    for (unsigned mode = 0; mode < ARRAY_SIZE(mode_flags); mode++) {
        if (wanted & BIT(mode)) {
            vcpu->lingering[mode] = IDLE_REFILLS;
        }
        if (vcpu->lingering[mode]) {
            modes |= mode_flags[mode] | HF_VPMU_COUNT_MASK;
            if (mode) {
                open_log(env, mode - 1);
            }
        }
    }
    if (modes && (vcpu->steps_left || vcpu->device->force_step)) {
        modes |= HF_VPMU_STEP_MASK;
    } else if (modes && vcpu->budget.is_checking) {
        modes ^= HF_VPMU_STEP_MASK | HF_VPMU_COUNT_MASK;
    }
    env->hflags = (env->hflags & ~HF_VPMU_MODES_MASK) | modes;
}

/* Returns whether a mode has had its time. */
static bool age_modes(VPMUVcpu *vcpu)
{
    unsigned wanted = wanted_modes(&vcpu->core);
    bool over = false;

    for (unsigned mode = 0; mode < ARRAY_SIZE(mode_flags); mode++) {
        if (vcpu->lingering[mode] && !(wanted & BIT(mode))) {
            over |= --vcpu->lingering[mode] == 0;
        }
    }
    return over;
}

/* Logs exist only once a stream has been wanted. */
static void replay_logs(CPUX86State *env)
{
    if (env->vpmu.vcpu->logs[VPMU_STREAM_DATA] ||
        env->vpmu.vcpu->logs[VPMU_STREAM_BRANCHES]) {
        vpmu_tcg_replay(env->vpmu.vcpu);
    }
}

/* The block does not run.  With CF_PCREL, EIP still points at it. */
static G_NORETURN void leave_before_block(CPUState *cpu, uint32_t insns)
{
    if (icount_enabled()) {
        cpu->neg.icount_decr.u16.low += insns;
    }
    cpu_loop_exit_noexc(cpu);
}

/* The first step also takes in the instructions that are safe. */
static void start_stepping(CPUX86State *env, uint64_t cost, uint32_t insns)
{
    VPMUVcpu *vcpu = env->vpmu.vcpu;
    CPUState *cpu = env_cpu(env);
    unsigned safe = x86_vpmu_is_stepping(env->hflags) ? 0 :
        vpmu_budget_safe_insns(&vcpu->budget, x86_vpmu_context(env->hflags),
                               cost);

    if (safe) {
        cpu->cflags_next_tb = cpu->tcg_cflags | (safe + 1);
    }
    /* No further, or a lane that is not draining would hold us here. */
    vcpu->steps_left = insns - safe;
}

/* Called before a block's first instruction, when its test has failed. */
void helper_vpmu_refill(CPUX86State *env, uint64_t cost, uint32_t insns)
{
    VPMUVcpu *vcpu = env->vpmu.vcpu;
    CPUState *cpu = env_cpu(env);
    unsigned context = x86_vpmu_context(env->hflags);

    if (qatomic_read(&cpu->neg.vpmu.guards) != vpmu_budget_guards()) {
        /* The barrier pairs with vpmu_request_exit(). */
        qatomic_set_mb(&cpu->neg.vpmu.guards, vpmu_budget_guards());
        if (cpu_loop_exit_requested(cpu)) {
            leave_before_block(cpu, insns);
        }
    }
    replay_logs(env);
    if (!age_modes(vcpu)) {
        if (vpmu_budget_refill(&vcpu->budget, context, cost)) {
            return;
        }
        start_stepping(env, cost, insns);
    }
    update_modes(env);
    leave_before_block(cpu, insns);
}

/* Hardware filters a far branch by the ring in which it ends. */
static VPMUTrace far_branch(CPUX86State *env, uint64_t from)
{
    return (VPMUTrace) {
        from, vpmu_trace_tag(VPMU_OUT_FAR, x86_vpmu_context(env->hflags),
                             x86_vpmu_linear_ip(env) - from)
    };
}

static VPMUInsn describe_parked(CPUX86State *env)
{
    const X86VPMUParked *parked = &env->vpmu.parked;
    VPMUInsn insn = {
        .ip = parked->ip,
        .context = parked->context,
        .casts_shadow = env->hflags & HF_INHIBIT_IRQ_MASK,
    };

    memcpy(insn.traces, parked->traces, sizeof(insn.traces));
    return insn;
}

/* The entries cost their lanes a unit each, as those of a block do. */
static void log_parked(CPUX86State *env)
{
    for (unsigned slot = 0; slot < VPMU_SLOTS_PER_INSN; slot++) {
        const VPMUTrace *trace = &env->vpmu.parked.traces[slot];
        unsigned stream = vpmu_stream_of(slot);
        uintptr_t cursor =
            (uintptr_t)env->vpmu.cursors[stream] & ~X86_VPMU_LOG_BYTES;

        if (trace->tag && (env->hflags & mode_flags[1 + stream])) {
            *(VPMUTrace *)cursor = *trace;
            env->vpmu.cursors[stream] = (VPMUTrace *)cursor + 1;
        }
    }
}

void helper_vpmu_element(CPUX86State *env)
{
    VPMUInsn insn = describe_parked(env);

    replay_logs(env);
    vpmu_core_element(&env->vpmu.vcpu->core, &insn);
}

/* An access to a register empties the words, but a deadline is seldom near. */
static bool find_room(CPUX86State *env, uint64_t cost)
{
    VPMUBudget *budget = &env->vpmu.vcpu->budget;
    unsigned context = env->vpmu.parked.context;

    if (!budget->is_checking && vpmu_budget_charge(budget, context, cost)) {
        return true;
    }
    replay_logs(env);
    return !budget->is_checking && !x86_vpmu_is_stepping(env->hflags) &&
           vpmu_budget_recharge(budget, context, cost);
}

static bool retire_alone(CPUX86State *env, uint64_t cost)
{
    VPMUInsn insn = describe_parked(env);

    return vpmu_budget_retire(&env->vpmu.vcpu->budget, cost, &insn);
}

/* Returns whether it met a deadline. */
static bool charge_parked(CPUX86State *env, uint64_t cost)
{
    X86VPMUParked *parked = &env->vpmu.parked;

    if (parked->is_far_branch) {
        parked->traces[VPMU_SLOT_BRANCH] = far_branch(env, parked->ip);
    }
    if (!find_room(env, cost)) {
        return retire_alone(env, cost);
    }
    log_parked(env);
    return false;
}

void helper_vpmu_retire(CPUX86State *env)
{
    VPMUVcpu *vcpu = env->vpmu.vcpu;
    uint64_t cost = env->vpmu.parked.cost;

    env->vpmu.parked.cost = 0;
    if (cost && charge_parked(env, cost)) {
        vcpu->steps_left = 0;
    } else if (vcpu->steps_left) {
        vcpu->steps_left--;
    }
    update_modes(env);
}

void helper_vpmu_single_step(CPUX86State *env, uint32_t has_branched)
{
    if (vpmu_core_take_single_step(&env->vpmu.vcpu->core, has_branched)) {
        helper_single_step(env);
    }
}

void x86_vpmu_unwind(CPUX86State *env, uint32_t tb_flags, uint64_t refund)
{
    /* Not env->hflags: a far transfer or VMRUN can change them, then fail. */
    env_cpu(env)->neg.vpmu.words[x86_vpmu_context(tb_flags)] += refund;
    env->vpmu.parked.cost = 0;
}

/* HLT, PAUSE, INT1 and their like complete and then leave by a long jump. */
static void retire_if_completed(CPUX86State *env)
{
    if (env->vpmu.parked.cost && !env->vpmu.parked.strict) {
        helper_vpmu_retire(env);
    }
}

void x86_vpmu_before_exception(CPUX86State *env)
{
    retire_if_completed(env);
    /* INT n is not complete until it is delivered, which may fault. */
    if (env_cpu(env)->exception_index == EXCP_VMEXIT ||
        !env->exception_is_int) {
        env->vpmu.parked.cost = 0;
    }
}

void x86_vpmu_after_exception(CPUX86State *env)
{
    if (env->vpmu.parked.cost) {
        helper_vpmu_retire(env);
    }
}

static void enter_pmi_handler(CPUX86State *env, uint64_t from)
{
    VPMUVcpu *vcpu = env->vpmu.vcpu;

    vcpu->is_pmi_sent = false;
    /* Under icount, a handler's time is that of its instructions already. */
    if (vcpu->device->hide_handler_time && !icount_enabled()) {
        vpmu_handler_clock_enter(&vcpu->handler_clock, cpu_get_tsc(env), from);
    }
}

void x86_vpmu_interrupted(CPUX86State *env, uint64_t from)
{
    if (env->vpmu.vcpu->is_pmi_sent && (env->hflags2 & HF2_NMI_MASK) &&
        env_cpu(env)->exception_index < 0) {
        enter_pmi_handler(env, from);
    }
    /* INT n has yet to retire, and will as a branch. */
    if (!env->vpmu.parked.cost) {
        VPMUTrace branch = far_branch(env, from);

        vpmu_core_interrupted(&env->vpmu.vcpu->core, &branch);
    }
}

/* The logs hold addresses of the space that is being left. */
void x86_vpmu_before_cr3_write(CPUX86State *env)
{
    replay_logs(env);
}

/* INIT, reset and migration all overwrite hflags, and all come through here. */
void x86_vpmu_exec_enter(CPUX86State *env)
{
    if (env_cpu(env)->exception_index < 0) {
        env->vpmu.parked.cost = 0;
    }
    vpmu_core_start_clock(&env->vpmu.vcpu->core);
    update_modes(env);
}

/* Whoever stopped the vCPU finds nothing parked, and the ledger up to date. */
void x86_vpmu_exec_exit(CPUX86State *env)
{
    VPMUCore *core = &env->vpmu.vcpu->core;

    retire_if_completed(env);
    if (env_cpu(env)->halted) {
        vpmu_core_stop_clock(core);
        vpmu_tcg_halted(env->vpmu.vcpu);
    }
    vpmu_core_look_for_drain(core);
}

static bool finish_access(CPUX86State *env, VPMUAccess access, uintptr_t ra)
{
    if (access == VPMU_ACCESS_FAULT) {
        raise_exception_ra(env, EXCP0D_GPF, ra);
    }
    return access == VPMU_ACCESS_DONE;
}

static bool finish_read(CPUX86State *env, VPMUAccess access, uint64_t value,
                        uintptr_t ra)
{
    if (!finish_access(env, access, ra)) {
        return false;
    }
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
    return true;
}

bool x86_vpmu_rdmsr(CPUX86State *env, uintptr_t ra)
{
    VPMUCore *core = &env->vpmu.vcpu->core;
    uint32_t index = env->regs[R_ECX];
    VPMUAccess access = VPMU_ACCESS_DONE;
    uint64_t value = 0;

    if (index == MSR_IA32_MISC_ENABLE) {
        value = vpmu_misc_enable(core->config, env->msr_ia32_misc_enable);
    } else if (index == MSR_IA32_XSS && x86_vpmu_has_xsaves(env)) {
        value = env->xss;
    } else {
        access = vpmu_core_rdmsr(core, index, &value);
    }
    return finish_read(env, access, value, ra);
}

bool x86_vpmu_wrmsr(CPUX86State *env, uintptr_t ra)
{
    uint64_t value = deposit64(env->regs[R_EAX], 32, 32, env->regs[R_EDX]);

    if ((uint32_t)env->regs[R_ECX] == MSR_IA32_XSS &&
        x86_vpmu_has_xsaves(env)) {
        if (value & ~XSTATE_ARCH_LBR_MASK) {
            raise_exception_ra(env, EXCP0D_GPF, ra);
        }
        env->xss = value;
        return true;
    }
    return finish_access(env, vpmu_core_wrmsr(&env->vpmu.vcpu->core,
                                              env->regs[R_ECX], value), ra);
}

void x86_vpmu_rdtsc(CPUX86State *env, uint64_t *value)
{
    *value -= vpmu_handler_clock_read(&env->vpmu.vcpu->handler_clock,
                                      *value - env->tsc_offset,
                                      env->eflags & IF_MASK);
}

void x86_vpmu_iret(CPUX86State *env)
{
    VPMUHandlerClock *clock = &env->vpmu.vcpu->handler_clock;

    if (vpmu_handler_clock_return(clock, x86_vpmu_linear_ip(env),
                                  env->eflags & IF_MASK)) {
        vpmu_handler_clock_leave(clock, cpu_get_tsc(env));
    }
}

bool x86_vpmu_rdpmc(CPUX86State *env, uintptr_t ra)
{
    uint64_t value = 0;
    VPMUAccess access = vpmu_core_rdpmc(&env->vpmu.vcpu->core,
                                        env->regs[R_ECX], &value);

    return finish_read(env, access, value, ra);
}
