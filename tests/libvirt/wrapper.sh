#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# vpmu-emulator: alone, and as a host's default emulator, as Nova meets it.

# shellcheck source=tests/libvirt/lib.sh
. "$(dirname "$0")/lib.sh"

policy=$prefix/etc/vpmu/policy.conf

# adds WORDS ARG...: the wrapper passes ARG... on, and WORDS after them.
adds() {
    capture "$wrapper" "${@:2}"
    ends_quietly 0 && diff <(echo "${@:2}" ${1:+"$1"}) "$out"
}

mv "$qemu" real-qemu
capture "$wrapper" -version
check "no QEMU beside it" ends_saying 1 'cannot run .*vpmu-qemu' vpmu-emulator
printf '#!/bin/sh\necho "$@"\n' >"$qemu"
chmod +x "$qemu"

if [ -e /etc/vpmu/policy.conf ]; then
    skip "no policy" "this host has one"
else
    check "no policy" adds '-device vpmu' -cpu Haswell,pmu=on
fi
printf '%s\n' '# Ours' '[vpmu]' 'Counters = 2 ' '' 'faults=A,b <&>' >"$policy"
settings='-global vpmu.counters=2 -global vpmu.faults=a,b <&>'
check "pmu=on gets the device and the policy" \
    adds "-device vpmu $settings" -accel kvm -cpu host,pmu=on,kvm=off -S
check "a machine with the device gets only the policy" \
    adds "$settings" -cpu host,pmu=on -device '{"driver":"vpmu"}'
for spelling in pmu=true pmu=y +pmu; do
    check "so does $spelling" adds "-device vpmu $settings" -cpu host,$spelling
done
check "even without pmu=on" adds "$settings" -device vpmu,skid=1
while read -r -a words; do
    check "adds nothing to ${words[*]}" adds '' "${words[@]}"
done <<'END'
-S -machine none,accel=kvm:tcg
-cpu host
-cpu host,pmu=off
-cpu host,pmu=on,pmu=off
-cpu host,pmu=on -cpu host
-cpu host -name guest=a,pmu=on -append -device
-device vpmu-other
END

printf '\xef\xbb\xbf[vpmu]\r\ncounters=2\r\n' >"$policy"
check "a policy as Notepad saves it" adds '-global vpmu.counters=2' -device vpmu
printf '%s\n' '[vpmu]' 'counters=2 # two' 'pebs="off"' "lbr='off' ; why" >"$policy"
check "quotes, and comments after values" adds \
    '-global vpmu.counters=2 -global vpmu.pebs=off -global vpmu.lbr=off' -device vpmu

while IFS='|' read -r text pattern; do
    printf '%b\n' "$text" >"$policy"
    capture "$wrapper" -cpu host,pmu=on
    check "refuses the policy '$text'" \
        ends_saying 1 "policy.conf: .*$pattern" vpmu-emulator
done <<'END'
counters=2|group
|no \[vpmu\] group
[vpmu]\ndeny-events=|deny-events has no value
[vpmu]\ncounters|counters
[pmu]\ncounters=2|\[pmu\]
[vpmu]\ncounters[de]=2|is not PROP=VALUE
[vpmu]\nLedger=/tmp/x|one file
[vpmu]\ndeny-events=branches\ndeny-events=loads|deny-events is given twice
[vpmu]\ncounters=2\n[VPMU]\nCounters=3|Counters is given twice
[vpmu]\ndeny-events=branches\0+loads|NUL byte
# Ours\r[vpmu]\rcounters=2|CR without LF
END
check "which stops no other machine" adds '' -cpu host
echo '[vpmu]' >"$policy"
chmod 0 "$policy"
capture "${as_user[@]}" "$wrapper" -cpu host,pmu=on
check "refuses a policy that it cannot read" \
    ends_saying 1 'policy.conf: .*denied' vpmu-emulator

mv -f real-qemu "$qemu"
install -m 644 "$VPMU_BUILD/share/vpmu/policy.conf.example" "$policy"
ln -s "$wrapper" "$home/bin/qemu-system-x86_64"
start_libvirt a

emulator='' cpu=Haswell features="<acpi/><pmu state='on'/>" define flavor
check "libvirt takes the link for its default" \
    test "$(defined flavor //emulator)" = "$home/bin/qemu-system-x86_64"
check "a domain starts under the example policy" virsh start --paused flavor
check "show foresees its shape" has_foreseen_shape flavor
check "which is the policy's" prints '  pebs=off'
virsh destroy flavor

emulator='' cpu=Haswell features="<acpi/><pmu state='off'/>" define tenant
virsh start --paused tenant
ctl show tenant
check "<pmu state='off'/> gets no device" prints 'running: off'
virsh destroy tenant
ctl enable tenant counters=8
check "enable keeps the wrapper" \
    test "$(defined tenant //emulator)" = "$home/bin/qemu-system-x86_64"
virsh start --paused tenant
ctl compare tenant flavor
check "whose policy outranks the domain's" says 'same shape'

printf '[vpmu]\ncounters=99\n' >"$policy"
capture virsh start flavor
check "the device's refusal reaches virsh" grep 'counters=99 is out of' "$err"
ctl show flavor
check "and show" refused 'counters=99 is out of'
echo counters=2 >"$policy"
ctl show flavor
check "as does the wrapper's" refused 'would not start: .*policy.conf: '
