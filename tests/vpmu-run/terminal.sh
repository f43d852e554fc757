#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# vpmu-run on a terminal, which script(1) provides.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

mkfifo ../keys
exec 3<>../keys
export vpmu_run

# on_terminal SCRIPT: start it in a terminal of 31 by 97.
on_terminal() {
    : >"$out"
    SHELL=/bin/bash script -qec "tty >../tty; stty rows 31 cols 97
        stty -g >../before; $1; echo \"status \$?\"; stty -g >../after" \
        /dev/null <../keys >"$out" 2>"$err" &
    pid=$!
}

shows() {
    eventually grep -qaE "$1"$'\r$' "$out"
}

# shellcheck disable=SC2016
on_terminal 'PS1="guest> " SHELL=/bin/sh "$vpmu_run" --timeout 90'
check "the shell prompts" eventually grep -q 'guest> ' "$out"
echo 'test -t 0 && test -t 1 && test -t 2 && stty size </dev/tty' >&3
check "it has a terminal of the same size" shows '31 97'
stty -F "$(<../tty)" rows 40 cols 120
# shellcheck disable=SC2016
echo 'while [ "$(stty size)" != "40 120" ]; do :; done; stty size' >&3
check "the size follows the window" shows '40 120'
# shellcheck disable=SC2016
echo 'sh -c "echo sleeping $((6 * 7)); exec sleep 1000"' >&3
shows 'sleeping 42'
printf '\003' >&3
eventually grep -qa '\^C' "$out"
echo 'exit $?' >&3
check "Ctrl-C ends the job and not the shell" shows 'status 130'
collect
check "the terminal is restored" cmp ../before ../after

# shellcheck disable=SC2016
on_terminal 'trap : QUIT; "$vpmu_run" sh -c "echo stuck; sleep 1000"'
shows stuck
printf '\035' >&3
check "Ctrl-] ends the run" shows 'status 131'
collect
check "and restores the terminal" cmp ../before ../after

# shellcheck disable=SC2016
on_terminal '"$vpmu_run" sh -c "test -t 1 || echo pipe
                                test -t 2 && echo terminal >&2" | cat >piped'
collect
check "in a pipeline stdout is no terminal" holds piped pipe
check "but stderr is, with one carriage return" prints $'terminal\r'

# shellcheck disable=SC2016
on_terminal 'echo | "$vpmu_run" sh -c "test -t 1 || echo no pager"'
collect
check "without the keyboard stdout is no terminal" prints $'no pager\r'
