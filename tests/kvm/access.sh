#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# On a rig with no PMU: what a user is told when the host withholds something, by
# vpmu-ctl beforehand and by the device.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

paranoid=/proc/sys/kernel/perf_event_paranoid
id=$(</sys/kernel/tracing/events/kvm/kvm_exit/id)
user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)

# The checkout may be closed to that user.
mkdir bin share
touch bin/vpmu-{qemu,ctl}
for part in bin/vpmu-{qemu,ctl} share; do
    mount --bind "$VPMU_BUILD/$part" "$part"
done
trap 'umount bin/* share; finish' EXIT

# start_qemu PROPERTIES [ARG...]
start_qemu() {
    capture "${user[@]}" bin/vpmu-qemu -accel kvm -nodefaults -display none -S \
        -sandbox on -monitor stdio -device "vpmu,$1" "${@:2}" <<<quit
}

has_row() {
    tr -s ' ' <"$out" | grep -qxE -e "$1"
}

# refused NAME PATTERN: by both, in the same words.
refused() {
    start_qemu source=clock
    check "$1: the device refuses" ends_saying 1 "$2" vpmu-qemu
    capture "${user[@]}" bin/vpmu-ctl check-host
    check "$1: check-host says so" has_row "kvm source=clock no: .*$2.*"
}

capture "${user[@]}" bin/vpmu-ctl check-host
check "check-host: TCG works" has_row "tcg yes"
check "check-host: /dev/kvm is closed" has_row "kvm no: .*denied; join the.*"
chmod 666 /dev/kvm

echo 3 >$paranoid
refused "Debian's default" "paranoid is 3; set it to 1, or grant CAP_SYS_ADMIN"
echo 2 >$paranoid
refused "Linux's default" "paranoid is 2; set it to 1, or grant CAP_PERFMON"
granted=(--inh-caps=+perfmon --ambient-caps=+perfmon)
user+=("${granted[@]}")
start_qemu "kvm-exit-id=$id"
check "CAP_PERFMON is enough" ends_quietly 0
user=("${user[@]:0:4}")

echo 1 >$paranoid
refused "no id" "copy /sys/kernel/tracing/.* to /run/vpmu/kvm-exit-id"
start_qemu "kvm-exit-id=$(</sys/kernel/tracing/events/kvm/kvm_entry/id)"
check "another tracepoint's id" ends_saying 1 "is not the id" vpmu-qemu
start_qemu "kvm-exit-id=$id"
check "the id as a property" ends_quietly 0

rule=$VPMU_BUILD/lib/udev/rules.d/60-vpmu.rules
sh -c "$(sed -n 's/.*RUN+="\(.*\)"/\1/p' "$rule")"
start_qemu source=auto
check "the id from the udev rule's command" ends_quietly 0
capture "${user[@]}" bin/vpmu-ctl check-host
check "check-host: the clock works" has_row "kvm source=clock yes"
check "check-host: no counters" has_row "kvm source=perf no: .*source=clock.*"
check "check-host: no vPMU" has_row "KVM's own vPMU no: .*no PMU.*"
start_qemu source=perf
check "no counters" ends_saying 1 "no counter.*source=clock" vpmu-qemu

start_qemu source=auto -cpu Icelake-Server-v4,vendor=GenuineIntel,check=off
check "another vendor" grep -q "warning: .*mitigations" "$err"
check "no PEBS on Ice Lake" grep -q "no PEBS under KVM.*exact" "$err"
start_qemu source=auto -cpu EPYC,+svm,check=off
check "no nesting" ends_saying 0 "no VMX or SVM" vpmu-qemu
