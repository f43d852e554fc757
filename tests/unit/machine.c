/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A machine made of variables, around one PMU core.
 */

#include "machine.h"

static Machine *machine_of(VPMUCore *core)
{
    return (Machine *)core;
}

static void host_settle(VPMUCore *core)
{
    vpmu_budget_settle(&machine_of(core)->budget);
}

/* This host reports each trace at once. */
static void host_replay(VPMUCore *core)
{
}

static unsigned host_get_context(VPMUCore *core)
{
    return machine_of(core)->context;
}

static void host_get_registers(VPMUCore *core, VPMURegisters *regs)
{
    *regs = (VPMURegisters) {
        .flags = 0x202, .ip = machine_of(core)->ip, .tsc = 0x7777,
        .are_nmis_blocked = machine_of(core)->are_nmis_blocked,
    };
    for (unsigned i = 0; i < G_N_ELEMENTS(regs->gprs); i++) {
        regs->gprs[i] = 0x100 + i;
    }
}

static void host_get_xmm(VPMUCore *core, uint64_t xmm[32])
{
    for (unsigned i = 0; i < 32; i++) {
        xmm[i] = 0x200 + i;
    }
}

static uint8_t *find_ram(VPMUCore *core, uint64_t addr, size_t len)
{
    return addr - RAM_START <= RAM_SIZE - len
           ? machine_of(core)->ram + (addr - RAM_START) : NULL;
}

static bool host_read(VPMUCore *core, uint64_t addr, void *buf, size_t len)
{
    const uint8_t *ram = find_ram(core, addr, len);

    return ram && memcpy(buf, ram, len);
}

static bool store(VPMUCore *core, uint64_t addr, const void *buf, size_t len)
{
    uint8_t *ram = find_ram(core, addr, len);

    return ram && memcpy(ram, buf, len);
}

static bool is_within(uint64_t addr, size_t len, uint64_t start, uint64_t end)
{
    return start <= addr && addr <= end && len <= end - addr;
}

/* Every test has this property: no write but to a buffer or to its index. */
static bool host_write(VPMUCore *core, uint64_t addr, const void *buf,
                       size_t len)
{
    uint64_t area = core->state.regs[VPMU_REG_DS_AREA];
    bool allowed = false;

    for (uint64_t fields = area; fields - area < 64; fields += 32) {
        uint64_t words[3];      /* base, index and maximum */

        allowed |= (addr == fields + 8 && len == 8) ||
                   (host_read(core, fields, words, sizeof(words)) &&
                    is_within(addr, len, words[0], words[2]));
    }
    g_assert_true(allowed);
    return store(core, addr, buf, len);
}

static bool host_write_physical(VPMUCore *core, uint64_t addr, const void *buf,
                                size_t len)
{
    uint64_t reg = core->state.regs[VPMU_REG_PEBS_BASE], base = reg & ~0xfff;

    g_assert_true(is_within(addr, len, base, base + (0x1000ull << (reg & 15))));
    return store(core, addr, buf, len);
}

static bool host_deliver_pmi(VPMUCore *core, bool then_mask)
{
    Machine *m = machine_of(core);

    if (m->lvtpc_masked) {
        return false;
    }
    m->pmis++;
    m->pmi_would_mask = then_mask;
    m->pmi_ip = m->ip;
    return true;
}

static void host_deliver_extended(VPMUCore *core, uint32_t entry)
{
    Machine *m = machine_of(core);

    m->extended_interrupts++;
    m->extended_entry = entry;
}

static int64_t host_get_time(VPMUCore *core)
{
    return machine_of(core)->time;
}

static uint64_t host_get_tsc(const VPMUCore *core)
{
    return ((const Machine *)core)->tsc;
}

static void host_note(VPMUCore *core, VPMUNote note, uint64_t a, uint64_t b)
{
}

static const VPMUHostOps host = {
    .settle = host_settle,
    .replay = host_replay,
    .get_context = host_get_context,
    .get_registers = host_get_registers,
    .get_xmm = host_get_xmm,
    .read = host_read,
    .write = host_write,
    .write_physical = host_write_physical,
    .deliver_pmi = host_deliver_pmi,
    .deliver_extended = host_deliver_extended,
    .get_time = host_get_time,
    .get_tsc = host_get_tsc,
    .note = host_note,
};

bool is_intel(const VPMUProfile *profile)
{
    return vpmu_profile_suits_vendor(profile, "GenuineIntel");
}

static GSList *machines;

static void free_machine(void *machine)
{
    vpmu_models_stop(&((Machine *)machine)->core.models);
    g_free(machine);
}

void free_machines(void)
{
    g_clear_slist(&machines, free_machine);
}

Machine *new_machine_with(const VPMUProfile *profile, VPMUSettings settings,
                          VPMUSource source)
{
    Machine *m = g_new0(Machine, 1);
    VPMUMachine machine = {
        .linear_address_bits = 48,
        .kvm = source != VPMU_SOURCE_TCG,
        .auto_source = source,
    };

    machines = g_slist_prepend(machines, m);
    settings.profile = (char *)profile->name;
    g_strlcpy(machine.vendor, vpmu_profile_vendor(profile),
              sizeof(machine.vendor));
    g_assert_true(vpmu_config_resolve(&m->config, &settings, &machine, NULL));
    vpmu_budget_init(&m->budget, &m->core, m->words, 0);
    vpmu_core_init(&m->core, &m->config, &host);
    m->core.models.geometry[VPMU_L1D] = (VPMUGeometry) { L1_SETS, L1_WAYS };
    m->core.models.geometry[VPMU_L1I] = (VPMUGeometry) { L1_SETS, L1_WAYS };
    m->core.models.geometry[VPMU_L2] = (VPMUGeometry) { L1_SETS, L2_WAYS };
    m->core.models.geometry[VPMU_L3] = (VPMUGeometry) { L1_SETS, L3_WAYS };
    m->context = VPMU_CONTEXT_USER;
    if (m->config.pebs) {
        set_up_buffer(m);
    }
    if (is_intel(profile)) {
        wrmsr(m, GLOBAL_CTRL, (BIT(m->config.counters) - 1) |
                              (uint64_t)profile->fixed_counters << 32);
    }
    return m;
}

Machine *new_machine(const VPMUProfile *profile)
{
    return new_machine_with(profile, VPMU_DEFAULT_SETTINGS, VPMU_SOURCE_TCG);
}

uint64_t rdmsr(Machine *m, uint32_t index)
{
    uint64_t value = 0;

    g_assert_cmpint(vpmu_core_rdmsr(&m->core, index, &value), ==,
                    VPMU_ACCESS_DONE);
    return value;
}

void wrmsr(Machine *m, uint32_t index, uint64_t value)
{
    g_assert_cmpint(vpmu_core_wrmsr(&m->core, index, value), ==,
                    VPMU_ACCESS_DONE);
}

bool read_faults(Machine *m, uint32_t index)
{
    uint64_t value;

    return vpmu_core_rdmsr(&m->core, index, &value) == VPMU_ACCESS_FAULT;
}

bool write_faults(Machine *m, uint32_t index, uint64_t value)
{
    return vpmu_core_wrmsr(&m->core, index, value) == VPMU_ACCESS_FAULT;
}

void arm_faults(Machine *m, const char *specs, uint64_t seed)
{
    g_autofree VPMUFaultSet *set = g_new(VPMUFaultSet, 1);

    g_assert_true(vpmu_faults_parse(specs, set, NULL));
    vpmu_core_arm_faults(&m->core, set, seed);
}

void set_counter(Machine *m, unsigned n, uint64_t select, uint64_t period)
{
    bool intel = is_intel(m->config.profile);

    wrmsr(m, (intel ? PMC0 : AMD_CTR0) + n, -period);
    wrmsr(m, (intel ? EVTSEL0 : AMD_CTL0) + n, select | ENABLE);
}

uint64_t rdpmc(Machine *m, uint32_t index)
{
    uint64_t value = 0;

    g_assert_cmpint(vpmu_core_rdpmc(&m->core, index, &value), ==,
                    VPMU_ACCESS_DONE);
    return value;
}

uint32_t cpuid(Machine *m, uint32_t leaf, unsigned reg)
{
    uint32_t regs[4] = { };

    vpmu_cpuid(&m->config, leaf, 0, regs);
    return regs[reg];
}

uint64_t insn_cost(unsigned lanes)
{
    uint64_t cost = vpmu_lane_cost(VPMU_LANE_INSNS, 1);

    for (unsigned lane = 0; lane < VPMU_LANES; lane++) {
        cost |= vpmu_lane_cost(lane, lanes >> lane & 1);
    }
    return cost;
}

static bool charge(Machine *m, uint64_t cost)
{
    uint64_t *word = &m->words[m->context];

    if (!((*word - cost) & vpmu_budget_guards())) {
        *word -= cost;
        return true;
    }
    m->refills++;
    return vpmu_budget_refill(&m->budget, m->context, cost);
}

void run_block(Machine *m, const uint64_t *costs, unsigned count)
{
    uint64_t sum = 0;

    for (unsigned i = 0; i < count; i++) {
        sum += costs[i];
    }
    if (charge(m, sum)) {
        m->ip += count;
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        VPMUInsn insn = { .ip = m->ip++, .context = m->context };

        /* TCG has both ways. */
        if (!vpmu_budget_charge(&m->budget, m->context, costs[i]) &&
            !(count % 2 &&
              vpmu_budget_recharge(&m->budget, m->context, costs[i]))) {
            vpmu_budget_retire(&m->budget, costs[i], &insn);
        }
    }
}

void run_traced(Machine *m, VPMUOutcome kind, uint64_t address)
{
    bool branch = kind >= VPMU_OUT_NOT_TAKEN;
    bool conditional = kind == VPMU_OUT_NOT_TAKEN ||
                       kind == VPMU_OUT_CONDITIONAL;
    uint64_t cost = insn_cost((kind == VPMU_OUT_LOAD) << VPMU_LANE_LOADS |
                              (kind == VPMU_OUT_STORE) << VPMU_LANE_STORES |
                              conditional << VPMU_LANE_COND_BRANCHES |
                              branch << VPMU_LANE_BRANCHES);
    VPMUInsn insn = { .ip = m->ip, .context = m->context };
    VPMUTrace *trace = &insn.traces[branch ? VPMU_SLOT_BRANCH : kind];

    trace->address = branch ? m->ip : address;
    trace->tag = vpmu_trace_tag(kind, m->context, branch ? address - m->ip : 0);
    m->ip = branch && kind != VPMU_OUT_NOT_TAKEN ? address : m->ip + 1;
    if (!m->budget.is_checking && charge(m, cost)) {
        vpmu_core_replay(&m->core, branch, trace, 1);
    } else {
        vpmu_budget_retire(&m->budget, cost, &insn);
    }
}

void run_nops(Machine *m, unsigned count)
{
    const uint64_t nop = insn_cost(0);

    while (count--) {
        run_block(m, &nop, 1);
    }
}

uint64_t total(const Machine *m, VPMUTally tally)
{
    return vpmu_ledger_total(&m->core.ledger, tally);
}

uint64_t warnings(const Machine *m, VPMUWarning warning)
{
    return m->core.ledger.warnings[warning].count;
}

void assert_sum_rule(const Machine *m)
{
    g_assert_cmpuint(
        total(m, VPMU_TALLY_TRIGGERED) + total(m, VPMU_TALLY_INJECTED), ==,
        total(m, VPMU_TALLY_WRITTEN) + total(m, VPMU_TALLY_MERGED) +
        total(m, VPMU_TALLY_LOST_BUFFER_FULL) +
        total(m, VPMU_TALLY_LOST_UNMAPPED) +
        total(m, VPMU_TALLY_LOST_INJECTED) +
        total(m, VPMU_TALLY_LOST_SUPPRESSED));
}
