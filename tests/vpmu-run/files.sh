#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# files.sh KERNEL: where writes go, and what holds between guest and host.
# shellcheck disable=SC2016

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel "$1"
boot=(--kernel "$kernels/$1" --timeout 120)
name=vpmu-test-$$
mkdir -p ../other/private/{shared,rw{1..40}}
touch ../other/deleted

cat >../survey <<'END'
for directory in / /usr /etc /var /lib/modules /var/tmp /run; do
    echo "$directory: $(touch "$directory/$1" 2>&1 | sed 's/.*: //')"
done
rm ../other/deleted
echo guest | tee ../other/{,private/,private/shared/,private/rw40/}file >/dev/null
python3 - <<'PYTHON'
import mmap, os, socket, tempfile
open("renamed", "w").close()
os.rename("renamed", "../other/renamed")
os.chdir("../other")
server = socket.socket(socket.AF_UNIX)
server.bind("socket")
server.listen()
socket.socket(socket.AF_UNIX).connect("socket")
print("a socket connects")
os.mkfifo("fifo")
fifo = os.open("fifo", os.O_RDWR)
os.write(fifo, b"a FIFO passes data")
print(os.read(fifo, 99).decode())
for file in open("mapped", "w+b"), tempfile.TemporaryFile(dir="."):
    file.truncate(6)
    mapping = mmap.mmap(file.fileno(), 6)
    mapping[:] = b"mapped"
    mapping.close()
    os.fstat(file.fileno())
print("a deleted file is", open(f"/dev/fd/{file.fileno()}").read())
PYTHON
END
directories=(../other/private/rw*)
PATH=/usr/bin:/bin run "${boot[@]}" --private ../other/private \
    --rw ../other/private/shared "${directories[@]/#/--rw=}" bash ../survey "$name"
check "the run is quiet" ends_quietly 0
for directory in / /usr /etc /var /lib/modules; do
    check "$directory refuses a write" prints "$directory: Read-only file system"
done
check "/var/tmp is shared" rm "/var/tmp/$name"
check "/run is writable" prints "/run: "
check "and the guest's own" test ! -e "/run/$name"
check "a write outside the working directory" holds ../other/file guest
check "a deletion there" test ! -e ../other/deleted
check "a rename to there" test -e ../other/renamed
check "--private" test ! -e ../other/private/file
check "--rw inside it" holds ../other/private/shared/file guest
check "the 40th --rw" holds ../other/private/rw40/file guest
for line in "a socket connects" "a FIFO passes data"; do
    check "$line" prints "$line"
done
check "a deleted file is mapped, and opened again" prints "a deleted file is mapped"
check "a write through a mapping" holds ../other/mapped mapped

run "${boot[@]}" --private / sh -c 'touch kept ../discarded "/etc/$0"' "$name"
check "--private / takes any write" ends_quietly 0
check "and shares the working directory alone" \
    test -e kept -a ! -e ../discarded -a ! -e "/etc/$name"

# Each side reports which of bytes 0 to 3 it could lock for writing.
cat >../locks.py <<'END'
import fcntl, os, sys, time
file = open("locked", "a+")
def try_lock(byte):
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, byte)
        return "1"
    except OSError:
        return "0"
def wait_for(path):
    while not os.path.exists(path):
        time.sleep(0.05)
if sys.argv[1] == "guest":
    wait_for("host-locked")
    print("guest", try_lock(0) + try_lock(1), flush=True)
    fcntl.lockf(file, fcntl.LOCK_SH, 1, 2)
    if not os.fork():
        fcntl.lockf(file, fcntl.LOCK_SH, 2, 2)
        os._exit(0)
    os.wait()
    open("guest-locked", "w")
    fcntl.lockf(file, fcntl.LOCK_EX, 1, 0)
    print("guest has waited")
else:
    try_lock(0)
    open("host-locked", "w")
    wait_for("guest-locked")
    print("host", "".join(map(try_lock, (1, 2, 3))))
END
start "${boot[@]}" /usr/bin/python3 ../locks.py guest
timeout 120 /usr/bin/python3 ../locks.py host >../host-locks
collect
check "the host's lock excludes the guest" prints "guest 01"
check "the guest's exclude the host, but not an exited process's" \
    holds ../host-locks "host 001"
check "a blocked lock is granted later" prints "guest has waited"

# flock(1) exits, and the shell keeps the lock by its descriptor.
exec 8>host-flock
flock 8
start "${boot[@]}" sh -c '
    flock -n host-flock true || echo "the host holds it"
    exec 7>held 6>shared 5>released
    flock 7; flock -s 6; flock 5; flock -u 5; flock closed true
    echo locked; until [ -e checked ]; do sleep 0.1; done' 8>&-
eventually prints locked
check "the host's flock excludes the guest's" prints "the host holds it"
check "the guest's excludes the host's" test "$(flock -sn held echo free)" = ""
check "a shared one excludes only an exclusive one" \
    test "$(flock -n shared echo exclusive; flock -sn shared echo shared)" = shared
check "an unlock releases it" flock -n released true
check "and so does the last close" flock -n closed true
touch checked
collect
