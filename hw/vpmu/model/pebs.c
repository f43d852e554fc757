/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What becomes of a PEBS trigger, and the ledger's account of it.
 */

#include "pebs.h"

static void tally_drain(VPMUCore *core, const VPMUBuffer *buffer)
{
    uint64_t held = core->state.records_held;

    if (held && buffer->index == buffer->base) {
        core->state.records_held = 0;
        core->ledger.drains++;
        core->ledger.max_drain = MAX(core->ledger.max_drain, held);
        vpmu_note(core, VPMU_NOTE_DRAIN, held, 0);
    }
}

void vpmu_core_look_for_drain(VPMUCore *core)
{
    VPMUBuffer buffer;

    if (core->state.records_held &&
        !vpmu_buffer_is_closed(core->host->get_context(core)) &&
        vpmu_buffer_open(core, &buffer)) {
        tally_drain(core, &buffer);
    }
}

static void lose_record(VPMUCore *core, uint64_t counters, VPMUTally cause)
{
    vpmu_tally(core, counters, cause);
    vpmu_note(core, VPMU_NOTE_RECORD_LOST, counters, cause);
    if (cause == VPMU_TALLY_LOST_UNMAPPED) {
        vpmu_warn(core, VPMU_WARN_PEBS_UNUSABLE_DS, vpmu_buffer_origin(core));
    }
}

static void tally_record(VPMUCore *core, uint64_t counters, uint64_t status)
{
    uint64_t lowest = vpmu_lowest(counters);
    uint64_t named = status & core->derived.precise;

    core->state.records_held++;
    vpmu_tally(core, lowest, VPMU_TALLY_WRITTEN);
    vpmu_tally(core, counters & ~lowest, VPMU_TALLY_MERGED);
    if (named & (named - 1)) {
        vpmu_tally(core, lowest, VPMU_TALLY_COLLISIONS);
    }
}

/* Returns @counters and any that the fault adds, as if it had fired too. */
static uint64_t add_collision(VPMUCore *core, uint64_t counters)
{
    uint64_t others = core->derived.precise & ~counters;

    if (others && vpmu_fault_fires(core, VPMU_FAULT_PEBS_COLLISION, counters)) {
        vpmu_tally(core, vpmu_lowest(others), VPMU_TALLY_INJECTED);
        counters |= vpmu_lowest(others);
    }
    return counters;
}

static uint64_t record_status(VPMUCore *core, uint64_t counters)
{
    unsigned format = core->config->profile->pebs_format;
    const VPMUFault *fault;
    uint64_t status = counters;

    if (format == 0) {
        return status;          /* the record has no such field */
    }
    if (format < 3) {
        /* The record carries every overflow, related or not. */
        status |= core->state.regs[VPMU_REG_GLOBAL_STATUS];
    }
    fault = vpmu_fault_fires(core, VPMU_FAULT_PEBS_EXTRA_STATUS, counters);
    if (fault) {
        status |= (fault->mask ?: vpmu_all_counters(core->config)) &
                  ~core->derived.precise;
    }
    return vpmu_fault_fires(core, VPMU_FAULT_PEBS_ZERO_STATUS, counters)
           ? 0 : status;
}

/* Returns whether the buffer now needs the guest's attention. */
static bool append_record(VPMUCore *core, VPMUBuffer *buffer, uint64_t counters,
                          const VPMUInsn *insn)
{
    uint64_t address = buffer->index;
    VPMURecord record;
    uint64_t status;

    counters = add_collision(core, counters);
    status = record_status(core, counters);
    vpmu_pebs_build_record(core, counters, status, insn, &record);
    if (buffer->maximum - address < record.size) {
        lose_record(core, counters, VPMU_TALLY_LOST_BUFFER_FULL);
        vpmu_buffer_mark_full(core);
        return true;
    }
    if (!vpmu_buffer_append(core, buffer, record.words, record.size)) {
        lose_record(core, counters, VPMU_TALLY_LOST_UNMAPPED);
        return false;
    }
    tally_record(core, counters, status);
    vpmu_note(core, VPMU_NOTE_RECORD, counters, address);
    return buffer->index >= buffer->threshold;
}

/*
 * Up to Ivy Bridge, Linux unmasks LVTPC before it stops the counters.  The
 * handler's one drain takes the records written in between, so a second NMI for
 * the same @status_bit would have no cause.
 */
static bool is_drain_imminent(VPMUCore *core, uint64_t status_bit)
{
    VPMURegisters regs;

    if (!(core->state.regs[VPMU_REG_GLOBAL_STATUS] & status_bit)) {
        return false;
    }
    core->host->get_registers(core, &regs);
    return regs.are_nmis_blocked;
}

/* One record for @counters, who have been tallied as triggered or injected. */
static void write_record(VPMUCore *core, uint64_t counters,
                         const VPMUInsn *insn, bool closed)
{
    VPMUBuffer buffer;

    if (closed) {
        lose_record(core, counters, VPMU_TALLY_LOST_SUPPRESSED);
        return;
    }
    if (!vpmu_buffer_open(core, &buffer) || !vpmu_buffer_is_sane(&buffer)) {
        lose_record(core, counters, VPMU_TALLY_LOST_UNMAPPED);
        return;
    }
    tally_drain(core, &buffer);
    if (append_record(core, &buffer, counters, insn) &&
        !is_drain_imminent(core, buffer.status_bit)) {
        core->state.regs[VPMU_REG_GLOBAL_STATUS] |= buffer.status_bit;
        vpmu_pmi_raise(core, buffer.status_bit, counters);
    }
}

/*
 * Counters restart even when their record is lost: under auto-reload nobody
 * else would restart them.
 */
static void reload_counters(VPMUCore *core, uint64_t counters, bool closed)
{
    VPMU_FOR_EACH_BIT(counter, counters) {
        uint64_t value;

        if (closed || !vpmu_buffer_reset_value(core, counter, &value)) {
            value = core->state.reloads[counter];
        }
        vpmu_counter_set(core, counter, value);
    }
    core->state.regs[VPMU_REG_GLOBAL_STATUS] &= ~counters;
}

/* Returns the counters that keep their record. */
static uint64_t drop_records(VPMUCore *core, uint64_t counters)
{
    VPMU_FOR_EACH_BIT(counter, counters) {
        uint64_t bit = VPMU_BIT(counter);

        if (vpmu_fault_fires(core, VPMU_FAULT_PEBS_DROP, bit)) {
            lose_record(core, bit, VPMU_TALLY_LOST_INJECTED);
            core->state.regs[VPMU_REG_GLOBAL_STATUS] &= ~bit;
            counters &= ~bit;
        }
    }
    return counters;
}

static void trigger_record(VPMUCore *core, uint64_t counters,
                           const VPMUInsn *insn)
{
    bool closed =
        vpmu_buffer_is_closed(insn->context | core->host->get_context(core));
    uint64_t kept;

    /* A host that looks late may find a ring that the counter must not show. */
    closed |= !(core->derived.setups[__builtin_ctzll(counters)].contexts &
                VPMU_BIT(insn->context));
    vpmu_tally(core, counters, VPMU_TALLY_TRIGGERED);
    kept = drop_records(core, counters);
    if (kept) {
        const VPMUFault *burst =
            vpmu_fault_fires(core, VPMU_FAULT_PEBS_BURST, kept);

        write_record(core, kept, insn, closed);
        for (unsigned i = 1; burst && i < burst->count; i++) {
            vpmu_tally(core, kept, VPMU_TALLY_INJECTED);
            write_record(core, kept, insn, closed);
        }
    }
    reload_counters(core, counters, closed);
}

/* A record has one data address, so a load and a store cannot share it. */
void vpmu_pebs_trigger(VPMUCore *core, uint64_t counters, const VPMUInsn *insn)
{
    uint64_t *status = &core->state.regs[VPMU_REG_GLOBAL_STATUS];
    uint64_t loads = vpmu_pebs_filter_by_access(core, counters,
                                                VPMU_LANE_LOADS);
    uint64_t stores = !loads ? 0 :
        vpmu_pebs_filter_by_access(core, counters & ~loads, VPMU_LANE_STORES);
    uint64_t later_overflows = *status & stores;

    /* Before format 3, the first record would name them all the same. */
    *status &= ~stores;
    trigger_record(core, counters & ~stores, insn);
    if (stores) {
        *status |= later_overflows;
        trigger_record(core, stores, insn);
    }
}

void vpmu_pebs_miss(VPMUCore *core, unsigned counter, uint64_t records)
{
    uint64_t *tallies = vpmu_counter_row(core, counter)->tallies;

    tallies[VPMU_TALLY_OVERFLOWS] += records;
    tallies[VPMU_TALLY_TRIGGERED] += records;
    tallies[VPMU_TALLY_LOST_SUPPRESSED] += records;
    vpmu_note(core, VPMU_NOTE_RECORDS_MISSED, counter, records);
}

void vpmu_pebs_offer_record(VPMUCore *core, VPMUFaultKind kind,
                            uint64_t counters)
{
    const VPMUFault *fault = vpmu_fault_fires(core, kind, counters);
    VPMURegisters regs;
    uint64_t counter;

    if (!fault) {
        return;
    }
    counter = fault->counter ?: vpmu_lowest(counters);
    core->host->get_registers(core, &regs);
    vpmu_tally(core, counter, VPMU_TALLY_INJECTED);
    write_record(core, counter, &(VPMUInsn) { .ip = regs.ip },
                 vpmu_buffer_is_closed(core->host->get_context(core)));
}
