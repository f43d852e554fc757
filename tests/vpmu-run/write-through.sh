#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# write-through.sh KERNEL: files that the guest and the host have open at once.
# shellcheck disable=SC2016

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel "$1"
boot=(--kernel "$kernels/$1" --timeout 300)

run "${boot[@]}" sh -c 'exec 3>>log; echo step >&3; echo c >/proc/sysrq-trigger'
check "a write outlives a panic" holds log step

capture prlimit --fsize=$((1 << 29)): "$vpmu_run" "${boot[@]}" bash -c \
    'ulimit -f unlimited; dd if=log of=large bs=1M seek=512 conv=notrunc'
check "a write that fails on the host fails" grep '^dd: .*File too large' "$err"

run "${boot[@]}" sh -c 'perf record -q -e instructions:u -c 10007 true &&
                        perf script -F comm | grep -qw true'
check "perf writes from its ring buffer" ends_quietly 0

# The sides take turns, and the guest has each file open throughout.
cat >../turns.py <<'END'
import os, sys, time
is_guest = sys.argv[1] == "guest"
def take_turns(name, count):
    for turn in range(count):
        if turn % 2 == is_guest:
            while not os.path.exists(f"../{name}-{turn}"):
                time.sleep(0.02)
        else:
            yield turn
            open(f"../{name}-{turn}", "w").close()
for name, flags in (("new", os.O_WRONLY), ("old", os.O_WRONLY),
                    ("read-write", os.O_RDWR)):
    fd = os.open(name, flags | os.O_CREAT | os.O_APPEND) if is_guest else None
    for turn in take_turns(name, 9):
        fd = fd or os.open(name, os.O_WRONLY | os.O_APPEND)
        if turn == 4:
            os.fstat(fd)
        os.write(fd, b"%0*d\n" % (700 * turn + 1, turn))
# The host writes the second half first.
fd = os.open("halves", os.O_WRONLY)
for turn in take_turns("halves", 3):
    if turn:
        os.pwrite(fd, b"%d" % turn * 5000, 5000 * (2 - turn))
fd = os.open("followed", os.O_RDONLY if is_guest else os.O_WRONLY)
for turn in take_turns("followed", 5):
    if is_guest:
        os.fstat(fd)
        print("read", os.read(fd, 99))
    else:
        os.write(fd, b"%d" % turn)
END
echo first >old
touch halves followed
start "${boot[@]}" /usr/bin/python3 ../turns.py guest
timeout 300 /usr/bin/python3 ../turns.py host
collect
for turn in {0..8}; do
    printf '%0*d\n' $((700 * turn + 1)) "$turn"
done >../expected
check "appends to a new file alternate with the host's" cmp new ../expected
check "to an existing file" cmp old <(echo first; cat ../expected)
check "and to one that is open for reading too" cmp read-write ../expected
check "a write into a hole is no append" \
    holds halves "$(printf '2%.0s' {1..5000}; printf '1%.0s' {1..5000})"
check "a reader sees what the host appends" prints "read b'3'"

# stat() races with each write, and the host's appends with both.
start "${boot[@]}" bash -c '
    exec 3>>raced 4>sequential
    while [ ! -e finished ]; do test -s sequential; done &
    for i in {1..300}; do echo "guest $i" >&3; echo "$i" >&4; done
    touch finished; wait'
eventually test -s raced
for i in {1..300}; do
    echo "host $i" >>raced
    sleep 0.002
done
collect
check "concurrent appends lose no line" cmp <(sort -s -k1,1 raced) \
    <(printf 'guest %d\n' {1..300}; printf 'host %d\n' {1..300})
check "nor does a concurrent stat()" cmp sequential <(seq 300)
