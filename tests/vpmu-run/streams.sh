#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# stdin, stdout and stderr, when they are not a terminal.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

head -c 6M /dev/urandom >../data

# The reader starts late, so every buffer on the way fills up.
{
    "$vpmu_run" --no-pmu sh -c 'touch started; tee /dev/stderr; exit 7' \
        < <(cat ../data) 2>../copy
    echo $? >../status
} | {
    eventually test -e started
    sleep 1
    cat >../piped
}
check "stdin reaches stdout, and ends" cmp ../data ../piped
check "stderr is apart, and complete" cmp ../data ../copy
check "the status follows the output" holds ../status 7

yes | {
    "$vpmu_run" sh -c 'yes; echo "yes ended with $?" >&2' 2>"$err"
} | head -n 1 >"$out"
check "a reader may stop early" prints y
check "the writer then gets SIGPIPE" holds "$err" "yes ended with 141"

# shellcheck disable=SC2016
"$vpmu_run" sh -c 'cat; for i in $(seq 200); do echo $i >&$((i % 2 + 1)); done' \
    <&- 2>&1 | cat >"$out"
check "2>&1 keeps the order, and a closed stdin is empty" cmp "$out" <(seq 200)

"$vpmu_run" echo lost >/dev/full 2>"$err"
status=$?
check "lost output is an error" ends_saying 125 "stdout: No space"

# shellcheck disable=SC2016
SHELL=/bin/dash run -- <<<'echo "$0"; kill -USR1 $$'
check "no command gives the user's shell" prints /bin/dash
check "a signal gives 128 and its number" ends_quietly 138

run cat <.
check "a directory on stdin fails as it does here" grep 'Is a directory' "$err"
run cat 0>/dev/null
check "and so does the write-only stdin of nohup" grep 'Bad file descriptor' "$err"
run true 0>/dev/null
check "which a command need not read" ends_quietly 0
run cat </proc/self/mem
check "any other read error is reported" ends_saying 125 "read stdin: Input/output"
