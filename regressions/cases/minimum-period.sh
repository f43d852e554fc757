# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# At tiny periods Haswell overflows again before the handler is done. The fix
# is a floor of 32 on the period.

fix=25dfc9e357af
bug='Interrupt loop stuck at tiny periods'
file=intel/core.c
revert='/x86_pmu.limit_period = hsw_limit_period;/d'
cpu=Haswell
fault=reoverflow:count=100:period-below=32
avoids_fault=yes
# At this frequency the driver starts a raw event at a period of 5.
command=(perf record -q -o /dev/null --no-buildid -F 50000 -e r00c4:u
         "$program")
symptom='WARNING: .* intel_pmu_handle_irq'
