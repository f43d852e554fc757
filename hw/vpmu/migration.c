/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The device's section of a migration stream.
 *
 * Released streams must always load, so array lengths here are numbers and
 * not names: what a list gains is a field of a later profile version.
 */

#include "qemu/osdep.h"
#include "hw/vpmu/vpmu.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/cutils.h"
#include "qemu/error-report.h"

QEMU_BUILD_BUG_ON(VPMU_COUNTERS != 40 || VPMU_REGISTERS != 22 ||
                  VPMU_EXTRA_REGISTERS != 6 || VPMU_PMIS != 3 ||
                  VPMU_TALLIES != 12 || VPMU_WARNINGS != 10 ||
                  VPMU_MAX_FAULTS != 32 || VPMU_MAX_SPEC_LEN != 159 ||
                  VPMU_MAX_LBR_DEPTH != 32 || VPMU_BTS_TALLIES != 4 ||
                  VPMU_MAX_ABSENT_EVENTS != 256);

/* What the guest has seen of the PMU, and so cannot change under it. */
typedef struct Shape {
    VPMUState *parent;
    uint32_t profile_version;
    uint8_t text[1024];
} Shape;

static int shape_pre_save(void *opaque)
{
    Shape *shape = opaque;
    const VPMUState *s = shape->parent;
    g_autofree char *text = vpmu_shape(s, &s->config);

    shape->profile_version = s->config.profile_version;
    strpadcpy((char *)shape->text, sizeof(shape->text), text, '\0');
    return 0;
}

/* A field that came after the source's release follows from its version. */
static bool shapes_agree(const char *theirs, const char *ours, Error **errp)
{
    g_auto(GStrv) their_fields = g_strsplit(theirs, ",", -1);
    g_auto(GStrv) our_fields = g_strsplit(ours, ",", -1);

    for (char **field = their_fields; *field; field++) {
        g_autofree char *shown = g_strescape(*field, NULL);

        if (!g_strv_contains((const char **)our_fields, *field)) {
            error_setg(errp, "vpmu: '%.*s' differs: the source has %s, and "
                       "this machine %s", (int)strcspn(shown, "="), shown,
                       shown, ours);
            return false;
        }
    }
    return true;
}

/* Unless the user has named a version, the guest keeps the one it has seen. */
static bool adopt_shape(VPMUState *s, const Shape *shape, Error **errp)
{
    g_autofree char *theirs =
        g_strndup((const char *)shape->text, sizeof(shape->text));
    g_autofree char *ours = NULL;
    VPMUSettings settings = s->settings;
    GError *error = NULL;
    VPMUConfig config;

    if (settings.profile_version == VPMU_NOT_GIVEN) {
        settings.profile_version = shape->profile_version;
    }
    if (!vpmu_check(vpmu_config_resolve(&config, &settings, &s->machine,
                                        &error), &error, errp)) {
        return false;
    }
    ours = vpmu_shape(s, &config);
    if (!shapes_agree(theirs, ours, errp)) {
        return false;
    }
    if (config.profile_version != s->config.profile_version) {
        s->config = config;
        vpmu_reset_vcpus(s);
    }
    return true;
}

static int shape_post_load(void *opaque, int version_id)
{
    const Shape *shape = opaque;
    Error *error = NULL;

    if (!adopt_shape(shape->parent, shape, &error)) {
        error_report_err(error);
        return -EINVAL;
    }
    shape->parent->is_section_loaded = true;
    return 0;
}

static const VMStateDescription vmstate_shape = {
    .name = "vpmu/shape",
    .pre_save = shape_pre_save,
    .post_load = shape_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(profile_version, Shape),
        VMSTATE_BUFFER(text, Shape),
        VMSTATE_END_OF_LIST()
    },
};

/* The armed faults travel as their text, which is checked like a user's. */
typedef struct Faults {
    VPMUState *parent;
    uint64_t seed;
    uint8_t specs[32 * 160];
} Faults;

static int faults_pre_save(void *opaque)
{
    Faults *faults = opaque;
    const VPMUFaultSet *set = &faults->parent->faults;
    g_autoptr(GString) specs = g_string_new(NULL);

    for (unsigned i = 0; i < set->count; i++) {
        g_string_append_printf(specs, "%s%s", i ? "+" : "",
                               set->faults[i].spec);
    }
    strpadcpy((char *)faults->specs, sizeof(faults->specs), specs->str, '\0');
    faults->seed = faults->parent->seed;
    return 0;
}

static int faults_post_load(void *opaque, int version_id)
{
    Faults *faults = opaque;
    g_autofree char *specs =
        g_strndup((char *)faults->specs, sizeof(faults->specs));
    Error *error = NULL;

    faults->parent->seed = faults->seed;
    if (!vpmu_arm_faults(faults->parent, specs, &error)) {
        /* It quotes the stream. */
        g_autofree char *printable = g_strescape(error_get_pretty(error), NULL);

        error_report("%s", printable);
        error_free(error);
        return -EINVAL;
    }
    return 0;
}

static const VMStateDescription vmstate_faults = {
    .name = "vpmu/faults",
    .pre_save = faults_pre_save,
    .post_load = faults_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(seed, Faults),
        VMSTATE_BUFFER(specs, Faults),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_pmi = {
    .name = "vpmu/pmi",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT8(state, VPMUPmi),
        VMSTATE_UINT32(insns_left, VPMUPmi),
        VMSTATE_UINT32(ledger_row, VPMUPmi),
        VMSTATE_UINT64(causes, VPMUPmi),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_row = {
    .name = "vpmu/ledger/row",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(code, VPMULedgerRow),
        VMSTATE_UINT8(rings, VPMULedgerRow),
        VMSTATE_UINT64_SUB_ARRAY(tallies, VPMULedgerRow, 0, 12),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_warning = {
    .name = "vpmu/ledger/warning",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(count, VPMULedgerWarning),
        VMSTATE_UINT64(tsc, VPMULedgerWarning),
        VMSTATE_UINT64(ip, VPMULedgerWarning),
        VMSTATE_UINT64(value, VPMULedgerWarning),
        VMSTATE_END_OF_LIST()
    },
};

static bool rows_fit(void *opaque, int version_id)
{
    VPMULedger *ledger = opaque;

    return ledger->row_count <= VPMU_LEDGER_ROWS;
}

static const VMStateDescription vmstate_ledger = {
    .name = "vpmu/ledger",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(drains, VPMULedger),
        VMSTATE_UINT64(max_drain, VPMULedger),
        VMSTATE_STRUCT_SUB_ARRAY(warnings, VPMULedger, 0, 10, 0,
                                 vmstate_warning, VPMULedgerWarning),
        VMSTATE_UINT64_SUB_ARRAY(faults_fired, VPMULedger, 0, 32),
        VMSTATE_UINT32(row_count, VPMULedger),
        VMSTATE_VALIDATE("row_count", rows_fit),
        VMSTATE_STRUCT_VARRAY_UINT32(rows, VPMULedger, row_count, 0,
                                     vmstate_row, VPMULedgerRow),
        VMSTATE_END_OF_LIST()
    },
};

/*
 * A stream is read into a copy, and the vCPU gets that only once it has been
 * checked whole: a failed load must leave nothing that the model would trust.
 */
typedef struct Snapshot {
    VPMUVcpu *parent;
    VPMUCoreState state;
    VPMULedger ledger;
} Snapshot;

static int snapshot_pre_save(void *opaque)
{
    Snapshot *snapshot = opaque;
    VPMUCore *core = &snapshot->parent->core;

    core->host->settle(core);
    vpmu_core_stop_clock(core);
    snapshot->state = core->state;
    snapshot->ledger = core->ledger;
    return 0;
}

static int snapshot_pre_load(void *opaque)
{
    Snapshot *snapshot = opaque;

    memset(&snapshot->state, 0, sizeof(snapshot->state));
    memset(&snapshot->ledger, 0, sizeof(snapshot->ledger));
    return 0;
}

static int snapshot_post_load(void *opaque, int version_id)
{
    Snapshot *snapshot = opaque;
    VPMUVcpu *vcpu = snapshot->parent;
    const char *problem =
        vpmu_core_load(&vcpu->core, &snapshot->state, &snapshot->ledger);

    if (problem) {
        error_report("vpmu: the saved state is corrupt: %s", problem);
        return -EINVAL;
    }
    if (vcpu->device->backend->loaded) {
        vcpu->device->backend->loaded(vcpu);
    }
    return 0;
}

static bool has_traces(void *opaque, int version_id)
{
    return vpmu_version_has_traces(&vpmu_get()->config);
}

static bool has_aperf_mperf(void *opaque, int version_id)
{
    return vpmu_get()->config.aperf_mperf;
}

static const VMStateDescription vmstate_clock = {
    .name = "vpmu/core/clock",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_SUB_ARRAY(state.frequency_counts, Snapshot, 0, 2),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_lbr_entry = {
    .name = "vpmu/lbr-entry",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(from, VPMULbrEntry),
        VMSTATE_UINT64(to, VPMULbrEntry),
        VMSTATE_UINT64(info, VPMULbrEntry),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_traces = {
    .name = "vpmu/core/traces",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_SUB_ARRAY(state.regs, Snapshot, 9, 13),
        VMSTATE_STRUCT_SUB_ARRAY(state.lbr, Snapshot, 0, 32, 0,
                                 vmstate_lbr_entry, VPMULbrEntry),
        VMSTATE_UINT64_SUB_ARRAY(ledger.bts, Snapshot, 0, 3),
        VMSTATE_END_OF_LIST()
    },
};

static bool has_ibs_pmi(void *opaque)
{
    const Snapshot *snapshot = opaque;

    return snapshot->state.pmis[VPMU_PMI_IBS].state != VPMU_PMI_NONE;
}

static const VMStateDescription vmstate_ibs_pmi = {
    .name = "vpmu/core/ibs-pmi",
    .needed = has_ibs_pmi,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT(state.pmis[VPMU_PMI_IBS], Snapshot, 0, vmstate_pmi,
                       VPMUPmi),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_snapshot = {
    .name = "vpmu/core",
    .pre_save = snapshot_pre_save,
    .pre_load = snapshot_pre_load,
    .post_load = snapshot_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_SUB_ARRAY(state.counts, Snapshot, 0, 40),
        VMSTATE_UINT64_SUB_ARRAY(state.reloads, Snapshot, 0, 40),
        VMSTATE_UINT64_SUB_ARRAY(state.selects, Snapshot, 0, 32),
        VMSTATE_UINT64_SUB_ARRAY(state.pebs_configs, Snapshot, 0, 40),
        VMSTATE_UINT64_SUB_ARRAY(state.regs, Snapshot, 0, 9),
        VMSTATE_UINT64_SUB_ARRAY(state.extra_regs, Snapshot, 0, 6),
        VMSTATE_STRUCT_SUB_ARRAY(state.pmis, Snapshot, 0, 2, 0, vmstate_pmi,
                                 VPMUPmi),
        VMSTATE_UINT64(state.pebs_armed, Snapshot),
        VMSTATE_UINT64(state.records_held, Snapshot),
        VMSTATE_UINT32_SUB_ARRAY(state.reoverflows_left, Snapshot, 0, 40),
        VMSTATE_STRUCT(ledger, Snapshot, 0, vmstate_ledger, VPMULedger),
        {
            .name = "traces", .vmsd = &vmstate_traces, .flags = VMS_STRUCT,
            .size = sizeof(Snapshot), .field_exists = has_traces,
        }, {
            .name = "clock", .vmsd = &vmstate_clock, .flags = VMS_STRUCT,
            .size = sizeof(Snapshot), .field_exists = has_aperf_mperf,
        },
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        &vmstate_ibs_pmi,
        NULL
    },
};

/* The size comes first, and must be what this machine's caches need. */
typedef struct ModelsSize {
    VPMUModels *parent;
    uint32_t size;
} ModelsSize;

static int models_pre_save(void *opaque)
{
    ModelsSize *models = opaque;

    models->size = models->parent->history_size;
    return 0;
}

static int models_post_load(void *opaque, int version_id)
{
    ModelsSize *models = opaque;
    const VPMUCore *core = container_of(models->parent, VPMUCore, models);

    vpmu_models_stop(models->parent);
    if (models->size || core->derived.streams) {
        vpmu_models_start(models->parent);
    }
    if (models->size != models->parent->history_size) {
        error_report("vpmu: 'caches' differs: the source's CPU has other ones");
        return -EINVAL;
    }
    return 0;
}

static const VMStateDescription vmstate_models_size = {
    .name = "vpmu/models/size",
    .pre_save = models_pre_save,
    .post_load = models_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT32(size, ModelsSize),
        VMSTATE_END_OF_LIST()
    },
};

static bool has_history(void *opaque, int version_id)
{
    return ((VPMUModels *)opaque)->history;
}

static const VMStateDescription vmstate_models = {
    .name = "vpmu/models",
    .fields = (const VMStateField[]) {
        VMSTATE_WITH_TMP(VPMUModels, ModelsSize, vmstate_models_size),
        VMSTATE_VBUFFER_UINT32(history, VPMUModels, 0, has_history,
                               history_size),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_vcpu = {
    .name = "vpmu/vcpu",
    .fields = (const VMStateField[]) {
        VMSTATE_WITH_TMP(VPMUVcpu, Snapshot, vmstate_snapshot),
        VMSTATE_UINT64_SUB_ARRAY(core.fault_chances, VPMUVcpu, 0, 32),
        VMSTATE_STRUCT_TEST(core.models, VPMUVcpu, has_traces, 0,
                            vmstate_models, VPMUModels),
        VMSTATE_END_OF_LIST()
    },
};

/* Any contents are valid. */
static const VMStateDescription vmstate_absent_list = {
    .name = "vpmu/absent-events/vcpu",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64_SUB_ARRAY(core.ledger.absent_events, VPMUVcpu, 0, 256),
        VMSTATE_END_OF_LIST()
    },
};

static bool has_absent_events(void *opaque)
{
    const VPMUState *s = opaque;
    bool found = false;

    for (unsigned i = 0; i < s->vcpu_count; i++) {
        found |= s->vcpus[i].core.ledger.absent_events[0] != 0;
    }
    return found;
}

static const VMStateDescription vmstate_absent_events = {
    .name = "vpmu/absent-events",
    .needed = has_absent_events,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_VARRAY_POINTER_UINT32(vcpus, VPMUState, vcpu_count,
                                             vmstate_absent_list, VPMUVcpu),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_bts_kernel_count = {
    .name = "vpmu/bts-kernel/vcpu",
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(core.ledger.bts[VPMU_BTS_KERNEL], VPMUVcpu),
        VMSTATE_END_OF_LIST()
    },
};

static bool has_bts_kernel_records(void *opaque)
{
    const VPMUState *s = opaque;
    bool found = false;

    for (unsigned i = 0; i < s->vcpu_count; i++) {
        found |= s->vcpus[i].core.ledger.bts[VPMU_BTS_KERNEL] != 0;
    }
    return found;
}

static const VMStateDescription vmstate_bts_kernel = {
    .name = "vpmu/bts-kernel",
    .needed = has_bts_kernel_records,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_VARRAY_POINTER_UINT32(vcpus, VPMUState, vcpu_count,
                                             vmstate_bts_kernel_count,
                                             VPMUVcpu),
        VMSTATE_END_OF_LIST()
    },
};

const VMStateDescription vmstate_vpmu = {
    .name = "vpmu",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_WITH_TMP(VPMUState, Shape, vmstate_shape),
        VMSTATE_WITH_TMP(VPMUState, Faults, vmstate_faults),
        VMSTATE_STRUCT_VARRAY_POINTER_UINT32(vcpus, VPMUState, vcpu_count,
                                             vmstate_vcpu, VPMUVcpu),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        &vmstate_absent_events,
        &vmstate_bts_kernel,
        NULL
    },
};
