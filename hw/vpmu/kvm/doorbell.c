/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A signal for each of a vCPU's RDPMC exits.
 */

#include <cpuid.h>
#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "hw/vpmu/kvm.h"

#define PURPOSE "the tracepoint kvm:kvm_exit, which serves RDPMC"
#define TRACEFS_ID "/sys/kernel/tracing/events/kvm/kvm_exit/id"
/* Only root may read tracefs, so our udev rule leaves a copy here. */
#define PUBLIC_ID "/run/vpmu/kvm-exit-id"

/* TRAP_PERF, which the C library does not name. */
#define TRAP_OF_PERF 6

static __thread volatile sig_atomic_t rang;

void vpmu_host_vendor(char vendor[13])
{
    uint32_t words[3], last_leaf;

    __cpuid(0, last_leaf, words[0], words[2], words[1]);
    memcpy(vendor, words, sizeof(words));
    vendor[sizeof(words)] = '\0';
}

bool vpmu_vendor_has_svm(const char *vendor)
{
    return vpmu_profile_suits_vendor(vpmu_profile_by_name("k8"), vendor);
}

/* SVM_EXIT_RDPMC, and VMX's EXIT_REASON_RDPMC. */
const char *vpmu_doorbell_filter(const char *vendor)
{
    return vpmu_vendor_has_svm(vendor) ? "exit_reason == 0x6f"
                                       : "exit_reason == 15";
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    if (info->si_code == TRAP_OF_PERF) {
        rang = true;
    } else {
        signal(number, SIG_DFL);
        raise(number);
    }
}

bool vpmu_doorbell_rang(void)
{
    bool answer = rang;

    rang = false;
    return answer;
}

static void listen_for_traps(void)
{
    struct sigaction action = {
        .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO
    };
    sigset_t traps;

    sigaction(SIGTRAP, &action, NULL);
    sigemptyset(&traps);
    sigaddset(&traps, SIGTRAP);
    pthread_sigmask(SIG_UNBLOCK, &traps, NULL);
}

static uint32_t read_id(const char *path)
{
    g_autofree char *text = NULL;

    return g_file_get_contents(path, &text, NULL, NULL)
           ? g_ascii_strtoull(text, NULL, 10) : 0;
}

/* The privilege comes first: it is the larger thing to ask of a host. */
static bool check_access(uint32_t id, GError **error)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY
    };
    int fd = vpmu_perf_open(&attr);

    if (fd < 0) {
        return vpmu_perf_explain(PURPOSE, error);
    }
    close(fd);
    return id || VPMU_FAIL(error, "cannot find " PURPOSE "; as root, copy "
                           TRACEFS_ID " to " PUBLIC_ID ", or give its number "
                           "as kvm-exit-id");
}

int vpmu_doorbell_open(uint32_t id, GError **error)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_TRACEPOINT,
        .config = id ?: read_id(TRACEFS_ID) ?: read_id(PUBLIC_ID),
        .sample_period = 1,
        .disabled = true,
        .sigtrap = true,
        .remove_on_exec = true,
    };
    char vendor[13];
    int fd;

    if (!check_access(attr.config, error)) {
        return -1;
    }
    fd = vpmu_perf_open(&attr);
    if (fd < 0 && errno != ENOENT && errno != EINVAL) {
        vpmu_perf_explain(PURPOSE, error);
        return -1;
    }
    vpmu_host_vendor(vendor);
    /* Other tracepoints lack the filter's field. */
    if (fd < 0 ||
        ioctl(fd, PERF_EVENT_IOC_SET_FILTER, vpmu_doorbell_filter(vendor))) {
        g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_INVAL,
                    "%u is not the id of " PURPOSE " (on Linux 5.13 or later); "
                    "it is in " TRACEFS_ID ", and changes when kvm is loaded",
                    (uint32_t)attr.config);
        if (fd >= 0) {
            close(fd);
        }
        return -1;
    }
    listen_for_traps();
    ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    return fd;
}
