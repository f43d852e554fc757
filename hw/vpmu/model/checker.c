/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Warnings of what a driver does that hardware would punish in silence.
 */

#include "pebs.h"

void vpmu_warn(VPMUCore *core, VPMUWarning warning, uint64_t value)
{
    VPMULedgerWarning entry = { .count = 1, .tsc = UINT64_MAX, .value = value };

    if (!core->ledger.warnings[warning].count) {
        VPMURegisters regs;

        core->host->get_registers(core, &regs);
        entry.tsc = regs.tsc;
        entry.ip = regs.ip;
    }
    vpmu_ledger_add_warning(&core->ledger, warning, &entry);
    vpmu_note(core, VPMU_NOTE_WARNING, warning, value);
}

void vpmu_check_event(VPMUCore *core, uint64_t code)
{
    const VPMUConfig *config = core->config;
    const VPMUProfile *profile = config->profile;
    VPMUMeasure measure;
    uint64_t needs;
    bool is_known;

    for (const uint16_t *known = profile->erratum_codes; *known; known++) {
        if (*known == code) {
            return;
        }
    }
    is_known = vpmu_config_look_up(config, code, &measure);
    needs = is_known ? vpmu_measure_needs(&measure) : 0;
    if (!is_known) {
        vpmu_warn(core, VPMU_WARN_UNKNOWN_EVENT, code);
    } else if (needs & config->unmeasured) {
        vpmu_warn(core, VPMU_WARN_UNMEASURED_EVENT, needs & config->unmeasured);
    } else if (needs & config->denied) {
        vpmu_warn(core, VPMU_WARN_DENIED_EVENT, needs & config->denied);
    } else if (measure.quantity) {
        return;
    }
    if (vpmu_list_absent_event(core->ledger.absent_events, code)) {
        vpmu_note(core, VPMU_NOTE_ABSENT_EVENT, code, 0);
    }
}

static void check_buffer(VPMUCore *core)
{
    VPMUBuffer buffer;

    if (!vpmu_buffer_open(core, &buffer) || !vpmu_buffer_is_sane(&buffer)) {
        vpmu_warn(core, VPMU_WARN_PEBS_UNUSABLE_DS, vpmu_buffer_origin(core));
    } else if (buffer.threshold > buffer.maximum) {
        vpmu_warn(core, VPMU_WARN_PEBS_BAD_THRESHOLD, buffer.threshold);
    }
}

void vpmu_check_pebs_start(VPMUCore *core, uint64_t counters)
{
    VPMU_FOR_EACH_BIT(counter, counters & ~core->derived.precise) {
        if (core->config->profile->pebs_counters & VPMU_BIT(counter)) {
            vpmu_warn(core, VPMU_WARN_PEBS_WRONG_EVENT,
                      core->derived.setups[counter].measure.code);
        } else {
            vpmu_warn(core, VPMU_WARN_PEBS_WRONG_COUNTER, counter);
        }
    }
    if ((counters & core->derived.precise) &&
        !vpmu_buffer_is_closed(core->host->get_context(core))) {
        check_buffer(core);
    }
}

void vpmu_check_layout_change(VPMUCore *core, uint64_t data_cfg)
{
    if (core->state.records_held) {
        vpmu_warn(core, VPMU_WARN_PEBS_LAYOUT_CHANGE, data_cfg);
    }
}
