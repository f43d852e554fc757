#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# metrics-overflow.sh KERNEL CPU KNOWN_PROGRAM
# Each interrupt of a precise event also claims that the topdown metrics have
# overflowed. Linux must then read and zero them.

program=$(realpath "$3")
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

cp "$program" known
in_guest "" --fail-on kernel-warning,driver-warning --ledger ledger.json \
    --fault pmi-extra-status:mask=$((1 << 48)) \
    --qemu-arg=-trace "--qemu-arg=vpmu_msr_write,file=$PWD/trace" -- \
    perf stat -o /dev/null -e '{slots:u,topdown-retiring:u}' \
    perf record -qBN --no-bpf-event -g -e instructions:upp -c 10007 ./known >&2

fired=$(jq '.faults[0].fired' ledger.json)
zeroed=$(grep -c '0x329 .* 0x0$' trace)
expect "each sample has its fault" $((16000006 / 10007)) "$fired"
# The other writes are those of a few context switches.
expect "the handler zeroes the metrics at each" 1 $((zeroed / fired))
echo "1..$checks"
