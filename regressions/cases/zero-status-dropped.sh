# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# A record with status zero names no event. With a single PEBS event it can only
# be that one's, yet the drain threw it away.

fix=01330d7288e0
bug='Records with status zero dropped'
file=intel/ds.c
revert='s/if (!pebs_status && cpuc->pebs_enabled &&/if (false \&\&/'
cpu=Haswell
fault=pebs-zero-status
command=("$top/regressions/count-samples" "$program")
symptom='^0 of [1-9][0-9]* samples'
