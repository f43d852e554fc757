/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What works on this host for this user, by the device's own checks.
 */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "hw/vpmu/kvm.h"
#include "verbs.h"

#define KVM_DEVICE "/dev/kvm"

/* Returns @works. */
static bool report(const char *subject, bool works, GError **error)
{
    printf("%-18s %s%s\n", subject, works ? "yes" : "no: ",
           works ? "" : (*error)->message);
    g_clear_error(error);
    return works;
}

static bool open_kvm(int *kvm, GError **error)
{
    *kvm = open(KVM_DEVICE, O_RDWR | O_CLOEXEC);
    if (*kvm < 0) {
        return VPMU_FAIL(error, "cannot open " KVM_DEVICE ": %s; %s",
                         g_strerror(errno), errno == EACCES
                         ? "join the group that owns it"
                         : "load kvm_intel or kvm_amd, which in a VM takes "
                           "nested virtualization");
    }
    return true;
}

static bool has_own_pmu(int kvm, GError **error)
{
    return ioctl(kvm, KVM_CHECK_EXTENSION, KVM_CAP_PMU_CAPABILITY) > 0 ||
           VPMU_FAIL(error, "the host has no PMU, or kvm.enable_pmu is off");
}

static bool has_source(VPMUSource source, GError **error)
{
    VPMUMachine machine = {
        .has_64_bits = true, .kvm = true, .auto_source = source,
        .vendor = "GenuineIntel",
    };
    VPMUConfig config;

    return vpmu_config_resolve(&config, &VPMU_DEFAULT_SETTINGS, &machine,
                               error) && vpmu_check_host(&config, 0, error);
}

bool check_host(char **args, GError **error)
{
    g_auto(GStrv) operands = parse_verb(args, NULL, NEEDS_NOTHING, 0, error);
    GError *reason = NULL;
    int kvm;

    if (!operands) {
        return false;
    }
    report("tcg", true, &reason);
    if (report("kvm", open_kvm(&kvm, &reason), &reason)) {
        report("kvm source=clock", has_source(VPMU_SOURCE_CLOCK, &reason),
               &reason);
        report("kvm source=perf", has_source(VPMU_SOURCE_PERF, &reason),
               &reason);
        report("KVM's own vPMU", has_own_pmu(kvm, &reason), &reason);
        close(kvm);
    }
    return true;
}
