#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# --fault: when faults are armed, and the warning of one that never fired.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel latest

run --fault pebs-drop:nth=2+bios-owns-counter --fault $'pebs-burst:\tnth=3' \
    --set Faults=pebs-drop:nth=5 --fail-on unfired --ledger ledger sh -c '
    dmesg | grep -o -e "Icelake events" -e "Broken BIOS"
    perf record -qBN --no-bpf-event -o /dev/null -e instructions:upp -c 10000 true'
check "faults that all fire are no news" ends_quietly 0
check "the default CPU is an Ice Lake" prints "Icelake events"
check "a fault that acts at boot does" prints "Broken BIOS"
check "each is armed once" jq -e '[.faults[].fired] == [1, 1, 1, 1]' ledger
check "and acts" jq -e '.total.pebs."lost-injected" == 2' ledger

run --fault pebs-drop:every=2 true
check "a fault that never fired" ends_saying 0 "unfired: .*'pebs-drop:every=2'"
run --fault pebs-drop --fail-on unfired true
check "fails the run if asked to" ends_saying 123 unfired
