#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# run-cases.sh KERNEL CPU KERNEL_PARAMETERS VPMU_RUN_ARG...
# Boot the guest that the cases need: it can reach its local APIC (system.c)
# and a monitor of its own QEMU (monitor.c).

# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

loopback=(
    -chardev "socket,id=qemu-end,path=$scratch/qmp,server=on,wait=off"
    -object "monitor-qmp,id=qmp,chardev=qemu-end"
    -chardev "socket,id=guest-end,path=$scratch/qmp"
    -device "virtserialport,chardev=guest-end,nr=7"
)

# A task that Linux throttled while it held the interrupts would never wake.
parameters="iomem=relaxed nox2apic sysctl.kernel.sched_rt_runtime_us=-1"
# Such a task holds its CPU for as long as a slow host takes.
parameters+=" nosoftlockup rcupdate.rcu_cpu_stall_suppress=1"

in_guest "$parameters $1" "${loopback[@]/#/--qemu-arg=}" "${@:2}"
