# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# The drain credits a record with status zero to the only PEBS event. Unless it
# repairs the record too, its second pass finds none (CVE-2021-28971).

fix=d88d05a9e0b6
bug='Oops on a record with status zero'
file=intel/ds.c
revert='s/pebs_status = p->status = /pebs_status = /'
cpu=Haswell
fault=pebs-zero-status
command=("$top/regressions/count-samples" "$program")
symptom='BUG: kernel NULL pointer dereference'
