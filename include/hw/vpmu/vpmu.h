/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The vpmu device, as its own files and its back ends see it.
 */

#ifndef HW_VPMU_VPMU_H
#define HW_VPMU_VPMU_H

#include "hw/core/qdev.h"
#include "hw/vpmu/budget.h"
#include "hw/vpmu/core.h"
#include "hw/vpmu/handler-clock.h"
#include "qapi/qapi-types-vpmu.h"
#include "qemu/notify.h"

#define TYPE_VPMU "vpmu"
OBJECT_DECLARE_SIMPLE_TYPE(VPMUState, VPMU)

/* One for each possible vCPU, so that an unplugged vCPU's ledger stays. */
struct VPMUVcpu {
    VPMUCore core;
    VPMUState *device;
    CPUState *cpu;              /* NULL while the slot is empty */
    uint32_t warnings_logged;   /* a bitmap */

    /* Under TCG: */
    VPMUBudget budget;
    uint32_t steps_left;
    uint32_t lingering[1 + VPMU_STREAMS];   /* refills left to each mode */
    VPMUTrace *logs[VPMU_STREAMS];
    QEMUTimer *halt_timer;      /* for a PMI that the rate limit holds back */
    bool is_pmi_sent;           /* to the APIC, since the last NMI */
    VPMUHandlerClock handler_clock;

    struct VPMUKvmVcpu *kvm;
};
typedef struct VPMUVcpu VPMUVcpu;

/* An accelerator's part.  All but the host's operations may be NULL. */
typedef struct VPMUBackend {
    const VPMUHostOps *host;
    VPMUSource (*auto_source)(void);
    /* The config is known, and no vCPU exists yet. */
    bool (*start)(VPMUState *s, Error **errp);
    void (*attach)(VPMUVcpu *vcpu);
    void (*loaded)(VPMUVcpu *vcpu);
} VPMUBackend;

extern const VPMUBackend vpmu_kvm_backend, vpmu_tcg_backend;

struct VPMUState {
    DeviceState parent_obj;

    /* Properties: */
    VPMUSettings settings;
    char *ledger_path;
    char *timeline_path;
    char *fault_specs;
    uint64_t seed;
    uint32_t kvm_exit_id;
    bool implicit;
    bool hide_handler_time;
    bool log_absent_events;
    bool as_kvm;
    bool force_step;
    uint32_t lane_limit;

    const VPMUBackend *backend;
    VPMUMachine machine;
    VPMUConfig config;
    VPMUFaultSet faults;
    uint32_t vcpu_count;
    VPMUVcpu *vcpus;            /* by cpu_index; NULL until vpmu_start() */
    bool is_section_loaded;     /* from a stream, since the last reset */
    DeviceListener cpu_listener;
    Notifier machine_done;

    QemuMutex log_lock;
    uint64_t logged_absent_events[VPMU_MAX_ABSENT_EVENTS];

    int ledger_fd;
    Notifier exit_notifier;
    struct VPMUTimeline *timeline;
};

/* Hand on the model's error, if @ok says that there is one. */
bool vpmu_check(bool ok, GError **error, Error **errp);

static inline VPMUVcpu *vpmu_vcpu_of(VPMUCore *core)
{
    return container_of(core, VPMUVcpu, core);
}

/* device.c: the machine's one device, or NULL. */
VPMUState *vpmu_get(void);
/* Create it for "-cpu MODEL,pmu=on", unless it has been told not to be. */
void vpmu_create_implicit(void);
/* The first CPU is being realized, and s->machine describes it. */
bool vpmu_start(VPMUState *s, Error **errp);
/* In an exit notifier: report errno for the file, and make the status 1. */
void vpmu_fail_at_exit(const char *what, const char *path);
char *vpmu_shape(const VPMUState *s, const VPMUConfig *config);

/* vcpus.c */
void vpmu_create_vcpus(VPMUState *s);
void vpmu_reset_vcpus(VPMUState *s);
/* VPMUHostOps.get_time for every back end. */
int64_t vpmu_get_time(VPMUCore *core);
/* Call @work on the vCPU's own thread, as a core has no lock. */
void vpmu_run_on_vcpu(VPMUVcpu *vcpu, void (*work)(VPMUVcpu *, void *),
                      void *opaque);
/* Replace the armed faults of every vCPU. */
bool vpmu_arm_faults(VPMUState *s, const char *specs, Error **errp);

static inline unsigned vpmu_vcpu_index(const VPMUVcpu *vcpu)
{
    return vcpu - vcpu->device->vcpus;
}

/* vCPUs must not all roll the same dice. */
static inline uint64_t vpmu_vcpu_seed(const VPMUVcpu *vcpu)
{
    return vcpu->device->seed ^ (uint64_t)vpmu_vcpu_index(vcpu) << 48;
}

/* ledger-report.c */
/* With no device, @s is NULL and the ledger is empty. */
VpmuLedger *vpmu_report_ledger(VPMUState *s, bool vcpus_are_live);
bool vpmu_write_ledger_at_exit(VPMUState *s, Error **errp);

/* migration.c */
extern const VMStateDescription vmstate_vpmu;

/* notes.c: VPMUHostOps.note for every back end. */
void vpmu_trace_note(VPMUCore *core, VPMUNote note, uint64_t a, uint64_t b);
const char *vpmu_loss_cause(VPMUTally tally);

/* timeline.c */
bool vpmu_timeline_open(VPMUState *s, Error **errp);
void vpmu_timeline_note(VPMUVcpu *vcpu, VPMUNote note, uint64_t a, uint64_t b);

/* ram.c: each is false, and touches nothing, unless all of it is plain RAM. */
bool vpmu_read_ram(VPMUCore *core, uint64_t addr, void *buf, size_t len);
bool vpmu_write_ram(VPMUCore *core, uint64_t addr, const void *buf, size_t len);
bool vpmu_is_writable_ram(VPMUCore *core, uint64_t addr, size_t len);

/* target/i386/tcg/vpmu-host.c */
/* Hand the logs to the core, and empty them. */
void vpmu_tcg_replay(VPMUVcpu *vcpu);
void vpmu_tcg_halted(VPMUVcpu *vcpu);

#endif
