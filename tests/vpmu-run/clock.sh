#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# clock.sh KERNEL: the guest is told its TSC's frequency, and keeps time.
# shellcheck disable=SC2016,SC2034

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel "$1"

# read_guest_clock NAME: sets NAME to (host before, guest, host after), in µs.
read_guest_clock() {
    local -n reading=$1

    reading[0]=${EPOCHREALTIME/./}
    echo >&"${guest[1]}"
    read -r 'reading[1]' <&"${guest[0]}"
    reading[2]=${EPOCHREALTIME/./}
}

is_within_host_bounds() {
    local elapsed=$((last[1] - first[1]))

    declare -p first last
    ((elapsed * 1000 >= (last[0] - first[2]) * 999 &&
        elapsed * 1000 <= (last[2] - first[0]) * 1001))
}

coproc guest {
    exec "$vpmu_run" --kernel "$kernels/$1" --console log --timeout 120 \
        bash -c 'while read -r && [ -z "$REPLY" ]; do echo "${EPOCHREALTIME/./}"; done'
}
pid=$!
declare -a first last
read_guest_clock first # waits for the command to start
read_guest_clock first
sleep 2
read_guest_clock last
echo end >&"${guest[1]}"
collect
check "the guest's clock runs at the host's rate" is_within_host_bounds
khz=$(grep -m 1 -oP 'tsc_early_khz=\K\d+' log)
check "Linux takes the frequency from its command line" \
    grep "tsc: Detected ${khz%???}\.${khz: -3} MHz" log

run --kernel "$kernels/$1" --qemu-arg=-icount --qemu-arg=shift=0 \
    grep MHz /proc/cpuinfo
check "under -icount the TSC has 1 GHz" grep -E ': (999|1000)\.' "$out"
