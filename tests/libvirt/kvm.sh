#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# On the rig: KVM domains with an unprivileged QEMU.

# shellcheck source=tests/libvirt/lib.sh
. "$(dirname "$0")/lib.sh"

if [ -z "${VPMU_TEST_KVM:-}" ]; then
    skip KVM "this changes its host, so it runs only on tests/kvm/rig"
    exit
fi
chmod 666 /dev/kvm
echo 1 >/proc/sys/kernel/perf_event_paranoid
install -D -m 644 /sys/kernel/tracing/events/kvm/kvm_exit/id /run/vpmu/kvm-exit-id

type=kvm
ln -s "$wrapper" "$home/bin/qemu-system-x86_64"
printf '[vpmu]\nsource=clock\nallow-events=cycles\n' >"$prefix/etc/vpmu/policy.conf"
start_libvirt a

cpu=Haswell sample=cycles define guest
definition guest >before.xml
ctl enable guest profile=generic
check "enable knows that the CPU takes the host's vendor" refused 'is AuthenticAMD'
cpu=Haswell define automatic
ctl enable automatic
ctl compare automatic automatic
check "source=auto matches on one host" says 'same shape'
ctl compare automatic automatic --other-connect "$uri"
check "but not between two" refused 'source=auto.*set source=clock'
ctl enable guest source=clock allow-events=cycles
check "enable" says changed
check "leaves KVM's own PMU alone" test "$(defined guest 'count(//pmu)')" = 0
check "the domain boots" boot guest
check "under KVM" grep -x kvm <(process guest cmdline)
check_confinement guest
check "it counts cycles" test "$(counted guest cycles)" -gt 1000000
check "and samples them" eventually has_printed guest 'round [1-9].*'
check "as the ledger says" ledger guest \
    '.source == "clock" and .total.pmi.delivered > 0'
check "its shape was foreseen" has_foreseen_shape guest
check "it is saved" virsh managedsave guest
: >"$home/guest.log"
check "and restored" virsh start guest
check "and samples on" eventually has_printed guest 'round [1-9].*'
virsh suspend guest

emulator='' features="<acpi/><pmu state='on'/>" \
    more="<cpu mode='host-passthrough'/>" define flavor
check "a domain as Nova writes it starts" virsh start --paused flavor
check "and has vpmu from the wrapper" has_foreseen_shape flavor
check "with the host's policy" prints '  events=cycles'

ctl disable guest
check "disable restores the XML" diff before.xml <(definition guest)
