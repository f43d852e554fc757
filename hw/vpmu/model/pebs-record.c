/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The layouts of a PEBS record.  TSX data are not modelled, and read as zero.
 */

#include "pebs.h"

#define GPRS 16
#define XMM_WORDS 32

#define ADAPTIVE_SIZE_SHIFT 48

/* In an architectural header.  The optional groups use their CFG_C bits. */
#define HEADER_64_BIT_MODE VPMU_BIT(30)
#define HEADER_BASIC VPMU_BIT(63)
#define XSTATE_SSE VPMU_BIT(1)

typedef struct Sample {
    VPMUCore *core;
    VPMURegisters regs;
    uint64_t counters;
    uint64_t status;
    uint64_t ip;
    uint64_t data_address, data_source, latency;
} Sample;

static void put(VPMURecord *record, uint64_t word)
{
    record->words[record->size / sizeof(word)] = GUINT64_TO_LE(word);
    record->size += sizeof(word);
}

static void put_zeros(VPMURecord *record, unsigned words)
{
    while (words--) {
        put(record, 0);
    }
}

/* @order is NULL for the order of the instruction encoding. */
static void put_registers(VPMURecord *record, const Sample *sample,
                          const uint8_t *order)
{
    put(record, sample->regs.flags);
    put(record, sample->regs.ip);
    for (unsigned i = 0; i < GPRS; i++) {
        put(record, sample->regs.gprs[order ? order[i] : i]);
    }
}

static void put_xmm(VPMURecord *record, const Sample *sample)
{
    uint64_t xmm[XMM_WORDS];

    sample->core->host->get_xmm(sample->core, xmm);
    for (unsigned i = 0; i < XMM_WORDS; i++) {
        put(record, xmm[i]);
    }
}

static void put_memory(VPMURecord *record, const Sample *sample, unsigned gap)
{
    put(record, sample->data_address);
    put_zeros(record, gap);
    put(record, sample->data_source);
    put(record, sample->latency);
}

static void put_branches(VPMURecord *record, const Sample *sample,
                         unsigned count)
{
    const VPMUCore *core = sample->core;

    for (unsigned n = 0; n < count; n++) {
        VPMULbrEntry entry = core->config->lbr ? *vpmu_lbr_entry(core, n)
                                               : (VPMULbrEntry) { };

        put(record, entry.from);
        put(record, entry.to);
        put(record, entry.info);
    }
}

/* Formats 0 to 3, each of which extends the one before it. */
static void build_fixed(VPMURecord *record, const Sample *sample,
                        unsigned format)
{
    /* ax, bx, cx, dx, si, di, bp, sp, and then r8 to r15 */
    static const uint8_t order[GPRS] = {
        0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15
    };

    put_registers(record, sample, order);
    if (format >= 1) {
        put(record, sample->status);
        put_memory(record, sample, 0);
    }
    if (format >= 2) {
        put(record, sample->ip);
        put_zeros(record, 1);
    }
    if (format >= 3) {
        put(record, sample->regs.tsc);
    }
}

static void build_adaptive(VPMURecord *record, const Sample *sample)
{
    const VPMUCore *core = sample->core;
    uint64_t groups = sample->counters & core->derived.adaptive
                      ? core->state.regs[VPMU_REG_PEBS_DATA_CFG] : 0;

    put_zeros(record, 1);
    put(record, sample->ip);
    put(record, sample->status);
    put(record, sample->regs.tsc);
    if (groups & DATA_CFG_MEMORY) {
        put_memory(record, sample, 0);
        put_zeros(record, 1);
    }
    if (groups & DATA_CFG_GPRS) {
        put_registers(record, sample, NULL);
    }
    if (groups & DATA_CFG_XMMS) {
        put_xmm(record, sample);
    }
    if (groups & DATA_CFG_LBRS) {
        put_branches(record, sample,
                     (groups >> DATA_CFG_LBR_ENTRIES_SHIFT) + 1);
    }
    record->words[0] =
        GUINT64_TO_LE(groups | (uint64_t)record->size << ADAPTIVE_SIZE_SHIFT);
}

static void build_architectural(VPMURecord *record, const Sample *sample)
{
    uint64_t groups = 0;

    VPMU_FOR_EACH_BIT(counter, sample->counters) {
        groups |= sample->core->state.pebs_configs[counter] &
                  vpmu_pebs_cfg_groups(sample->core->config);
    }
    put_zeros(record, 2);
    put(record, sample->ip);
    put(record, sample->status);
    put(record, sample->regs.tsc);
    put_zeros(record, 3);
    if (groups & PEBS_CFG_MEMORY) {
        put_memory(record, sample, 4);
        put_zeros(record, 1);
    }
    if (groups & PEBS_CFG_GPRS) {
        put_registers(record, sample, NULL);
        put_zeros(record, 2);
    }
    if (groups & PEBS_CFG_XMMS) {
        put(record, XSTATE_SSE);
        put_zeros(record, 1);
        put_xmm(record, sample);
    }
    if (groups & PEBS_CFG_LBRS) {
        unsigned depth = sample->core->config->profile->lbr_depth;
        unsigned eights = (groups & PEBS_CFG_LBRS) >> PEBS_CFG_LBRS_SHIFT;

        put_zeros(record, 1);
        put(record, sample->core->state.regs[VPMU_REG_LBR_CTL]);
        put(record, depth);
        put_zeros(record, 3);
        put_branches(record, sample, eights < 3 ? 8 * eights : depth);
    }
    record->words[0] = GUINT64_TO_LE(
        HEADER_BASIC | groups | record->size |
        (sample->regs.in_64_bit_mode ? HEADER_64_BIT_MODE : 0));
}

uint64_t vpmu_pebs_filter_by_access(const VPMUCore *core, uint64_t counters,
                                    VPMULane lane)
{
    VPMU_FOR_EACH_BIT(counter, counters) {
        const int8_t *weights = core->derived.setups[counter].measure.weights;

        if (weights[VPMU_LANE_INSNS] || !weights[lane]) {
            counters &= ~VPMU_BIT(counter);
        }
    }
    return counters;
}

/* Only an event of loads or stores tells of its data. */
static void describe_data(Sample *sample, const VPMUInsn *insn)
{
    static const uint8_t by_level[] = { 0, 0x1, 0x3, 0x4, 0xa };
    const VPMUCore *core = sample->core;
    VPMUSourceFormat format = core->config->profile->source_format;
    bool has_load =
        vpmu_pebs_filter_by_access(core, sample->counters, VPMU_LANE_LOADS);
    VPMUDataSource data;

    if (!has_load &&
        !vpmu_pebs_filter_by_access(core, sample->counters, VPMU_LANE_STORES)) {
        return;
    }
    data = vpmu_data_source(core, insn, !has_load);
    sample->data_address = data.address;
    sample->data_source = by_level[data.level];
    sample->latency = data.latency;
    if (format != VPMU_SOURCES_NEHALEM) {
        /* The instruction's, and the cache's own. */
        sample->latency |= sample->latency << 32;
    } else if (data.is_store) {
        sample->data_source = data.level == 1;
        sample->latency = 0;
    }
    sample->data_source |=
        data.missed_tlb << (format == VPMU_SOURCES_CRESTMONT ? 6 : 4);
}

void vpmu_pebs_build_record(VPMUCore *core, uint64_t counters, uint64_t status,
                            const VPMUInsn *insn, VPMURecord *record)
{
    unsigned format = core->config->profile->pebs_format;
    Sample sample = {
        .core = core, .counters = counters, .status = status, .ip = insn->ip
    };

    describe_data(&sample, insn);
    core->host->get_registers(core, &sample.regs);
    record->size = 0;
    if (format == VPMU_PEBS_ARCHITECTURAL) {
        build_architectural(record, &sample);
    } else if (format >= VPMU_PEBS_FIRST_ADAPTIVE) {
        build_adaptive(record, &sample);
    } else {
        build_fixed(record, &sample, format);
    }
}
