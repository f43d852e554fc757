# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# What the tests of the audit share. The arguments of each are a kernel's name
# and the program of tests/guest/known-program.S. Within one boot, each
# recording has an event of its own, and so a row in the ledger.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

need_kernel "$1"
kernel=$kernels/$1
cp "$2" known
# Linux stretches a period that has almost ended at a context switch, so the
# tests use periods that leave a large remainder of these.
turns=1000000
instructions=$((16 * turns + 6)) branches=$((turns + 3))

# boot OPTION... <SCRIPT: in the script, "record NAME ARG..." makes that file.
# No host is fast enough to be throttled at this sample rate.
boot() {
    {
        echo 'record() { perf record -qBN --no-bpf-event -o "$@"; }'
        cat
    } >script
    run --kernel "$kernel" --ledger ledger --timeout 600 \
        --append sysctl.kernel.perf_event_max_sample_rate=100000000 \
        --fail-on kernel-warning,driver-warning,unfired "$@" sh -e script
}

# shows FILE CONDITION [OPTION...]: the audit's JSON meets a condition of jq's.
# With no option, the ledger is that of the last boot.
shows() {
    local file=$1 condition=$2
    shift 2
    "$vpmu_ctl" audit "$file" --json "${@:---ledger=ledger}" >audit.json &&
        cat audit.json && jq -e "$condition" audit.json
}

# accounts FILE CONDITION: its total does, and leaves nothing unexplained.
accounts() {
    shows "$1" "all(.events[]; .unexplained == 0) and (.total | $2)"
}

# says FILE PATTERN [OPTION...]: its tables, as one line, match.
says() {
    local file=$1 pattern=$2
    shift 2
    "$vpmu_ctl" audit "$file" "${@:---ledger=ledger}" | tr -s ' \n' ' ' |
        tee /dev/stderr | grep -qE -e "$pattern"
}
