/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the KVM back end needs of Linux.  Like the model, it needs nothing of
 * QEMU, so that vpmu-ctl and the unit tests can use it.
 */

#ifndef HW_VPMU_KVM_H
#define HW_VPMU_KVM_H

#include <linux/kvm.h>
#include <linux/perf_event.h>

#include "hw/vpmu/core.h"

/* perf.c */
/* An event of the calling thread, or -1 with errno set. */
int vpmu_perf_open(struct perf_event_attr *attr);
/* Say what to grant, after that has failed.  Returns false. */
bool vpmu_perf_explain(const char *purpose, GError **error);

/*
 * doorbell.c: KVM never leaves RDPMC to its caller.  So a perf event on the
 * tracepoint of every exit sends a signal for those of RDPMC, and KVM_RUN
 * returns before the guest sees what KVM made of it.
 */
/* For the calling thread.  An @id of 0 is looked up.  Returns a descriptor. */
int vpmu_doorbell_open(uint32_t id, GError **error);
/* Whether it has rung for this thread since the last call. */
bool vpmu_doorbell_rang(void);
/* The tracepoint's filter on a host of this vendor. */
const char *vpmu_doorbell_filter(const char *vendor);
void vpmu_host_vendor(char vendor[13]);
bool vpmu_vendor_has_svm(const char *vendor);

/*
 * rdpmc.c: turn what KVM made of an RDPMC into what our PMU does.  Returns the
 * KVM_SYNC_X86_ parts of @vcpu to write back, the registers first.
 */
unsigned vpmu_finish_rdpmc(VPMUCore *core, struct kvm_sync_regs *vcpu);

static inline bool vpmu_in_64_bit_mode(const struct kvm_sregs *sregs)
{
    return (sregs->efer & VPMU_BIT(10)) && sregs->cs.l;
}

static inline uint64_t vpmu_linear_ip(const struct kvm_sync_regs *vcpu)
{
    return vpmu_in_64_bit_mode(&vcpu->sregs)
           ? vcpu->regs.rip : (uint32_t)(vcpu->sregs.cs.base + vcpu->regs.rip);
}

/* paging.c: translate as the supervisor, reading tables only through @read. */
typedef bool VPMUReadPhysical(VPMUCore *core, uint64_t addr, void *buf,
                              size_t len);
bool vpmu_translate(VPMUCore *core, VPMUReadPhysical *read,
                    const struct kvm_sregs *sregs, bool is_write,
                    uint64_t *addr);

/* meter.c: one of the host's events, which signals its thread on demand. */
typedef struct VPMUMeter {
    bool open, enabled;
    int fd;
    uint64_t value;             /* when it was last read */
    uint64_t alarm;             /* the value that will signal; 0 for none */
} VPMUMeter;

/* Whether the host's counters, and not its clock, measure this. */
bool vpmu_is_metered(const VPMUConfig *config, VPMUQuantityId quantity);
/* These two return false with errno set. */
bool vpmu_meter_open(VPMUMeter *meter, VPMUQuantityId quantity, unsigned rings,
                     int signal);
/* One of the thread's CPU time, in nanoseconds. */
bool vpmu_meter_open_timer(VPMUMeter *meter, int signal);
void vpmu_meter_close(VPMUMeter *meter);
void vpmu_meter_switch(VPMUMeter *meter, bool on);
/* Signal after each @events from now on; with 0, never. */
void vpmu_meter_set_period(VPMUMeter *meter, uint64_t events);
/* Its events since the last call.  False if the host took its counter away. */
bool vpmu_meter_take(VPMUMeter *meter, uint64_t *events);

/* Whether this host and user can serve RDPMC, and all of @config's events. */
bool vpmu_check_host(const VPMUConfig *config, uint32_t kvm_exit_id,
                     GError **error);
VPMUSource vpmu_best_source(void);

#define VPMU_METERS 64

/* feed.c: one vCPU's events, and the signals that end KVM_RUN in time. */
typedef struct VPMUFeed {
    VPMUCore *core;
    uint32_t khz;               /* the rate at which time makes cycles */
    int signal;
    VPMUMeter timer;
    VPMUMeter meters[VPMU_METERS];      /* by quantity, then by ring filter */
    uint64_t meters_on;         /* a bitmap */

    bool timing;                /* the present or the last KVM_RUN */
    bool unsettled;
    bool user;                  /* the ring that time is charged to */
    bool resting;               /* the meters signalled too often */
    /* In the thread's CPU time: */
    int64_t entered, left, timer_due;
    int64_t serving;            /* between the last two runs */
    int64_t handler_time;
    /* In the part of that time that was spent in KVM_RUN: */
    int64_t now, settled, last_kick;
    uint64_t cycles_rest;       /* in millionths */
} VPMUFeed;

bool vpmu_feed_open(VPMUFeed *feed, VPMUCore *core, int signal, GError **error);
void vpmu_feed_close(VPMUFeed *feed);
/* Just before and after KVM_RUN. */
void vpmu_feed_enter(VPMUFeed *feed);
void vpmu_feed_leave(VPMUFeed *feed, bool in_nmi_handler);
/* Whether the clock feeds a running counter; or one that has a ring filter. */
bool vpmu_feed_is_clocked(const VPMUFeed *feed, bool by_ring);
/* @kicked: a signal ended the run, and not the guest. */
void vpmu_feed_settle(VPMUFeed *feed, bool kicked);

#endif
