#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# seed.sh KERNEL CPU KERNEL_PARAMETERS VPMU_RUN_ARG...
# Boot three times to run seed/random-drops, and compare the samples it keeps.

run_cases=$(realpath "$(dirname "$0")/run-cases.sh") arguments=("$@")
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

kept_with_seed() {
    "$run_cases" "${arguments[@]:0:3}" --set "seed=$1" "${arguments[@]:3}" |
        tee -a /dev/stderr | grep '^# kept: '
}

first=$(kept_with_seed 1)
again=$(kept_with_seed 1)
other=$(kept_with_seed 2)

expect "the same seed drops the same samples" "$first" "$again"
expect "another seed drops others" true \
    "$([ "$first" != "$other" ] && echo true)"
echo "1..$checks"
