/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The host's perf events on a vCPU's thread.
 */

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "hw/vpmu/kvm.h"

/* Linux refuses shorter periods on some CPUs. */
#define MIN_PERIOD 128
#define ENDLESS_PERIOD VPMU_BIT(62)

/* No selector of the guest's reaches the host: only these events do. */
static const struct {
    bool exists;
    uint8_t config;
} host_events[VPMU_QUANTITIES] = {
    [VPMU_INSTRUCTIONS] = { true, PERF_COUNT_HW_INSTRUCTIONS },
    [VPMU_CYCLES] = { true, PERF_COUNT_HW_CPU_CYCLES },
    [VPMU_BRANCHES] = { true, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
    [VPMU_CACHE_REFERENCES] = { true, PERF_COUNT_HW_CACHE_REFERENCES },
    [VPMU_CACHE_MISSES] = { true, PERF_COUNT_HW_CACHE_MISSES },
    [VPMU_BRANCH_MISSES] = { true, PERF_COUNT_HW_BRANCH_MISSES },
};

/* Reference cycles come from the clock even so, as many hosts have none. */
bool vpmu_is_metered(const VPMUConfig *config, VPMUQuantityId quantity)
{
    return config->source == VPMU_SOURCE_PERF && host_events[quantity].exists;
}

static bool open_event(VPMUMeter *meter, struct perf_event_attr *attr,
                       int signal)
{
    struct f_owner_ex owner = { F_OWNER_TID, gettid() };

    attr->disabled = true;
    attr->sample_period = ENDLESS_PERIOD;
    *meter = (VPMUMeter) { .fd = vpmu_perf_open(attr) };
    meter->open = meter->fd >= 0;
    if (meter->open && signal &&
        (fcntl(meter->fd, F_SETOWN_EX, &owner) ||
         fcntl(meter->fd, F_SETSIG, signal) ||
         fcntl(meter->fd, F_SETFL, O_ASYNC))) {
        vpmu_meter_close(meter);
    }
    return meter->open;
}

bool vpmu_meter_open(VPMUMeter *meter, VPMUQuantityId quantity, unsigned rings,
                     int signal)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_HARDWARE,
        .config = host_events[quantity].config,
        /* Rather an error than a count with gaps. */
        .pinned = true,
        .exclude_host = true,
        .exclude_user = !(rings & VPMU_RING_USER),
        .exclude_kernel = !(rings & VPMU_RING_KERNEL),
    };

    return open_event(meter, &attr, signal);
}

/* Unlike a POSIX timer, it is both precise and still while the vCPU sleeps. */
bool vpmu_meter_open_timer(VPMUMeter *meter, int signal)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK
    };

    return open_event(meter, &attr, signal);
}

void vpmu_meter_close(VPMUMeter *meter)
{
    if (meter->open) {
        close(meter->fd);
    }
    *meter = (VPMUMeter) { };
}

void vpmu_meter_switch(VPMUMeter *meter, bool on)
{
    if (meter->enabled != on) {
        ioctl(meter->fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
              0);
        meter->enabled = on;
    }
}

void vpmu_meter_set_period(VPMUMeter *meter, uint64_t events)
{
    uint64_t period = events ? MAX(events, MIN_PERIOD) : ENDLESS_PERIOD;

    ioctl(meter->fd, PERF_EVENT_IOC_PERIOD, &period);
}

bool vpmu_meter_take(VPMUMeter *meter, uint64_t *events)
{
    uint64_t value;

    *events = 0;
    if (read(meter->fd, &value, sizeof(value)) != sizeof(value)) {
        /* Enabling it again is what asks for another. */
        meter->enabled = false;
        return false;
    }
    *events = value - meter->value;
    meter->value = value;
    return true;
}

static bool check_meter(VPMUQuantityId quantity, GError **error)
{
    VPMUMeter meter;

    if (vpmu_meter_open(&meter, quantity, VPMU_RING_BOTH, 0)) {
        vpmu_meter_close(&meter);
        return true;
    }
    if (errno == ENOENT || errno == EOPNOTSUPP || errno == EINVAL) {
        return VPMU_FAIL(error, "the host has no counter for a guest's %s; "
                         "take source=clock, or deny that event",
                         vpmu_quantities[quantity].name);
    }
    return vpmu_perf_explain("the host's counters", error);
}

bool vpmu_check_host(const VPMUConfig *config, uint32_t kvm_exit_id,
                     GError **error)
{
    int doorbell = vpmu_doorbell_open(kvm_exit_id, error);

    if (doorbell < 0) {
        return false;
    }
    close(doorbell);
    VPMU_FOR_EACH_BIT(quantity, vpmu_config_quantities(config)) {
        if (vpmu_is_metered(config, quantity) &&
            !check_meter(quantity, error)) {
            return false;
        }
    }
    return true;
}

VPMUSource vpmu_best_source(void)
{
    return check_meter(VPMU_CYCLES, NULL) &&
           check_meter(VPMU_INSTRUCTIONS, NULL) &&
           check_meter(VPMU_BRANCHES, NULL) ? VPMU_SOURCE_PERF
                                            : VPMU_SOURCE_CLOCK;
}
