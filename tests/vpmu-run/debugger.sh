#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# gdb attaches through --qemu-arg.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel latest

# A kernel that is entered through PVH has the same addresses in every boot.
run awk '$3 == "init_hw_perf_events" { print "0x" $1 }' /proc/kallsyms
address=$(<"$out")

start --qemu-arg -S --qemu-arg -gdb --qemu-arg unix:socket,server=on,wait=off \
    echo finished
eventually test -S socket
# shellcheck disable=SC2016
timeout 200 gdb -batch -nx -ex 'target remote socket' -ex "hbreak *$address" \
    -ex continue -ex 'print/x $pc' -ex delete -ex detach >session 2>&1 ||
    kill "$pid"
collect
check "gdb stops where Linux sets the PMU up" grep -qx ".1 = $address" session
check "and then the command runs" prints finished
check "as usual" ends_quietly 0
