# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# A record's status names counters that have nothing to do with PEBS, and the
# drain takes that for a collision.

fix=fc17db8aa4c5
bug='Good records taken for collisions'
file=intel/ds.c
revert='s/if (pebs_status != (1ULL << bit))/if (p->status != (1ULL << bit))/'
cpu=Haswell
fault=pebs-extra-status
command=("$top/regressions/count-samples" "$program")
symptom='^0 of [1-9][0-9]* samples'
