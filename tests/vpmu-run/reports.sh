#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Warnings and nonsense from the guest, played by fake-qemu.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel latest

play() {
    run --qemu "$here/fake-qemu" --timeout 60 "$@" true </dev/null
}

play --fail-on kernel-warning,driver-warning
check "no warning, no failure" ends_quietly 0
check "the ledger spans the command" holds asked \
    "$(printf '%s\n' qmp_capabilities vpmu-reset-ledger command query-vpmu quit)"
play --ledger /dev/full
check "a ledger that does not fit" ends_saying 125 "--ledger.*No space"
echo earlier >log
"$vpmu_run" --qemu "$here/fake-qemu" --ledger /dev/stdout true </dev/null >>log
check "a ledger on stdout follows what the file had" \
    test "$(head -n 2 log | xargs)" = 'earlier {'
echo 'Kernel panic - not syncing: test' >console
play --ledger /dev/full
check "a crash outranks a ledger that does not fit" test "$status" = 123
: >console
echo internal-error >stop
play --timeout 20
check "KVM gives up" ends_saying 123 "internal error"
echo paused >stop
play --timeout 1
check "a pause is no such end" ends_saying 124 "time limit"
rm stop
play --timeline timeline
check "a timeline that QEMU left unfinished" ends_saying 125 "--timeline"

echo '{"name": "unknown-event", "count": 3, "first": "0x77"}
      {"name": "never", "count": 0, "first": ""}' >warnings
play --fail-on driver-warning
check "an unknown event is no driver warning" ends_quietly 0
echo '{"name": "no-ds-area", "count": 2, "first": "at \"here\""}' >>warnings
play --fail-on kernel-warning
check "a driver warning is reported" \
    ends_saying 0 'driver-warning: no-ds-area.*2.*at "here"'
play --fail-on driver-warning --fail-on kernel-warning
check "and fails the run if asked to" ends_saying 123 no-ds-area
rm warnings

while read -r expected line; do
    printf '[    1.250000] %s\r\n' "$line" >console
    play --fail-on driver-warning
    check "reports $line" ends_saying "$expected" "${line:0:12}"
done <<'END'
0 WARNING: CPU: 0 PID: 1 at arch/x86/events/core.c:1 x86_pmu_start+0x1/0x2
0 BUG: scheduling while atomic: perf/70/0x00000002
0 watchdog: BUG: soft lockup - CPU 0 stuck for 22s!
0 unchecked MSR access error: WRMSR to 0x3f1
0 UBSAN: shift-out-of-bounds in arch/x86/events/core.c:1:1
0 rcu: INFO: rcu_preempt self-detected stall on CPU
0 rcu: INFO: rcu_sched detected stalls on CPUs/tasks:
0 INFO: task perf:70 blocked for more than 120 seconds.
0 watchdog: CPU1: Watchdog detected hard LOCKUP on cpu 1
0 NMI watchdog: Watchdog detected hard LOCKUP on cpu 0
123 Oops: int3: 0000 PREEMPT SMP
END
printf '[    1.2][   T70] general protection fault: 0000 [#1] SMP\r\n' >console
play
check "reports an older oops" ends_saying 123 "crashed: general protection"
printf '[    0.1] %s\n' 'RETBleed: WARNING: Spectre v2 leaves CPU vulnerable' \
    'INFO: NMI handler (perf_event_nmi_handler) took too long to run' >console
play --fail-on kernel-warning
check "advice is no warning" ends_quietly 0

yes $'WARNING: \e[2J again' | head -n 50000 >console
play
check "a flood of warnings is cut short" test "$(wc -l <"$err")" = 11
check "but counted" grep -q 'and 49990 more' "$err"
check "and cannot drive the terminal" test "$(grep -c $'\e' "$err")" = 0

head -c 4M /dev/urandom | tr -d '\n' >console
head -c 1M /dev/zero | tr '\0' '\377' >control
printf '\3\0\0\0abc\377\377\377\377' >stdout
play --console log
check "nonsense on every wire is survived" ends_quietly 0
check "a chunk of impossible size ends its stream" holds "$out" abc
check "--console keeps any bytes" cmp console log
