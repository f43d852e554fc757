#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# stream-files.sh KERNEL: standard streams that are regular files.
# shellcheck disable=SC2016,SC2094

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel "$1"
launch=("$vpmu_run" --kernel "$kernels/$1" --timeout 300)

seq 3 >input
{
    read -r _
    echo before
    "${launch[@]}" sh -c 'stat -Lc %F /dev/fd/0 /dev/fd/1 /dev/fd/2 >types
                          read -r line; echo "guest $line"; echo error >&2'
    cat
} <input >"$out" 2>"$err"
check "each stream is a regular file" test "$(grep -c ^regular types)" = 3
check "stdin and stdout start and end at their offsets" \
    holds "$out" $'before\nguest 2\n3'
check "stderr is apart" holds "$err" error

echo 0123456789 >overwritten
{
    printf a
    "${launch[@]}" printf bc
    printf d
} 1<>overwritten
check "an offset before the end" holds overwritten abcd456789

echo old >appended
"${launch[@]}" /usr/bin/python3 -c '
import os
os.lseek(1, 0, os.SEEK_SET)
os.write(1, b"new\n")
os.write(2, b"error\n")' >>appended 2>&1
check "O_APPEND and 2>&1" holds appended $'old\nnew\nerror'

exec 3>deleted 4<deleted
rm deleted
"${launch[@]}" sh -c 'echo step; echo c >/proc/sysrq-trigger' >&3 2>"$err"
echo after >&3
check "a deleted file, and a panic" test "$(cat <&4)" = $'step\nafter'

"${launch[@]}" sh -c '
    perf record -q -e instructions:u -c 10007 echo hello &&
    perf record -q -e instructions:u -c 10007 -o - true >&2' >log 2>piped.data
check "perf record leaves stdout to its program" holds log hello
check "and can write to a stream from its ring buffer" \
    grep -qw true <(perf script -F comm -i - <piped.data)

rm perf.data
"${launch[@]}" sh -c 'perf record -q -e instructions:u -c 10007 true &&
                      perf script -F comm >samples' </dev/null >/dev/null
check "perf does not take /dev/null for a pipe" grep -qw true samples

# Each new process calls fstat() on its stdout.
{
    "${launch[@]}" bash -c '
        for name in a b; do
            for i in {1..60}; do /bin/echo "$name $i"; done &
        done
        wait' &
    eventually test -s shared
    for i in {1..60}; do
        echo "c $i"
        sleep 0.01
    done
    wait
} >shared
check "processes of the guest and the host share an offset" \
    cmp <(sort -s -k1,1 shared) <(printf '%s\n' {a,b,c}\ {1..60})

capture "${launch[@]}" cat </proc/version
check "a file whose size is not that of its contents" cmp "$out" /proc/version
