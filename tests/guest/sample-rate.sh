#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# sample-rate.sh KERNEL CPU KNOWN_PROGRAM
# Sampling at a frequency, with Linux's limit on the time of interrupts on, as
# it is in any guest that vpmu-run did not start.

program=$(realpath "$3")
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

instruction_count=16000006
events=instructions:u,cycles,branches,branch-misses,L1-dcache-load-misses

cp "$program" known
# shellcheck disable=SC2016
in_guest "sysctl.kernel.perf_event_max_sample_rate=100000 \
sysctl.kernel.perf_cpu_time_max_percent=25" \
    --fail-on kernel-warning,driver-warning -- sh -ec '
    perf record -qBN --no-bpf-event -o perf.data -g -e "$1" ./known
    cat /proc/sys/kernel/perf_event_max_sample_rate >rate
    perf stat -x, -o counts -e msr/aperf/,msr/mperf/ ./known' sh "$events" >&2

period_sum=$(perf script -f -i perf.data -G -F event,period |
    awk '/instructions/ { sum += $1 } END { print sum }')
expect "Linux keeps its sample rate" 100000 "$(<rate)"
expect "no event is throttled" 0 \
    "$(perf report -f -i perf.data --stats | grep -c THROTTLE || true)"
# The last period does not end, and Linux may report a sample's next period.
expect "the samples' periods cover the program" 1 \
    $((period_sum > instruction_count / 2 && period_sum < instruction_count * 2))
expect "perf counts APERF and MPERF" 2 "$(grep -c '^[1-9].*msr/.perf/' counts)"
echo "1..$checks"
