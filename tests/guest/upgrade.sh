#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# upgrade.sh KERNEL MACHINE CPU EVENT INIT
# Linux is saved in the middle of sampling, and continues in this build. It is
# saved by $VPMU_PREVIOUS_QEMU if that is set, and otherwise by this build too.

init=$(realpath "$5")
# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

need_kernel "$1"
qemu=$VPMU_BUILD/bin/vpmu-qemu
previous_qemu=${VPMU_PREVIOUS_QEMU:-$qemu}
# Of the loop in init.c, whose period is 50021.
declare -A event_counts=([instructions]=64000005 [branches]=4000003)
sample_count=$((event_counts[$4] / 50021))

cpio -D "${init%/*}" --quiet -o -H newc <<<init >initrd
# The default devices stay, as the sizes of their ROMs are in the stream.
machine=(
    -machine "$2" -cpu "$3,check=off" -smp 2 -m 192 -device vpmu -display none
    -kernel "$kernels/$1/vmlinuz" -initrd initrd -qmp stdio
    -chardev "file,id=console,path=console,append=on" -serial chardev:console
    -append "console=ttyS0 quiet nmi_watchdog=0 cryptomgr.notests no_timer_check
        sysctl.kernel.sched_rt_runtime_us=-1
        sysctl.kernel.perf_cpu_time_max_percent=0 -- $4"
)

# execute_qmp COMMAND [ARGUMENTS]: prints what it returns.
execute_qmp() {
    local line

    echo "{\"execute\": \"$1\", \"arguments\": {${2:-}}}" >&"$to_qemu"
    while read -r line <&"$from_qemu"; do
        case $line in
        '{"return"'*) jq -c .return <<<"$line" && return ;;
        '{"error"'*) echo "$line" && break ;;
        esac
    done
    false
}

start_qemu() {
    rm -f qmp.{in,out}
    mkfifo qmp.{in,out}
    "$1" "${machine[@]}" "${@:2}" <qmp.in >qmp.out 2>>"$err" &
    pid=$!
    exec {to_qemu}>qmp.in {from_qemu}<qmp.out
    execute_qmp qmp_capabilities >/dev/null
}

stop_qemu() {
    execute_qmp quit >/dev/null
    collect
}

has_migrated() {
    execute_qmp query-migrate | jq -e '.status == "completed"'
}

list_rounds() {
    grep -aP '^round \d+ [0-9a-f]+\r$' console
}

has_round_count() {
    [ "$(list_rounds | wc -l)" -ge "$1" ]
}

wait_for_rounds() {
    eventually has_round_count $(($(list_rounds | wc -l) + 2))
}

pause_in_round() {
    execute_qmp stop
    execute_qmp query-vpmu >ledger
    jq -e ".total.overflows % $sample_count != 0" ledger && return
    execute_qmp cont
    false
}

# A later release may add members.
has_saved_ledger() {
    execute_qmp query-vpmu | jq -e --slurpfile saved ledger \
        '. as $now | $saved[0] | to_entries | all(.value == $now[.key])'
}

check_continuation() {
    check "$1 has its ledger" has_saved_ledger
    execute_qmp cont >/dev/null
    check "and continues" wait_for_rounds
    stop_qemu
}

execute_hmp() {
    [ "$(execute_qmp human-monitor-command "\"command-line\": \"$1\"")" = '""' ]
}

create_snapshot_image() {
    : >snapshot.qcow2
    execute_qmp blockdev-create '"job-id": "job", "options": {"driver": "qcow2",
        "size": 512, "file": {"driver": "file", "filename": "snapshot.qcow2"}}'
    eventually execute_qmp job-dismiss '"id": "job"' &&
        execute_qmp blockdev-add '"driver": "qcow2", "node-name": "disk",
            "file": {"driver": "file", "filename": "snapshot.qcow2"}'
}

touch console
start_qemu "$previous_qemu"
check "the guest samples" wait_for_rounds
check "it is paused in a round" eventually pause_in_round
check "it has an image" create_snapshot_image
check "a snapshot is saved" execute_hmp "savevm midway"
execute_qmp migrate '"uri": "file:stream"' >/dev/null
check "and a stream" eventually has_migrated
stop_qemu

start_qemu "$qemu" -S -incoming file:stream
check "the stream loads" eventually has_migrated
check_continuation "the stream"

start_qemu "$qemu" -S -loadvm midway \
    -blockdev qcow2,node-name=disk,file.driver=file,file.filename=snapshot.qcow2
check_continuation "the snapshot"

check "every round has the same samples, one for each period" \
    test "$(list_rounds | uniq | cut -d' ' -f2)" = "$sample_count"
check "neither Linux nor QEMU warns" \
    test -z "$(grep -aE 'WARNING|BUG|NMI|MSR' console; cat "$err")"
