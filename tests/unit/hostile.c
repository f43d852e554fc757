/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A guest that writes anything anywhere, with every fault armed.  The
 * sanitizers, the model's assertions and the machine's are the judges.
 */

#include "machine.h"

static const char all_faults[] =
    "pmi-delay:insns=9:prob=.2+pmi-drop:prob=.1+pmi-spurious:insns=3:prob=.1+"
    "pmi-extra-status:mask=0xf0000000000f0:prob=.1+pebs-collision:prob=.2+"
    "pebs-zero-status:prob=.1+pebs-extra-status:prob=.1+pebs-drop:prob=.1+"
    "pebs-burst:count=9:prob=.1+pebs-stale-config+pebs-late-record:prob=.5+"
    "reoverflow:count=3:prob=.2+bios-owns-counter:mask=0x100000002";

uint64_t script_take(Script *script, size_t bytes)
{
    uint64_t value = 0;

    while (bytes-- && script->next < script->end) {
        value = value << 8 | *script->next++;
    }
    return value;
}

#define PICK(script, ...) ({                                                \
    const uint64_t choices[] = { __VA_ARGS__ };                             \
    choices[script_take(script, 1) % G_N_ELEMENTS(choices)];                \
})

static uint64_t some_event(const Machine *m, Script *script)
{
    const VPMUEvent *event = m->config.profile->events;

    for (unsigned n = script_take(script, 1) % 64; n && event[1].quantity;
         n--) {
        event++;
    }
    return event->code;
}

/* Mostly values that a register might accept, or the run would go nowhere. */
static uint64_t some_value(Machine *m, Script *script)
{
    uint64_t bits = script_take(script, 8);

    return PICK(
        script, bits, bits & 0x3, bits & 0xf, bits & 0x1000f00000003,
        bits & 0x700000003, bits & 0xbbb, bits & 0xbbbb, bits & 0x7f020f,
        WRAP(m) - 1 - bits % 9, WRAP(m) - 1 - bits % 9, RAM_START,
        RAM_START + (bits & 0x3ff0f),
        (bits & (EDGE | INVERT | CMASK | INT)) | INSNS | USR | OS | ENABLE,
        (bits & (ADAPTIVE | INT | USR)) | some_event(m, script) | OS | ENABLE,
        (bits & (BIT(62) | BIT(61) | BIT(49))) | BIT(63) | 0xfffffffe,
        (bits & 0x1f000001ff0) | BIT(32), bits & 0x5fc1, bits & 0x10000000a0003,
        bits & 0x3ff, bits & 0x7f000f, (bits & 0x30000000e0003) | 1,
        m->core.state.regs[VPMU_REG_GLOBAL_STATUS]);
}

static uint32_t some_register(const Machine *m, Script *script)
{
    unsigned any = script_take(script, 2), n = any % 2;

    if (!is_intel(m->config.profile)) {
        return PICK(script, AMD_CTL0 + n, AMD_CTR0 + n, 0xc0010200 + any % 16,
                    0xc0000300 + any % 4, 0xc000010e + n, 0xc0011030 + any % 12,
                    DEBUGCTL, 0xc0010300 + any % 34,
                    0xc0010000 + any % 0x2000);
    }
    return PICK(script, PMC0 + n, PMC0 + n, EVTSEL0 + n, EVTSEL0 + n, DEBUGCTL,
                FIXED0 + 3 * n, FIXED_CTRL, GLOBAL_CTRL, STATUS_RESET,
                STATUS_SET, PEBS_ENABLE, DATA_CFG, PEBS_BASE, PEBS_INDEX,
                FULL_PMC0, DS_AREA, GP0_CTR, GP0_CFG_C, FX0_CFG_C, PERF_METRICS,
                0x1c8 + n, 0x14ce + n, 0x3f6, 0x1a6, any % 0x2000);
}

static void do_work(Machine *m, Script *script)
{
    const uint64_t block[] = { insn_cost(2), insn_cost(24), insn_cost(4) };
    uint64_t amount = script_take(script, 4);

    if (m->config.source == VPMU_SOURCE_TCG) {
        vpmu_core_start_clock(&m->core);
        m->tsc += amount;
        run_block(m, block, 1 + amount % G_N_ELEMENTS(block));
        run_traced(m, amount / 4 % (VPMU_OUT_FAR + 1),
                   amount << (amount >> 8) % 64);
    } else {
        const uint64_t events[VPMU_COUNTERS] = {
            amount, amount % 9, [VPMU_FIRST_FIXED + 1] = amount << 20
        };

        vpmu_core_catch_up(&m->core, events, amount);
    }
    m->time += amount % 1000;
}

static void do_something(Machine *m, Script *script)
{
    unsigned action = script_take(script, 1);
    uint64_t value;

    if (action < 150) {
        uint32_t index = some_register(m, script);

        write_faults(m, index, some_value(m, script));
        read_faults(m, index);
    } else if (action < 225) {
        do_work(m, script);
    } else if (action < 233) {
        value = some_value(m, script);
        memcpy(m->ram + 8 * (script_take(script, 1) % 12), &value, 8);
    } else if (action < 238 && m->config.pebs) {
        set_up_buffer(m);
    } else if (action < 246) {
        m->context = PICK(script, 0, 1, 0, 1, 2, 4, 5);
        m->lvtpc_masked = action % 2;
        vpmu_core_lvtpc_written(&m->core);
        vpmu_core_write_apic(&m->core, 0x50, action % 2 << 16);
    } else if (action < 248) {
        vpmu_core_rdpmc(&m->core, script_take(script, 4) & 0xe000002f, &value);
    } else if (action < 251) {
        vpmu_core_stop_clock(&m->core);
        vpmu_core_halt(&m->core);
    } else if (action < 255) {
        /* Whatever a guest can bring about must migrate. */
        vpmu_budget_settle(&m->budget);
        g_assert_null(vpmu_core_load(&m->core, &m->core.state,
                                     &m->core.ledger));
    } else if (script_take(script, 1) < 64) {
        vpmu_core_reset(&m->core);
    }
}

Machine *hostile_machine(const VPMUProfile *profile, Script *script)
{
    unsigned choices = script_take(script, 1);
    VPMUSettings settings = VPMU_DEFAULT_SETTINGS;
    Machine *m;

    settings.skid = choices & 1 ? 5 : 0;
    settings.pebs_timing = choices & 2 ? (char *)"next" : NULL;
    settings.max_pmi_rate = choices & 4 ? 1000000 : 0;
    settings.deny_events = choices & 8 ? (char *)"branches" : NULL;
    m = new_machine_with(profile, settings, choices & 16 && !profile->under_kvm
                         ? VPMU_SOURCE_PERF : VPMU_SOURCE_TCG);
    arm_faults(m, choices & 32 ? "" : all_faults, 0);
    return m;
}

size_t hostile_run(Machine *m, Script *script)
{
    size_t operations = 0;

    for (; script->next < script->end; operations++) {
        do_something(m, script);
    }
    return operations;
}
