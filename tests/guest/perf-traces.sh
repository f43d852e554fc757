#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# perf-traces.sh KERNEL CPU PATTERNS THREADS FEATURE...
# perf's uses of branch records and of the models. A feature has a function that
# prints commands for the guest, and one that checks what they left.

program=$(realpath "$3") threaded_program=$(realpath "$4")
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"
shift 2

record="perf record -q --no-buildid --no-bpf-event"

counted() {
    awk -F, -v event="$1" '$3 ~ "^" event "(:u)?$" { print $1 }' "$2"
}

# holds NAME ARITHMETIC
holds() {
    expect "$1 ($(xargs <<<"$2"))" 1 $(($2))
}

# The pairs of functions that the branches in a file join, as FROM/TO.
branch_pairs() {
    perf script -i "$1" -F brstacksym | grep -oE '[^ /]+/[^ /]+/[PM-]' |
        sed -E 's/\+0x[0-9a-f]+//g; s,/[PM-]$,,' |
        grep -E '^(calls|middle|inner)/' | sort -u | xargs
}

# Whether the audit finds a file's samples in the ledger, and nothing more.
all_kept() {
    "$VPMU_BUILD/bin/vpmu-ctl" audit "$1" --ledger ledger.json --json |
        jq '.events[0] | .triggered == .kept and .kept > 0'
}

run_lbr() {
    echo "$record -o lbr.data -e branches:u -c 10007 -j any,u ./p calls 50000"
}

check_lbr() {
    expect "-j any has the branches that were taken, and no others" \
        "calls/main calls/middle inner/inner inner/middle middle/calls \
middle/inner" "$(branch_pairs lbr.data)"
}

run_filter() {
    echo "$record -o call.data -e branches:u -c 10007 -j any_call,u" \
        "./p calls 50000"
}

check_filter() {
    expect "-j any_call has the calls alone" "calls/middle middle/inner" \
        "$(branch_pairs call.data)"
}

run_pebs() {
    echo "$record -o pebs.data -e branches:upp -c 10007 -j any,u" \
        "./p calls 50000"
}

check_pebs() {
    expect "precise samples have the same branches" \
        "$(branch_pairs lbr.data)" "$(branch_pairs pebs.data)"
}

run_stack() {
    echo "$record -o stack.data -e branches:u -c 10007 --call-graph lbr" \
        "./p calls 50000"
}

check_stack() {
    expect "--call-graph lbr has inner's callers" "inner middle calls main" \
        "$(perf script -i stack.data -F ip,sym | awk -v RS= \
            '$2 == "inner" { print $2, $4, $6, $8 }' | sort -u)"
}

# The thread's own event, as Linux 6.1 saves no call stack for a CPU's.
run_threads() {
    echo "$record -o threads.data -e branches:u -c 10007 --call-graph lbr" \
        "$* ./t"
}

check_threads() {
    expect "a thread keeps its callers across context switches, and gains none" \
        "spin run_thread" \
        "$(perf script -i threads.data -F ip,sym | awk -v RS= \
            '$2 == "spin" { print $2, $4 (/descend/ ? " descend" : "") }' |
            sort -u)"
}

# Linux 7.3 keeps a thread's callers only under a system-wide event.
run_system_threads() {
    run_threads -a
}

check_system_threads() {
    check_threads
}

run_bts() {
    echo "$record -o bts.data --per-thread -e intel_bts//u ./p calls 1000"
}

check_bts() {
    expect "BTS has each of the calls" 1000 \
        "$(perf script -i bts.data --itrace=b -F ip,sym,addr |
            grep -cE ' middle => +[0-9a-f]+ inner$')"
    expect "the ledger lost none" true "$(jq '.total.bts |
        .written > 8000 and .written == (del(.kernel) | add)' ledger.json)"
}

run_stat() {
    echo "perf stat -x, -o stat.csv -d ./p columns 1"
    echo "perf stat -x, -o l1.csv -e L1-dcache-load-misses:u ./p columns 1"
    echo "$record -o miss.data -e branch-misses:u -c 1009 ./p shuffled 4"
    echo "$record -o l1.data -e L1-dcache-load-misses:u -c 10007 ./p columns 1"
}

check_stat() {
    local samples lacking=stalled-cycles

    # Linux has no codes for these on the real CPUs either.
    [[ $cpu != EPYC* ]] || lacking+='|LLC-load'
    expect "stat -d supports every other line" "" \
        "$(grep 'not supported' stat.csv | grep -vE "$lacking" || :)"
    holds "a column misses at each element" \
        "$(counted L1-dcache-load-misses l1.csv) / 10000 == 106"
    samples=$(perf script -i miss.data -F ip,sym | grep -c ' count_large$')
    holds "half of the shuffled branches miss" \
        "$samples >= 190 && $samples <= 210"
    expect "the audit accounts for both kinds of miss" "true true" \
        "$(all_kept miss.data) $(all_kept l1.data)"
}

# Linux takes other codes for these on AMD's CPUs before Zen.
run_tlb() {
    echo "$record -o d.data -e dTLB-loads:u -c 10007 ./p columns 1"
    echo "$record -o i.data -e iTLB-loads:u -c 10007 ./p columns 1"
}

check_tlb() {
    expect "the audit accounts for both TLBs' accesses" "true true" \
        "$(all_kept d.data) $(all_kept i.data)"
}

run_memory() {
    echo "perf mem -t load record -q -o mem.data -c 1009 -- ./p columns 2"
}

check_memory() {
    expect "perf mem names the array that misses" matrix \
        "$(perf report -i mem.data --mem-mode --stdio -q -s symbol_daddr |
            grep -oE '\b(matrix|small)\b' | head -1)"
}

run_ibs() {
    local program="./p calls 1000000"

    echo "perf stat -x, -o calls.csv -e instructions:u $program"
    echo "$record -o ibs.data -a -e cycles:pp -c 20000 $program"
    echo "$record -o fetch.data -a -e ibs_fetch// -c 20000" \
        "perf stat -a -x, -o all.csv -e instructions $program"
}

samples_in_calls() {
    perf script -i "$1" -F ip,sym | grep -cE ' (main|calls|middle|inner)$'
}

check_ibs() {
    local instructions samples

    instructions=$(counted instructions calls.csv)
    samples=$(samples_in_calls fetch.data)
    # A period also has the end of the handler that started it, and whatever
    # interrupts waited for that: more of them on a slower host.
    holds "IBS fetch samples each period" \
        "$samples * 20000 >= $instructions &&
         $samples * 20000 <= $(counted instructions all.csv)"
    holds "cycles:pp samples the loop" "$(samples_in_calls ibs.data) > $samples"
}

run_topdown() {
    echo "perf stat -x, -o topdown.csv --topdown -a ./p rows 1"
}

check_topdown() {
    expect "the four shares of --topdown make a whole" 100 \
        "$(tail -1 topdown.csv | tr , '\n' |
            awk '{ sum += $1 } END { printf "%.0f", sum }')"
}

patterns=(rows columns sorted shuffled)

run_cachegrind() {
    echo "cat /sys/devices/system/cpu/cpu0/cache/index0/{size,ways*} >l1"
    for pattern in "${patterns[@]}"; do
        echo "perf stat -x, -o $pattern.misses" \
            "-e L1-dcache-load-misses:u,branch-misses:u ./p $pattern 3"
    done
}

check_cachegrind() {
    local size ways
    local -A ours theirs

    read -r size ways < <(xargs <l1)
    for pattern in "${patterns[@]}"; do
        valgrind -q --tool=cachegrind --cache-sim=yes --branch-sim=yes \
            --D1=$((${size%K} * 1024)),"$ways",64 --cachegrind-out-file=cg \
            ./p "$pattern" 3
        for event in D1mr D1mw Bcm; do
            theirs[$pattern $event]=$(awk -v event=$event '
                $1 == "events:" { for (i = 2; $i != event; i++); }
                $1 == "summary:" { print $i }' cg)
        done
        ours[$pattern]=$(counted L1-dcache-load-misses "$pattern.misses")
        holds "$pattern: L1 misses are within 5% of cachegrind's" \
            "(${ours[$pattern]} - ${theirs[$pattern D1mr]} -
              ${theirs[$pattern D1mw]}) * 20 / ${ours[$pattern]} == 0"
    done
    holds "columns are worse in both" "${ours[columns]} > 10 * ${ours[rows]} &&
        ${theirs[columns D1mr]} > 10 * ${theirs[rows D1mr]}"
    holds "shuffled branches are worse in both" \
        "$(counted branch-misses shuffled.misses) >
         10 * $(counted branch-misses sorted.misses) &&
         ${theirs[shuffled Bcm]} > 10 * ${theirs[sorted Bcm]}"
}

cp "$program" p
cp "$threaded_program" t
for feature; do
    "run_$feature"
done >commands
# Linux has no BTS under page table isolation.
in_guest pti=off --fail-on kernel-warning,driver-warning --ledger ledger.json \
    -- bash -e commands >&2
for feature; do
    "check_$feature"
done
echo "1..$checks"
