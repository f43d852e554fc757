# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What the scripts share. The first two arguments of each are the name of a
# kernel and a CPU model; it works in an empty folder.

set -euo pipefail
kernel=$VPMU_BUILD/kernels/$1 cpu=$2
shift 2

if [ ! -d "$kernel" ]; then
    echo "1..0 # SKIP $kernel is not set up"
    exit
fi

scratch=$(mktemp -d /tmp/vpmu-guest.XXXXXX)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CACHE_HOME=$VPMU_BUILD/test-cache LC_ALL=C

# in_guest KERNEL_PARAMETERS VPMU_RUN_ARG...
# No host is fast enough to be throttled at this sample rate.
in_guest() {
    "$VPMU_BUILD/bin/vpmu-run" --kernel "$kernel" --cpu "$cpu" --timeout 1000 \
        --append "sysctl.kernel.perf_event_max_sample_rate=100000000 $1" \
        "${@:2}" <"${VPMU_TEST_INPUT:-/dev/null}"
}

checks=0

# expect NAME EXPECTED FOUND
expect() {
    checks=$((checks + 1))
    if [ "$2" = "$3" ]; then
        echo "ok $checks - $1"
    else
        echo "not ok $checks - $1"
        echo "# found '${3//$'\n'/ }', not '$2'"
    fi
}
