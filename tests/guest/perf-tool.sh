#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# perf-tool.sh KERNEL CPU KNOWN_PROGRAM
# The perf tool as people use it. It runs in the guest, and its files are read
# here. Each recording has an event of its own, and so a row in the ledger.

program=$(realpath "$3")
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

turns=1000000 period=10007
instructions=$((16 * turns + 6)) branches=$((turns + 3))
cycles=$((instructions + 1 + 3 * branches))
samples=$((instructions / period))

counted() {
    awk -F, -v event="$1" '$3 == event { print $1 }' "${2:-stat.csv}"
}

# described FILE PATTERN: whether the file's event is as the pattern says.
described() {
    perf evlist -v -i "$1" | grep -cE "$2"
}

# sampled FILE FIELDS PATTERN: how many samples match.
sampled() {
    perf script -i "$1" -F "$2" | grep -cE "$3"
}

# tallied EVENT JQ_PATH
tallied() {
    jq "[.events[] | select(.name == \"$1\") | $2] | add" ledger.json
}

cp "$program" known
cat >commands <<END
perf stat -x, -o stat.csv -e instructions:u,cycles:u,branches:u ./known
[ ! -e /sys/bus/event_source/devices/cpu/events/slots ] ||
    perf stat -x, -o topdown.csv -e '{slots:u,topdown-retiring:u}' ./known
record="perf record -q --no-buildid --no-bpf-event"
\$record -o precise.data -e instructions:upp -c $period ./known
\$record -o system.data -e branches:upp -c 101 -a true
END
in_guest "" --fail-on kernel-warning,driver-warning --ledger ledger.json \
    -- sh -e commands >&2

expect "stat counts instructions" "$instructions" "$(counted instructions:u)"
expect "stat counts branches" "$branches" "$(counted branches:u)"
expect "stat counts cycles" "$cycles" "$(counted cycles:u)"
if [ "$(jq -r .profile ledger.json)" = icelake ]; then
    slots=$((5 * cycles))
    retiring=$(counted topdown-retiring:u topdown.csv)
    expect "stat counts slots" "$slots" "$(counted slots:u topdown.csv)"
    expect "the retiring share is right to its 255th" \
        $(((255 * instructions + slots / 2) / slots)) \
        $(((255 * retiring + slots / 2) / slots))
fi

expect "record gets the precise hardware event" 1 \
    "$(described precise.data '^instructions:upp: .*precise_ip: 2')"
expect "record has a sample for each period" "$samples" \
    "$(sampled precise.data ip .)"
expect "each is in the loop" "$samples" \
    "$(sampled precise.data ip,sym ' ladder$')"
expect "each is marked exact, in user mode" "$samples" \
    "$(perf script -D -i precise.data | grep -c 'RECORD_SAMPLE(IP, 0x4002)')"
expect "the ledger has as many records" "$samples" \
    "$(tallied instructions .pebs.written)"

expect "system-wide record gets the precise hardware event" 1 \
    "$(described system.data '^branches:upp: .*precise_ip: 2')"
expect "it has samples in perf itself" true \
    "$([ "$(sampled system.data comm '^ *perf *$')" -gt 0 ] && echo true)"
# perf can write a sample twice, when it samples its own reading of the ring.
expect "the ledger has as many records" \
    "$(perf script -i system.data --ns -F time,ip | sort -u | wc -l)" \
    "$(tallied branches .pebs.written)"

expect "the ledger adds up, with no loss" true \
    "$(jq '.total.pebs | .triggered == .written and .written > 0' ledger.json)"
echo "1..$checks"
