# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# The ways to run a workload, and their times over that of stock QEMU.

# shellcheck source=bench/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

read -rd '' -a names <<<"${WORKLOADS:-$(ls "$workloads")}" || true
declare -A mean worst
machine=()

# set_launcher SETUP [VPMU_RUN_ARG...]: what runs a command in that way.
# Each guest runs under perf, so that only the event differs.
set_launcher() {
    local stock=(--qemu "$stock_qemu" --no-pmu)
    local stat=(perf stat -o /dev/null -e)
    local plugin=("${stock[@]}" --qemu-arg=-plugin --qemu-arg)
    local objects=$qemu_work/qemu-stock/obj args

    case $1 in
    stock | control) args=("${stock[@]}" "${stat[@]}" task-clock) ;;
    no-device) args=(--no-pmu "${stat[@]}" task-clock) ;;
    idle) args=("${stat[@]}" task-clock) ;;
    counting) args=("${stat[@]}" 'instructions,cycles,branches') ;;
    icount)
        args=("${stock[@]}" --qemu-arg=-icount --qemu-arg=shift=0
            "${stat[@]}" task-clock)
        ;;
    plugin)
        args=("${plugin[@]}" "$objects/tests/tcg/plugins/libinsn.so,inline=on"
            "${stat[@]}" task-clock)
        ;;
    cache-plugin)
        args=("${plugin[@]}" "$objects/contrib/plugins/libcache.so"
            "${stat[@]}" task-clock)
        ;;
    cachegrind | cachegrind-counting)
        # The guest's caches: a host's huge L3 would slow the simulation.
        [ "$1" = cachegrind ] && args=(--cache-sim=yes) || args=(--cache-sim=no)
        launcher=(valgrind -q --tool=cachegrind --trace-children=yes
            --cachegrind-out-file=/dev/null --log-file=/dev/null
            --{I1,D1}'=32768,8,64' '--LL=16777216,16,64' "${args[@]}")
        return
        ;;
    clock-record) args=("${stock[@]}" "${record[@]}" cpu-clock) ;;
    record) args=("${record[@]}" cycles:P) ;;
    interrupt) args=("${record[@]}" instructions -c 200003) ;;
    lbr) args=("${record[@]}" instructions -c 2000003 -b) ;;
    caches) args=("${stat[@]}" 'L1-dcache-load-misses,cache-misses') ;;
    pebs) args=("${record[@]}" instructions:pp -c 200003) ;;
    memory) args=("${record[@]}" 'cpu/mem-loads,ldlat=30/upp' -d -c 10007) ;;
    topdown) args=("${stat[@]}" '{slots,topdown-retiring,topdown-be-bound}') ;;
    repeatable) args=(--repeatable "${stat[@]}" instructions:u) ;;
    ibs) args=("${record[@]}" ibs_op// -a -c 200000) ;;
    bts) args=("${record[@]}" intel_bts//u --per-thread) ;;
    *) die "there is no setup '$1'" ;;
    esac
    launcher=("$vpmu_run" "${machine[@]}" "${@:2}" "${args[@]}")
}

# A stock QEMU always boots, so its peers do too.
start_setup() {
    set_launcher "$@" --fresh-boot
    start_shell "$1" "${launcher[@]}"
}

# take_turns NAME RUNNER COMMAND SETUP...: RUNNER sets $elapsed for each setup.
take_turns() {
    local setup base
    "$2" stock "$3"
    base=$elapsed
    echo "$base" >>"stock.$1.times"
    for setup in "${@:4}"; do
        "$2" "$setup" "$3"
        calc "$elapsed / $base" >>"$setup.$1.times"
    done
}

time_in_guest() {
    timed in_guest "$@"
}

time_whole_command() {
    set_launcher "$1"
    timed "${launcher[@]}" sh -c "$2" >/dev/null </dev/null
}

# measure_warm SIZE ROUNDS SETUP...: one boot. The first run translates the code
# and reads the files, and is not timed.
measure_warm() {
    local size=$1 rounds=$2 name setup round
    shift 2
    for setup in stock "$@"; do
        start_setup "$setup"
    done
    for name in "${names[@]}"; do
        for setup in stock "$@"; do
            in_guest "$setup" "$(workload_command "$name")"
        done
        for ((round = 0; round < rounds; round++)); do
            take_turns "$name" time_in_guest \
                "$(workload_command "$name" "$size")" "$@"
        done
    done
    for setup in stock "$@"; do
        stop_guest "$setup"
    done
}

# print_ratios TITLE SETUP...: fills in mean and worst, and forgets the times.
print_ratios() {
    local name setup ratios
    heading "$1" "${names[@]}" 'Geometric mean'
    printf '| stock |'
    for name in "${names[@]}"; do
        printf ' %.2f s |' "$(calc "$(median <"stock.$name.times") / 1e6")"
    done
    echo ' |'
    for setup in "${@:2}"; do
        ratios=$(for name in "${names[@]}"; do
            median <"$setup.$name.times"
        done)
        mean[$setup]=$(awk '{ sum += log($1) } END { print exp(sum / NR) }' \
            <<<"$ratios")
        worst[$setup]=$(sort -g <<<"$ratios" | tail -n 1)
        printf '| %s |' "$setup"
        xargs printf ' %.2f |' <<<"$ratios"
        printf ' **%.3f** |\n' "${mean[$setup]}"
    done
    rm ./*.times
}
