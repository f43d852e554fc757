#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# --repeatable: boots agree, and programs still work as they should.
# shellcheck disable=SC2016

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel "$1"
boot=(--kernel "$kernels/$1" --timeout 600 --private /tmp)

cat >hello.c <<'END'
#include <stdio.h>
int main(void) { return puts("hello") < 0; }
END
cat >job <<'END'
count() {
    name=$1
    shift
    perf stat -x, -o /tmp/count -e instructions:u "$@" &&
        sed -n "s/^\([1-9][0-9]*\),.*/$name \1/p" /tmp/count
}
count gcc gcc -O2 hello.c -o /tmp/hello
PYTHONHASHSEED=1 count python /usr/bin/python3 "$1/chance.py"
echo statx-atime "$(stat -c %x hello.c)"
echo rdrand "$(grep -cwe rdrand -e rdseed /proc/cpuinfo)"
END
seq 100000 >input

# The first boots for itself, and the last resumes a saved boot.
fresh=(--fresh-boot)
for round in 1 2 3; do
    touch -ad "@$round" hello.c
    run "${boot[@]}" "${fresh[@]}" --repeatable sh job "$here" <input
    fresh=()
    check "boot $round succeeds" ends_quietly 0
    cp "$out" "round$round"
done
run "${boot[@]}" sh job "$here" <input
cp "$out" plain

# values NAME FILE...: how many different ones those files have for it.
values() {
    local name=$1
    shift
    [ "$(grep -l "^$name " "$@" | wc -l)" = $# ] &&
        grep -h "^$name " "$@" | sort -u | tee /dev/stderr | wc -l
}
repeats() {
    [ "$(values "$1" round?)" = 1 ] && [ "$(values "$1" round1 plain)" = 2 ]
}
for name in gcc python address auxv getrandom urandom rdrand pid date \
    monotonic cpu-time rusage temporary atime statx-atime; do
    check "$name repeats, and only with the option" repeats "$name"
done
check "no read of stdin is short" \
    test "$(cat round? | grep -cxF "input [$(wc -c <input)]")" = 3

run "${boot[@]}" --repeatable --user nobody \
    /usr/bin/python3 - <"$here/waits.py"
check "a user's program runs" ends_quietly 0
for name in sleep lock select poll signal-wait timer interrupted-sleep child; do
    check "$name lasts its time on both clocks" prints "$name ok"
done

start "${boot[@]}" --repeatable sh -c '
    cat; readlink /proc/$$/cwd
    sleep 100 & kill -STOP $!
    until grep -qi "^State:.t" /proc/$!/status; do sleep 0.1; done
    sleep 0.3; grep -qi "^State:.t" /proc/$!/status && echo stopped
    echo spinning; while :; do :; done'
check "a stream can end" eventually prints spinning
check "/proc has the command's numbers" prints "$PWD"
check "a stopped process stays so" prints stopped
kill -TERM "$pid"
collect
check "a signal ends a busy command" ends_quietly 143
