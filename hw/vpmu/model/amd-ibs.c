/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Instruction-based sampling.  Each of its two units is a hidden counter, whose
 * status bit is the unit's valid bit.  An op, and a fetch, is an instruction.
 */

#include "amd.h"

#define MAX_COUNT VPMU_BITS(15, 0)      /* in units of 16 */
#define MAX_COUNT_SHIFT 4

#define OP_CTL_COUNT_OPS VPMU_BIT(19)
#define OP_CTL_MAX_COUNT_HIGH VPMU_BITS(26, 20)
#define FETCH_CTL_COMPLETE VPMU_BIT(50)
#define FETCH_CTL_RANDOMIZE VPMU_BIT(57)

#define DATA_RETURN VPMU_BIT(34)
#define DATA_TAKEN VPMU_BIT(35)
#define DATA_MISPREDICTED VPMU_BIT(36)
#define DATA_BRANCH VPMU_BIT(37)
#define DATA2_FROM_L3 2
#define DATA2_FROM_MEMORY 3
#define DATA3_LOAD VPMU_BIT(0)
#define DATA3_STORE VPMU_BIT(1)
#define DATA3_TLB_MISS VPMU_BITS(3, 2)
#define DATA3_L1_MISS VPMU_BIT(7)
#define DATA3_ADDRESS_VALID VPMU_BIT(17)
#define DATA3_L2_MISS VPMU_BIT(20)
#define DATA3_LATENCY_SHIFT 32

#define APIC_EXTENDED_LVT 0x50          /* IBS has the first of its entries */
#define LVT_MASKED VPMU_BIT(16)
#define LVT_BITS (VPMU_BITS(10, 0) | LVT_MASKED)

typedef struct Unit {
    VPMURegister control;
    uint64_t enable, valid, other_bits;
    /* The current count is in the control too. */
    uint64_t count_bits;
    unsigned count_shift, count_unit_shift;
} Unit;

static const Unit *unit_of(unsigned counter)
{
    static const Unit fetch = {
        VPMU_REG_IBS_FETCH_CTL, VPMU_BIT(48), VPMU_BIT(49), FETCH_CTL_RANDOMIZE,
        VPMU_BITS(31, 16), 16, 4
    }, op = {
        VPMU_REG_IBS_OP_CTL, VPMU_BIT(17), VPMU_BIT(18),
        OP_CTL_COUNT_OPS | OP_CTL_MAX_COUNT_HIGH, VPMU_BITS(58, 32), 32, 0
    };

    return counter == VPMU_IBS_OP ? &op : &fetch;
}

static uint64_t period_of(const VPMUCore *core, unsigned counter)
{
    uint64_t control = core->state.regs[unit_of(counter)->control];

    return (control & MAX_COUNT) << MAX_COUNT_SHIFT |
           (counter == VPMU_IBS_OP ? control & OP_CTL_MAX_COUNT_HIGH : 0);
}

uint64_t vpmu_ibs_read_control(const VPMUCore *core, unsigned n)
{
    const Unit *unit = unit_of(n);
    uint64_t count = (core->state.counts[n] + period_of(core, n)) &
                     vpmu_count_mask(core->config);
    uint64_t value = core->state.regs[unit->control];

    if (core->state.regs[VPMU_REG_GLOBAL_STATUS] & VPMU_BIT(n)) {
        value |= unit->valid | (n == VPMU_IBS_FETCH ? FETCH_CTL_COMPLETE : 0);
        /* The op count rolls over, and the fetch count stays. */
        count = n == VPMU_IBS_OP ? 0 : count;
    }
    return value | (count >> unit->count_unit_shift << unit->count_shift &
                    unit->count_bits);
}

bool vpmu_ibs_write_control(VPMUCore *core, unsigned n, uint64_t value)
{
    const Unit *unit = unit_of(n);
    uint64_t count = (value & unit->count_bits) >> unit->count_shift
                     << unit->count_unit_shift;
    uint64_t period;

    core->state.regs[unit->control] =
        value & (MAX_COUNT | unit->enable | unit->other_bits);
    period = period_of(core, n);
    vpmu_counter_set(core, n, MIN(count, MAX(period, 1) - 1) - period);
    if (value & unit->valid) {
        core->state.regs[VPMU_REG_GLOBAL_STATUS] |= VPMU_BIT(n);
    } else {
        core->state.regs[VPMU_REG_GLOBAL_STATUS] &= ~VPMU_BIT(n);
        vpmu_pmi_acknowledge(core, VPMU_BIT(n));
    }
    return true;
}

void vpmu_ibs_derive(VPMUCore *core)
{
    VPMUDerived *derived = &core->derived;

    VPMU_FOR_EACH_BIT(n, VPMU_IBS_COUNTERS) {
        uint64_t control = core->state.regs[unit_of(n)->control];
        bool cycles = n == VPMU_IBS_OP && !(control & OP_CTL_COUNT_OPS);

        if ((control & unit_of(n)->enable) && period_of(core, n)) {
            vpmu_counter_program(
                core, n, cycles ? AMD_CYCLES : AMD_INSTRUCTIONS,
                PERFEVTSEL_USR | PERFEVTSEL_OS | PERFEVTSEL_INT, VPMU_ANYWHERE);
        }
    }
    derived->tagging = derived->programmed & VPMU_IBS_COUNTERS;
    derived->running |=
        derived->tagging & ~core->state.regs[VPMU_REG_GLOBAL_STATUS];
}

static void tag_branch(uint64_t *regs, const VPMUInsn *insn)
{
    const VPMUTrace *branch = &insn->traces[VPMU_SLOT_BRANCH];
    VPMUOutcome kind = vpmu_trace_kind(branch);
    bool taken = branch->tag && kind != VPMU_OUT_NOT_TAKEN;

    regs[VPMU_REG_IBS_OP_DATA] =
        (branch->tag ? DATA_BRANCH : 0) | (taken ? DATA_TAKEN : 0) |
        (kind == VPMU_OUT_RETURN ? DATA_RETURN : 0) |
        (insn->outcomes[VPMU_OUT_MISPREDICT] ? DATA_MISPREDICTED : 0);
    regs[VPMU_REG_IBS_BRANCH_TARGET] = taken ? vpmu_trace_target(branch) : 0;
}

static void tag_data(uint64_t *regs, VPMUDataSource data)
{
    uint64_t data3 = DATA3_ADDRESS_VALID |
                     (data.is_store ? DATA3_STORE : DATA3_LOAD) |
                     (data.missed_tlb ? DATA3_TLB_MISS : 0) |
                     (data.level > 2 ? DATA3_L2_MISS : 0);

    if (data.level > 1) {
        data3 |= DATA3_L1_MISS | (uint64_t)data.latency << DATA3_LATENCY_SHIFT;
    }
    regs[VPMU_REG_IBS_OP_DATA2] =
        data.level > 3 ? DATA2_FROM_MEMORY : data.level > 2 ? DATA2_FROM_L3 : 0;
    regs[VPMU_REG_IBS_OP_DATA3] = data.exists ? data3 : 0;
    regs[VPMU_REG_IBS_DC_ADDRESS] = data.address;
}

void vpmu_ibs_tag(VPMUCore *core, uint64_t counters, const VPMUInsn *insn)
{
    uint64_t *regs = core->state.regs;

    if (counters & VPMU_BIT(VPMU_IBS_FETCH)) {
        regs[VPMU_REG_IBS_FETCH_ADDRESS] = insn->ip;
    }
    if (counters & VPMU_BIT(VPMU_IBS_OP)) {
        regs[VPMU_REG_IBS_OP_RIP] = insn->ip;
        tag_branch(regs, insn);
        tag_data(regs, vpmu_data_source(core, insn, false));
    }
    /* A unit stands still while its sample is valid. */
    vpmu_core_update(core);
}

static uint32_t lvt_entry(const VPMUCore *core)
{
    return (core->state.regs[VPMU_REG_IBS_LVT] ^ LVT_MASKED) & LVT_BITS;
}

bool vpmu_ibs_deliver(VPMUCore *core)
{
    if (lvt_entry(core) & LVT_MASKED) {
        return false;
    }
    core->host->deliver_extended(core, lvt_entry(core));
    return true;
}

bool vpmu_core_read_apic(const VPMUCore *core, unsigned index, uint32_t *value)
{
    *value = lvt_entry(core);
    return core->config->ibs && index == APIC_EXTENDED_LVT;
}

bool vpmu_core_write_apic(VPMUCore *core, unsigned index, uint32_t value)
{
    if (!core->config->ibs || index != APIC_EXTENDED_LVT) {
        return false;
    }
    core->state.regs[VPMU_REG_IBS_LVT] = (value ^ LVT_MASKED) & LVT_BITS;
    vpmu_core_lvtpc_written(core);
    return true;
}
