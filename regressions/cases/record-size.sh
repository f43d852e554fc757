# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# A task's event asks for registers while the buffer holds a small record of a
# CPU-wide event. Unless it drains first, the kernel reads all with one size.

fix=b752ea0c28e3
bug='Records read with the wrong size'
stock_kernels=(6.1 latest)
cpu=Icelake-Server-v6
fault=pebs-late-record:counter=0
# The CPU-wide event's period is too long for it to write records by itself.
command=(perf record -q -o /dev/null --no-buildid -a -c 2000000000
         -e branches:upp
         perf record -q -o /dev/null --no-buildid --intr-regs=ax -c 100003
         -e instructions:upp "$program")
# Whether the kernel itself warns depends on the bytes that it misreads, which
# vary between boots. The device sees the mistake every time.
options=(--fail-on driver-warning)
symptom='driver-warning: pebs-layout-change'
