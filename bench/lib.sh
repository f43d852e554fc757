# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# What the parts of the benchmark share. docs/performance.md has the method.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib.sh"

export LC_ALL=C
: "${ROUNDS:=3}"
vpmu_run=$build/bin/vpmu-run
vpmu_qemu=$build/bin/vpmu-qemu
stock_qemu=$build/bin/stock-qemu
workloads=$top/bench/workloads
record=(perf record -qBN --no-bpf-event -o /dev/null -e)

scratch=$(mktemp -d)
trap 'jobs -p | xargs -r kill 2>/dev/null; wait; rm -rf "$scratch"' EXIT
cd "$scratch"

declare -A guest_input guest_output guest_pid

# start_shell NAME COMMAND...: the command runs the shell that is appended to it.
start_shell() {
    local name=$1 fd
    shift
    rm -f "$name.in" "$name.out"
    mkfifo "$name.in" "$name.out"
    "$@" sh <"$name.in" >"$name.out" 2>"$name.err" &
    guest_pid[$name]=$!
    exec {fd}>"$name.in"
    guest_input[$name]=$fd
    exec {fd}<"$name.out"
    guest_output[$name]=$fd
    in_guest "$name" 'cd /dev/shm'
}

# start_guest NAME VPMU_RUN_ARG...
start_guest() {
    start_shell "$1" "$vpmu_run" --fresh-boot "${@:2}"
}

qemu_pid() {
    pgrep -P "${guest_pid[$1]}"
}

in_guest() {
    local status
    echo "{ $2; } >/dev/null </dev/null; echo \$?" >&"${guest_input[$1]}"
    if ! read -r status <&"${guest_output[$1]}" || [ "$status" != 0 ]; then
        die "$2 failed in the guest '$1': $(<"$1.err")"
    fi
}

stop_guest() {
    local input=${guest_input[$1]} output=${guest_output[$1]}
    echo exit >&"$input"
    wait "${guest_pid[$1]}" || die "the guest '$1' failed: $(<"$1.err")"
    exec {input}>&- {output}<&-
}

# workload_command NAME [SIZE]
workload_command() {
    printf '%q %s' "$workloads/$1" "${2:-1}"
}

# Sets $elapsed, in microseconds of the host's clock: -icount bends the guest's.
timed() {
    local start=${EPOCHREALTIME/./}
    "$@"
    elapsed=$((${EPOCHREALTIME/./} - start))
}

# Of the numbers on the input, one to a line.
median() {
    sort -g | awk '{ v[NR] = $1 }
        END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# calc EXPRESSION
calc() {
    awk "BEGIN { print $1 }"
}

# heading COLUMN...: start a table, whose columns but the first are figures.
heading() {
    echo
    printf '|' && printf ' %s |' "$@" && echo
    printf '| --- |' && printf ' ---: |%.0s' "${@:2}" && echo
}

# goal WORK LIMIT MEASURED [UNIT]: note a figure for bench/run's summary, and
# whether it misses its limit as it is printed.
goal() {
    local figure
    printf -v figure %.2f "$(calc "$3")"
    printf '%s\t%s\t%s\t%s\t%s\n' "$1" "$2" "$figure" "${4:-×}" \
        "$(calc "($figure > $2)")" >>"${BENCH_GOALS:-/dev/null}"
}

# heap_kib PID FIELD: over the private anonymous memory, but for the large
# mappings, which are the guest's RAM and reserved address space.
heap_kib() {
    awk -v field="$2:" '
        /^[0-9a-f]+-/ { wanted = $2 == "rw-p" && ($6 == "" || $6 == "[heap]") }
        $1 == "Size:" && $2 >= 256 * 1024 { wanted = 0 }
        $1 == field && wanted { sum += $2 }
        END { print sum }' "/proc/$1/smaps"
}
