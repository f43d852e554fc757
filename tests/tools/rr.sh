#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# rr.sh CPU RACE: rr records race.c in one boot, and replays it in another.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

need_kernel latest
PATH=$VPMU_BUILD/rr/usr/bin:$PATH
boot=(--cpu "$1" --timeout 600 --fail-on "kernel-warning,driver-warning")

# On AMD, rr checks that the event of speculative lock commits stays at 0.
has_succeeded() {
    [ "$status" = 0 ] && ! grep -v '^vpmu-run: absent-event: r0825 ' "$err"
}

run "${boot[@]}" --ledger ledger rr record -o trace "$2"
check "rr records" has_succeeded
check "the program's result" grep -qxE '[0-9a-f]{16}' "$out"
check "overflows ended its time slices" jq -e '.total.pmi.delivered > 5' ledger
cp "$out" recorded

run "${boot[@]}" --fresh-boot sh -c 'rr replay -a trace && rr dump trace >events'
check "rr replays" has_succeeded
check "the race ends as it did" grep -xFf recorded "$out"
check "the trace has the signals" \
    test "$(grep -c 'SIGNAL_HANDLER: SIGALRM' events)" -ge 6
check "and the threads" \
    test "$(grep -o 'tid:[0-9]*' events | sort -u | wc -l)" = 4
