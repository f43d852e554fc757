#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# guest.sh KERNEL: what a command finds in the guest.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel "$1"
kernel=$kernels/$1
release=$(ls "$kernel/lib/modules")
mkdir "../more, too" ../private
echo host >../private/file
echo old >polled
cp /bin/echo program
bytes=$(printf '%b' "$(printf '\\x%02x' {1..255})")

cat >../survey <<'END'
echo "release $(uname -r), user $(id -u), host $(uname -n), umask $(umask)"
echo "in $PWD"
printf '%s\0' "$@" >arguments
cat /proc/$$/environ >environment
echo "reads $(<../private/file)"
echo guest >../private/file && echo "rereads $(<../private/file)"
echo guest >"../more, too/file"
./program runs a program
cp program copy && ./copy runs what it wrote
perf record -qBN --no-bpf-event -e cpu-clock -o perf.data true &&
    perf evlist -i perf.data | grep -q cpu-clock && echo "perf records"
echo "watchdog $(</proc/sys/kernel/nmi_watchdog)"
echo "percent $(</proc/sys/kernel/perf_cpu_time_max_percent)"
echo "rate $(</proc/sys/kernel/perf_event_max_sample_rate)"
echo "interfaces $(ls /sys/class/net), flags $(</sys/class/net/lo/flags)"
[ "$(find -L "/lib/modules/$(uname -r)/" | wc -l)" -lt 50 ] &&
    echo "perf has few modules to walk"
cat /lib/modules/"$(uname -r)"/9pnet.ko* >/dev/null && echo "but has those in use"
modprobe msr && test -c /dev/cpu/0/msr && echo "modprobe works"
mount -t ramfs none /mnt && umount /mnt && mount -t squashfs none /mnt 2>&-
grep -q squashfs /proc/filesystems && echo "modules load on demand"
tracing=/sys/kernel/tracing
echo 'p:opened do_sys_openat2' >$tracing/kprobe_events
echo 1 >$tracing/events/kprobes/opened/enable
grep -q opened: $tracing/trace && echo "kprobes work"
echo 0 >$tracing/events/kprobes/opened/enable
test -d /sys/bus/event_source/devices/cpu && echo "has a PMU"
echo "sees $(<polled)"
until [ "$(<polled)" = changed ]; do sleep 0.05; done
echo "sees a change"
exec 3>unclosed
echo written >&3
echo "limits $(ulimit -Ss) $(ulimit -Sn)"
dmesg | grep -o "Write protecting the kernel read-only data"
exit 42
END

umask 027
ulimit -Ss 4000 -Sn 777
env -i PATH=/usr/bin:/sbin XDG_CACHE_HOME="$XDG_CACHE_HOME" ODD="$bytes" \
    "$vpmu_run" --kernel "$kernel" --private ../private --timeout 240 \
    --fail-on kernel-warning bash ../survey '' -- --help "$bytes" \
    >"$out" 2>"$err" &
pid=$!
eventually prints "sees old"
echo changed >polled
collect

check "the status is the command's, and nothing is added" ends_quietly 42
check "kernel, user, host name and umask" \
    prints "release $release, user 0, host $(uname -n), umask 0027"
check "the working directory" prints "in $PWD"
check "arguments of any bytes" \
    cmp arguments <(printf '%s\0' '' -- --help "$bytes")
check "the environment, no more and no less" cmp environment \
    <(printf '%s\0' PATH=/usr/bin:/sbin "XDG_CACHE_HOME=$XDG_CACHE_HOME" \
        "ODD=$bytes")
for line in "reads host" "rereads guest" "runs a program" "runs what it wrote" \
    "perf records" "watchdog 0" "percent 0" "rate 100000" \
    "perf has few modules to walk" "but has those in use" \
    "interfaces lo, flags 0x9" "modprobe works" "modules load on demand" \
    "kprobes work" "has a PMU" "sees a change" "limits 4000 777" \
    "Write protecting the kernel read-only data"; do
    check "$line" prints "$line"
done
check "writes under --private vanish" holds ../private/file host
check "other writes reach the host" holds "../more, too/file" guest
check "a file left open is written back" holds unclosed written
