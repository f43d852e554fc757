# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Loads a file of cases/ and runs it on a kernel. A case sets:
#
#   fix, bug       the commit that fixed it, and a few words for the table
#   cpu, fault     for vpmu-run, as are the optional words of options
#   command        what the guest runs
#   symptom        a regular expression for vpmu-run's output with the bug
#   file, revert   a sed script that undoes the fix in that file of the driver
#   stock_kernels  or else two of build/kernels: one without the fix, one with
#   avoids_fault   "yes" if the fix keeps the fault from ever firing

# shellcheck source=regressions/kernel.sh
. "$(dirname "${BASH_SOURCE[0]}")/kernel.sh"

# shellcheck disable=SC2034  # for the cases
program=$build/tools/tests/guest/known-program

# shellcheck disable=SC2034  # for the callers
load_case() {
    name=$1
    fix='' bug='' cpu='' fault='' symptom='' file='' revert='' avoids_fault=''
    options=() command=() stock_kernels=()
    # shellcheck source=/dev/null
    . "$top/regressions/cases/$name.sh"
}

# run_guest KERNEL VPMU_RUN_ARG...
run_guest() {
    (cd "$work" && "$build/bin/vpmu-run" --timeout 10m \
        --fail-on kernel-warning --kernel "$@" </dev/null)
}

# run_case KERNEL [OPTION...]
run_case() {
    run_guest "$@" --cpu "$cpu" "${options[@]}" -- "${command[@]}"
}

revert_fix() {
    edit_driver "$file" "$revert"
}
