#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The device: --set, --ledger and --no-pmu.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

run --set Profile=HASWELL --set counters=0x2 --set pebs=Off \
    --set "ledger=../whole, run" --ledger "my, ledger" sh -c '
    dmesg | grep -oE "generic (registers|counters): +2$" | wc -l
    perf record -qBN --no-bpf-event -o /dev/null -e instructions:u -c 10000 true'
check "the run is quiet" ends_quietly 0
check "--set reaches the guest" prints 1
check "--ledger has the command's overflows" \
    jq -e '.profile == "haswell" and .total.overflows > 0' "my, ledger"
check "QEMU writes its own files before it ends" \
    jq -e '.version == 1' "../whole, run"

run --no-pmu ls /sys/bus/event_source/devices
check "--no-pmu leaves software events" prints software
check "and no others" test "$(grep -cx cpu "$out")" = 0

run --fail-on absent-event --ledger ledger \
    perf stat -o /dev/null -e r77fe:u,instructions:u,r020000c0:u true
check "each event that counts nothing is named, and can fail the run" \
    test "$status $(grep -oP '^vpmu-run: absent-event: \K\w+' "$err" | sort | xargs)" \
    = "123 r20000c0 r77fe"
check "once" test "$(wc -l <"$err")" = 2
check "and the ledger lists them" jq -e '.["absent-events"] | length == 2' ledger

run --cpu Haswell --fail-on driver-warning \
    perf record -qBN --no-bpf-event -o /dev/null -e cache-misses:upp -c 101 true
check "a precise event without PEBS is the user's choice, not the driver's" \
    ends_saying 0 "absent-event: pebs-wrong-event.*0x412e"
