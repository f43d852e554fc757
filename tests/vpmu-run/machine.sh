#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# machine.sh KERNEL: the options that shape the guest.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel "$1"
mkfifo ../monitor.in ../monitor.out
exec 3<>../monitor.in 4<>../monitor.out

cat >../survey <<'END'
cpus=/sys/devices/system/cpu
grep -m1 'model name' /proc/cpuinfo | grep -o Haswell
echo "cpus $(nproc)"
awk '/MemTotal/ { print "hundreds of MiB", int($2 / 102400) }' /proc/meminfo
grep -qw pti /proc/cpuinfo && echo "page tables are isolated"
grep -o 'mine=a,b "c d"' /proc/cmdline
echo "watchdog $(</proc/sys/kernel/nmi_watchdog)"
echo "rate $(</proc/sys/kernel/perf_event_max_sample_rate)"
echo "percent $(</proc/sys/kernel/perf_cpu_time_max_percent)"
cat </dev/tcp/10.0.2.100/7
grep -qP '^eth0\t00000000\t0202000A' /proc/net/route && echo "has a gateway"
cat /etc/resolv.conf
port=$(grep -l extra /sys/class/virtio-ports/*/name)
echo port >"/dev/$(basename "${port%/name}")"
echo serial >/dev/ttyS1
echo 0 >$cpus/cpu1/online && echo "offline leaves $(<$cpus/online)"
echo 1 >$cpus/cpu1/online
[ "$1" = 6.1 ] || exit 0
until [ -e $cpus/cpu2/online ]; do sleep 0.05; done
echo 1 >$cpus/cpu2/online && echo "hot-plug gives $(<$cpus/online)"
END

qemu_args=(
    -chardev "pipe,id=monitor,path=../monitor" -object "monitor-qmp,id=qmp,chardev=monitor"
    -chardev "file,id=extra,path=../port" -serial file:../serial
    -device "virtserialport,bus=vpmu-serial.0,chardev=extra,name=extra"
    -set "netdev.vpmu-net.guestfwd=tcp:10.0.2.100:7-cmd:echo network answers"
)
start --kernel "$kernels/$1" --cpu hASWELL --smp 0x2,maxcpus=3 --memory 0.5g \
    --accel TCG --net --console "../kernel, log" --timeout 1.5m \
    --append 'nmi_watchdog=1 mine=a,b "c d"' \
    --append sysctl.kernel.perf_event_max_sample_rate=5000 --append "-- for init" \
    "${qemu_args[@]/#/--qemu-arg=}" bash ../survey "$1"
eventually grep -q '^offline' "$out"
echo '{"execute": "qmp_capabilities"} {"execute": "device_add", "arguments":
      {"driver": "Haswell-x86_64-cpu",
       "socket-id": 0, "core-id": 2, "thread-id": 0}}' >&3
collect

check "the run is quiet" ends_quietly 0
for line in Haswell "cpus 2" "hundreds of MiB 4" "page tables are isolated" \
    'mine=a,b "c d"' "watchdog 1" "rate 5000" "network answers" \
    "percent 0" "has a gateway" "offline leaves 0"; do
    check "$line" prints "$line"
done
# Later kernels reserve room for more CPUs only under a hypervisor they know.
if [ "$1" = 6.1 ]; then
    check "CPU hot-plug" prints "hot-plug gives 0-2"
fi
if [ -e /etc/resolv.conf ]; then
    check "has a name server" prints "nameserver 10.0.2.3"
else
    skip "has a name server" "the host has no resolv.conf"
fi
check "a port of the user's" holds ../port port
check "a serial port of the user's" grep -q serial ../serial
check "--console has the boot" grep -q 'Linux version' "../kernel, log"
