#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Runs that do not end well: their status, and what they leave.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

cat >../qemu <<'END'
#!/bin/sh
echo $$ >../qemu.pid
exec "$VPMU_BUILD/bin/vpmu-qemu" "$@"
END
chmod +x ../qemu
mkdir ../tmp
export TMPDIR=$scratch/tmp

# An orphan may stay a zombie for a while.
qemu_is_gone() {
    [ -s ../qemu.pid ] &&
        ! grep -qs '^State:.[^Z]' "/proc/$(<../qemu.pid)/status"
}

leaves_nothing() {
    qemu_is_gone && [ -z "$(find . ../tmp -mindepth 1)" ]
}

# signalled SIGNAL SCRIPT: send it once the script has run.
signalled() {
    start --qemu ../qemu sh -c "$2; echo started; sleep 1000 & wait"
    eventually prints started
    kill "-$1" "$pid"
    collect
}

run no-such-command
check "a missing command" ends_saying 127 "no-such-command"
run $'no\e[2J\nsuch'
check "its name cannot drive the terminal" ends_saying 127 "'no .2J such'"
run /etc/passwd
check "a file that cannot run" ends_saying 126 "/etc/passwd.*denied"

signalled INT 'trap "echo completed; exit 5" INT'
check "SIGINT goes to the command" prints completed
check "which chooses the status" ends_quietly 5
check "SIGINT leaves nothing" leaves_nothing
signalled HUP :
check "SIGHUP ends the run" ends_quietly 129
check "SIGHUP leaves nothing" leaves_nothing
signalled KILL :
check "SIGKILL leaves nothing" eventually leaves_nothing

start --qemu ../qemu sh -c 'trap "echo deaf" TERM; echo started
                            while :; do sleep 1; done 2>&-'
eventually prints started
kill -TERM "$pid"
eventually prints deaf
kill -TERM "$pid"
collect
check "a second SIGTERM ends a command that goes on" ends_quietly 143
check "SIGTERM leaves nothing" leaves_nothing

rm ../qemu.pid
start --qemu ../qemu --qemu-arg -S true
eventually test -s ../qemu.pid
kill -INT "$pid"
collect
check "SIGINT ends a boot" ends_quietly 130
check "and leaves nothing" leaves_nothing

run --qemu ../qemu --qemu-arg -S --timeout 500ms true
check "the time limit covers the boot" ends_saying 124 "before the command"

# A busy host may take longer than the limit to boot.
for limit in 4 12 40; do
    run --qemu ../qemu --timeout $limit --ledger ../late \
        --timeline ../timeline --audit absent \
        sh -c 'echo started; sleep 1000'
    ! prints started || break
done
check "the time limit" ends_saying 124 "time limit of $limit s ran out$"
check "it leaves nothing" leaves_nothing
check "but the ledger" jq -e '.version == 1' ../late
check "and a whole timeline" jq -e '.traceEvents[0].pid == 1' ../timeline

# The shell dies of SIGTERM at once, and its child needs five seconds.
cat >../slow-writer <<'END'
trap 'for i in 1 2 3 4 5; do sleep 1; echo "$i" >>../written; done; exit' TERM
echo started
sleep 1000 & wait
END
for limit in 4 12 40; do
    run --timeout $limit sh -c 'sh ../slow-writer; :'
    ! prints started || break
done
check "the time limit sends SIGTERM, and waits for a writer" \
    cmp ../written <(seq 5)
check "and keeps its status" ends_saying 124 "time limit"

rm ../written
run sh -c '{ sh ../slow-writer & } | read -r line'
check "a background process is reported" ends_saying 0 "left running: sh, sleep$"
check "and gets SIGTERM too" cmp ../written <(seq 5)

mkfifo ../fifo
exec 3<>../fifo
dd if=/dev/zero of=../fifo bs=4096 oflag=nonblock 2>/dev/null
for option in --console --timeline --ledger; do
    capture timeout -s KILL 100 "$vpmu_run" --timeout 4 $option ../fifo sleep 1000
    check "a blocked $option file does not defeat the time limit" \
        test "$status" = 124
done
exec 3<&-

start --qemu ../qemu sh -c 'echo started; sleep 1000'
eventually prints started
kill -KILL "$(<../qemu.pid)"
collect
check "QEMU's death" ends_saying 123 "QEMU died: Killed"

run --append rdinit=/absent true
check "a panic in the boot" ends_saying 125 "did not boot: Kernel panic"
run sh -c 'echo o >/proc/sysrq-trigger; sleep 1000'
check "a power-off" ends_saying 123 "shut down"
