# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Stopping an event drains the buffer. If a collided record there counts as an
# interrupt, the throttle stops the event once more, from inside the first stop.

fix=5debf0213122
bug='Event stopped twice'
file=intel/ds.c
revert='s/if (iregs && \(perf_event_account_interrupt\)/if (\1/'
cpu=Haswell
fault=pebs-late-record+pebs-collision
# At this rate the first interrupt throttles.
options=(--append sysctl.kernel.perf_event_max_sample_rate=1)
command=(perf record -q -o /dev/null --no-buildid --no-timestamp -c 100000000
         -e 'instructions:upp,branches:upp' "$program")
symptom='WARNING: .* x86_pmu_stop'
