/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where records go: the buffer that the DS area describes, or under
 * architectural PEBS the one that two registers do.
 */

#include "pebs.h"

/* Until format 5 the DS area has reset values for 8 general counters. */
#define DS_GENERAL_RESETS_BEFORE_5 8

static uint64_t ds_address(const VPMUCore *core, unsigned word)
{
    return core->state.regs[VPMU_REG_DS_AREA] + word * sizeof(uint64_t);
}

bool vpmu_buffer_open_ds(VPMUCore *core, unsigned base, VPMUBuffer *buffer)
{
    uint64_t words[4];

    if (!core->host->read(core, ds_address(core, base), words, sizeof(words))) {
        return false;
    }
    *buffer = (VPMUBuffer) {
        .base = GUINT64_FROM_LE(words[0]),
        .index = GUINT64_FROM_LE(words[1]),
        .maximum = GUINT64_FROM_LE(words[2]),
        .threshold = GUINT64_FROM_LE(words[3]),
        .status_bit = GLOBAL_STATUS_OVF_BUFFER,
    };
    return true;
}

static bool open_architectural(const VPMUCore *core, VPMUBuffer *buffer)
{
    uint64_t base_reg = core->state.regs[VPMU_REG_PEBS_BASE];
    uint64_t index_reg = core->state.regs[VPMU_REG_PEBS_INDEX];
    uint64_t base = base_reg & PEBS_BASE_ADDRESS;
    uint64_t size = VPMU_BIT(PAGE_SHIFT + (base_reg & PEBS_BASE_ORDER));

    *buffer = (VPMUBuffer) {
        .base = base,
        .index = base + (index_reg & PEBS_INDEX_OFFSET),
        /* The offset field cannot hold the end of the largest buffer. */
        .maximum = base + MIN(size, PEBS_INDEX_OFFSET),
        .threshold = base + ((index_reg & PEBS_INDEX_THRESHOLD) >> 32),
        .status_bit = GLOBAL_STATUS_PEBS_THRESHOLD,
    };
    return base && (index_reg & PEBS_INDEX_ENABLE);
}

bool vpmu_buffer_open(VPMUCore *core, VPMUBuffer *buffer)
{
    return vpmu_has_architectural_pebs(core->config)
           ? open_architectural(core, buffer)
           : vpmu_buffer_open_ds(core, DS_PEBS_BASE, buffer);
}

bool vpmu_buffer_append_ds(VPMUCore *core, unsigned base, VPMUBuffer *buffer,
                           const void *record, size_t size)
{
    uint64_t next = GUINT64_TO_LE(buffer->index + size);

    /* The index moves last, so that it never covers half a record. */
    if (!core->host->write(core, buffer->index, record, size) ||
        !core->host->write(core, ds_address(core, base + 1), &next,
                           sizeof(next))) {
        return false;
    }
    buffer->index += size;
    return true;
}

bool vpmu_buffer_append(VPMUCore *core, VPMUBuffer *buffer, const void *record,
                        size_t size)
{
    if (!vpmu_has_architectural_pebs(core->config)) {
        return vpmu_buffer_append_ds(core, DS_PEBS_BASE, buffer, record, size);
    }
    if (!core->host->write_physical(core, buffer->index, record, size)) {
        return false;
    }
    core->state.regs[VPMU_REG_PEBS_INDEX] += size;
    buffer->index += size;
    return true;
}

bool vpmu_buffer_reset_value(VPMUCore *core, unsigned counter, uint64_t *value)
{
    unsigned slot = counter;

    if (vpmu_has_architectural_pebs(core->config)) {
        uint64_t low = core->state.pebs_configs[counter] & PEBS_CFG_RELOAD;

        *value = low ? low | ~PEBS_CFG_RELOAD : 0;
        return true;
    }
    if (counter >= VPMU_FIRST_FIXED && core->config->profile->pebs_format < 5) {
        slot = DS_GENERAL_RESETS_BEFORE_5 + counter - VPMU_FIRST_FIXED;
    }
    if (!core->host->read(core, ds_address(core, DS_RESETS + slot), value,
                          sizeof(*value))) {
        return false;
    }
    *value = GUINT64_FROM_LE(*value);
    return true;
}

void vpmu_buffer_mark_full(VPMUCore *core)
{
    if (vpmu_has_architectural_pebs(core->config)) {
        core->state.regs[VPMU_REG_PEBS_INDEX] |= PEBS_INDEX_FULL;
    }
}

uint64_t vpmu_buffer_origin(const VPMUCore *core)
{
    return core->state.regs[vpmu_has_architectural_pebs(core->config)
                            ? VPMU_REG_PEBS_BASE : VPMU_REG_DS_AREA];
}
