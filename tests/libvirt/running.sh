#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Linux in TCG domains: counts, policy, the ledger, faults, saves and moves.

# shellcheck source=tests/libvirt/lib.sh
. "$(dirname "$0")/lib.sh"

samples=$((instructions / 50021))

rounds() {
    console busy | grep -cE '^round [0-9]+ [0-9a-f]+$'
}

has_rounds() {
    [ "$(rounds)" -ge "$1" ]
}

await_rounds() {
    eventually has_rounds $(($(rounds) + $1))
}

pause_in_a_round() {
    virsh suspend busy
    ledger busy ".total.pebs.triggered % $samples != 0" && return
    virsh resume busy
    false
}

start_libvirt b
other_uri=$uri
start_libvirt a

features="<acpi/><pmu state='on'/>" define plain
check "a domain with only <pmu state='on'/> boots" boot plain
check "on libvirt's default CPU" test "$(defined plain //cpu/model)" = qemu64
check "and counts instructions" test "$(counted plain instructions)" = $instructions
check "and branches" test "$(counted plain branches)" = $branches
ctl inject plain bogus
check "a bad spec is refused before the monitor" refused "fault 'bogus'"
ctl ledger plain
check "the first monitor command tells of the taint" \
    ends_saying 0 "as tainted" vpmu-ctl
ctl ledger plain
check "and later ones are quiet" ends_quietly 0
virsh destroy plain

cpu=Haswell sample=instructions define busy
ctl enable busy deny-events=branches counters=3
check "a policy is accepted" says changed
check "and its domain boots" boot busy
check "an allowed event counts" test "$(counted busy instructions)" = $instructions
check "a denied one does not" test "$(counted busy branches)" = 0
check_confinement busy

await_rounds 2
for n in 1 2; do
    check "save $n is in the middle of a round" eventually pause_in_a_round
    before=$(<"$out")
    check "it is saved" virsh save busy "$home/saved"
    check "and restored" virsh restore "$home/saved"
    check "with its ledger" ledger busy ". == $before"
    virsh resume busy
    check "and it goes on" await_rounds 2
done

first_uri=$uri
for to in "$other_uri" "$first_uri"; do
    check "it migrates live" virsh migrate --live busy "$to" \
        --migrateuri "unix://$home/migration"
    uri=$to
    check "and goes on there" await_rounds 2
done
virsh suspend busy
console busy | grep '^round' | head -n "$(($(rounds) - 1))" | uniq >kinds
check "every round has the same samples" diff kinds <(head -n 1 kinds)
check "one for each period" grep "^round $samples " kinds
check "many to an interrupt, and none lost" ledger busy \
    '.total.pebs | .written == .triggered and .["max-drain"] > 100'
written=$(jq .total.pebs.written "$out")
ctl ledger busy
check "the ledger as text" says "PEBS triggered $written, .*written $written,"
check "with plain line ends" prints 'profile: haswell'
virsh resume busy

ctl inject busy PEBS-Drop:every=2
check "inject is quiet" ends_quietly 0
check "the guest loses half of its samples" \
    eventually has_printed busy "round $((samples / 2)) .*"
check "as the ledger says" ledger busy \
    '.faults[0].fired > 0 and .faults[0].fired == .total.pebs["lost-injected"]'
ctl inject busy 'a"}, \ <&é'
check "a bad spec is quoted as it was typed" refused 'a"\}, \\ <&é'
ctl inject busy $'\377'
check "even if it is not UTF-8" refused $'\377.: the name is not one of'
check "and leaves the faults armed" ledger busy '.faults | length == 1'
ctl inject busy ''
check "an empty one disarms them" ledger busy '.faults == []'

cpu=Haswell uri=$other_uri define twin
uri=$other_uri ctl enable twin deny-events=branches counters=3
ctl enable busy counters=2
ctl show busy
check "show tells the next start from this one" diff <(printf '%s\n' \
    'next start: on' '  counters=2' 'running: on' '  counters=3') \
    <(sed -n '/^next start/,$p' "$out" | grep -E '^\S|^  counters=')
ctl compare busy twin --other-connect "$other_uri"
check "compare goes by what a domain runs with" says 'same shape'
uri=$other_uri ctl enable twin deny-events=
ctl compare busy twin --other-connect "$other_uri"
check "and sees a difference of policy" refused 'events'

# What compare foretells: the stream does not load into the other shape.
virsh save busy "$home/saved"
virsh save-image-dumpxml "$home/saved" | sed s/counters=3/counters=2/ >other.xml
capture virsh restore "$home/saved" --xml other.xml
check "a restore into another shape fails" test "$status" = 1
# libvirt need not quote QEMU's reason in its own error.
check "and the domain's log names the field" \
    grep "vpmu: 'counters' differs" "$home/cache/libvirt/qemu/log/busy.log"
check "and the saved state is still good" virsh restore "$home/saved"
