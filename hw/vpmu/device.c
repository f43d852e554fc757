/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The vpmu device: its properties, and how it comes to be.
 */

#include "qemu/osdep.h"
#include "exec/icount.h"
#include "hw/core/boards.h"
#include "hw/core/qdev-properties.h"
#include "hw/vpmu/hooks.h"
#include "hw/vpmu/vpmu.h"
#include "monitor/qdev.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/config-file.h"
#include "qemu/error-report.h"
#include "qemu/option.h"
#include "qobject/qdict.h"
#include "system/kvm.h"
#include "system/reset.h"
#include "system/system.h"
#include "system/tcg.h"

static VPMUState *the_device;

VPMUState *vpmu_get(void)
{
    return the_device;
}

bool vpmu_check(bool ok, GError **error, Error **errp)
{
    if (!ok) {
        error_setg(errp, "vpmu: %s", (*error)->message);
        g_clear_error(error);
    }
    return ok;
}

static void exit_with_failure(void)
{
    fflush(NULL);
    _exit(EXIT_FAILURE);
}

/* The new handler runs next, once the other exit notifiers have. */
void vpmu_fail_at_exit(const char *what, const char *path)
{
    error_report("vpmu: cannot write the %s to '%s': %s", what, path,
                 strerror(errno));
    atexit(exit_with_failure);
}

/* Files are opened last, so that a mistake leaves them as they were. */
bool vpmu_start(VPMUState *s, Error **errp)
{
    const VPMUBackend *backend = s->backend;
    GError *error = NULL;

    s->machine.kvm = kvm_enabled() || s->as_kvm;
    s->machine.icount = icount_enabled();
    s->machine.auto_source =
        backend->auto_source ? backend->auto_source() : VPMU_SOURCE_AUTO;
    if (!vpmu_check(vpmu_config_resolve(&s->config, &s->settings, &s->machine,
                                        &error), &error, errp) ||
        !vpmu_arm_faults(s, s->fault_specs ?: "", errp) ||
        (backend->start && !backend->start(s, errp)) ||
        (s->timeline_path && !vpmu_timeline_open(s, errp)) ||
        (s->ledger_path && !vpmu_write_ledger_at_exit(s, errp))) {
        return false;
    }
    vpmu_create_vcpus(s);
    return true;
}

char *vpmu_shape(const VPMUState *s, const VPMUConfig *config)
{
    g_autofree char *shape = vpmu_config_shape(config);

    return g_strdup_printf("%s,maxcpus=%u", shape, s->vcpu_count);
}

static char *get_shape(Object *obj, Error **errp)
{
    VPMUState *s = VPMU(obj);

    return s->vcpus ? vpmu_shape(s, &s->config) : g_strdup("");
}

static void require_cpu(Notifier *notifier, void *data)
{
    if (!the_device->vcpus) {
        error_report("vpmu: the machine has no CPU");
        exit(EXIT_FAILURE);
    }
}

static void vpmu_realize(DeviceState *dev, Error **errp)
{
    VPMUState *s = VPMU(dev);

    if (the_device) {
        error_setg(errp, "vpmu: a machine takes only one vpmu device");
        return;
    }
    s->backend = tcg_enabled() ? &vpmu_tcg_backend :
                 kvm_enabled() ? &vpmu_kvm_backend : NULL;
    if (!s->backend) {
        error_setg(errp, "vpmu: the device needs -accel tcg or -accel kvm");
        return;
    }
    object_property_add_const_link(qdev_get_machine(), TYPE_VPMU, OBJECT(s));
    s->machine_done.notify = require_cpu;
    qemu_add_machine_init_done_notifier(&s->machine_done);
    /* Nothing else resets a device that is on no bus. */
    qemu_register_resettable(OBJECT(dev));
    qemu_mutex_init(&s->log_lock);
    the_device = s;
}

static void vpmu_reset_hold(Object *obj, ResetType type)
{
    VPMU(obj)->is_section_loaded = false;
    vpmu_reset_vcpus(VPMU(obj));
}

/* Adding a device removes its option, so that it is not added again. */
static int add_if_vpmu(void *opaque, QemuOpts *options, Error **errp)
{
    return !g_strcmp0(qemu_opt_get(options, "driver"), TYPE_VPMU) &&
           !qdev_device_add(options, errp);
}

void vpmu_create_early(void)
{
    qemu_opts_foreach(qemu_find_opts("device"), add_if_vpmu, NULL,
                      &error_fatal);
}

bool vpmu_create_early_json(QDict *options)
{
    return !g_strcmp0(qdict_get_try_str(options, "driver"), TYPE_VPMU) &&
           qdev_device_add_from_qdict(options, true, &error_fatal);
}

void vpmu_create_implicit(void)
{
    DeviceState *dev = qdev_new(TYPE_VPMU);

    if (VPMU(dev)->implicit) {
        /* Among the unattached, it would renumber the CPUs. */
        qdev_set_id(dev, NULL, &error_abort);
        qdev_realize(dev, NULL, &error_fatal);
    }
    object_unref(dev);
}

/* As QEMU's own uint32 property, but its error says what is accepted. */
static void set_number(Object *obj, Visitor *v, const char *name, void *opaque,
                       Error **errp)
{
    uint32_t *field = object_field_prop_ptr(obj, opaque);
    uint32_t value;

    if (!visit_type_uint32(v, name, &value, NULL) || value > INT32_MAX) {
        error_setg(errp, "vpmu: %s accepts a whole number from 0 to %d",
                   name, INT32_MAX);
        return;
    }
    *field = value;
}

static PropertyInfo number_property;

/* Defaults are set when the instance is, as some stand for "not given". */
#define DEFINE_PROP_NUMBER(name, field) \
    DEFINE_PROP(name, VPMUState, field, number_property, uint32_t)

static const Property vpmu_properties[] = {
    DEFINE_PROP_STRING("profile", VPMUState, settings.profile),
    DEFINE_PROP_NUMBER("profile-version", settings.profile_version),
    DEFINE_PROP_NUMBER("counters", settings.counters),
    DEFINE_PROP_BOOL("pebs", VPMUState, settings.pebs, true),
    DEFINE_PROP_BOOL("lbr", VPMUState, settings.lbr, true),
    DEFINE_PROP_BOOL("bts", VPMUState, settings.bts, true),
    DEFINE_PROP_STRING("pebs-timing", VPMUState, settings.pebs_timing),
    DEFINE_PROP_NUMBER("skid", settings.skid),
    DEFINE_PROP_BOOL("timed-ref-cycles", VPMUState, settings.timed_ref_cycles,
                     true),
    DEFINE_PROP_BOOL("hide-handler-time", VPMUState, hide_handler_time, true),
    DEFINE_PROP_STRING("allow-events", VPMUState, settings.allow_events),
    DEFINE_PROP_STRING("deny-events", VPMUState, settings.deny_events),
    DEFINE_PROP_NUMBER("max-pmi-rate", settings.max_pmi_rate),
    DEFINE_PROP_STRING("source", VPMUState, settings.source),
    DEFINE_PROP_NUMBER("kvm-exit-id", kvm_exit_id),
    DEFINE_PROP_STRING("ledger", VPMUState, ledger_path),
    DEFINE_PROP_STRING("timeline", VPMUState, timeline_path),
    DEFINE_PROP_STRING("faults", VPMUState, fault_specs),
    DEFINE_PROP_UINT64("seed", VPMUState, seed, 0),
    DEFINE_PROP_BOOL("implicit", VPMUState, implicit, true),
    DEFINE_PROP_BOOL("log-absent-events", VPMUState, log_absent_events, true),
    DEFINE_PROP_BOOL("x-as-kvm", VPMUState, as_kvm, false),
    DEFINE_PROP_BOOL("x-force-step", VPMUState, force_step, false),
    DEFINE_PROP_NUMBER("x-lane-limit", lane_limit),
};

static const char *const property_help[][2] = {
    { "profile", "Which PMU; auto, the default, follows the CPU model" },
    { "profile-version", "Leave out what later versions add to the profile" },
    { "counters", "General counters; the profile's number by default" },
    { "pebs", "off hides PEBS from the guest" },
    { "lbr", "off hides the last branch records from the guest" },
    { "bts", "off hides the branch trace store from the guest" },
    { "pebs-timing", "Record the overflow (the default), or the next event" },
    { "skid", "Instructions between an overflow and its interrupt" },
    { "timed-ref-cycles", "off makes reference cycles equal to cycles" },
    { "hide-handler-time", "off lets the guest time its interrupt handler" },
    { "allow-events", "Only these events count: names or codes joined by +" },
    { "deny-events", "These events count nothing" },
    { "max-pmi-rate", "Interrupts a second for each vCPU; 0 for no limit" },
    { "source", "Under KVM, where events come from: auto, perf or clock" },
    { "kvm-exit-id", "Under KVM, the id of the tracepoint kvm:kvm_exit" },
    { "ledger", "A file that gets the ledger when QEMU exits" },
    { "timeline", "A file that gets trace events for Perfetto" },
    { "faults", "Fault specs joined by +" },
    { "seed", "The seed of the faults' probabilities" },
    { "implicit", "off keeps -cpu MODEL,pmu=on from adding this device" },
    { "log-absent-events", "Name on stderr each event that counts nothing" },
    { "shape", "Read-only: what must be the same at both ends of a migration" },
    { "x-as-kvm", "For vpmu-ctl: check the settings by KVM's rules" },
    { "x-force-step", "For tests: count one instruction at a time" },
    { "x-lane-limit", "For tests: the most that a budget lane may hold" },
};

static void vpmu_instance_init(Object *obj)
{
    VPMU(obj)->settings = VPMU_DEFAULT_SETTINGS;
}

static void vpmu_class_init(ObjectClass *klass, const void *data)
{
    DeviceClass *dc = DEVICE_CLASS(klass);

    dc->desc = "x86 performance monitoring unit";
    dc->realize = vpmu_realize;
    dc->hotpluggable = false;
    dc->vmsd = &vmstate_vpmu;
    RESETTABLE_CLASS(klass)->phases.hold = vpmu_reset_hold;
    set_bit(DEVICE_CATEGORY_CPU, dc->categories);

    number_property = qdev_prop_uint32;
    number_property.set = set_number;
    device_class_set_props(dc, vpmu_properties);
    object_class_property_add_str(klass, "shape", get_shape, NULL);
    for (unsigned i = 0; i < ARRAY_SIZE(property_help); i++) {
        object_class_property_set_description(klass, property_help[i][0],
                                              property_help[i][1]);
    }
}

static const TypeInfo vpmu_types[] = {
    {
        .name = TYPE_VPMU,
        .parent = TYPE_DEVICE,
        .instance_size = sizeof(VPMUState),
        .instance_init = vpmu_instance_init,
        .class_init = vpmu_class_init,
    },
};

DEFINE_TYPES(vpmu_types)
