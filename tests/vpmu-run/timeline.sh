#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# --timeline, held against the ledger. endings.sh and trouble.sh cut it short.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel latest

# agrees FROM_TIMELINE FROM_LEDGER: two jq filters give one result, and not 0.
agrees() {
    jq -e --slurpfile ledger ledger "
        def events(\$name): [.traceEvents[] | select(.name == \$name)];
        ($1) as \$found | (\$ledger[0] | $2) | debug | (\$found | debug) == . and
        ([.] | flatten | all(. > 0))" "Time, line"
}

# A context switch drains the buffer, so only a long computation interrupts.
run --smp 2 --cpu Skylake-Client --timeline "Time, line" --ledger ledger \
    --fault pebs-drop:every=7 \
    perf record -qBN --no-bpf-event -o /dev/null -e instructions:upp -c 1009 \
    sh -c 'taskset 1 true; taskset 2 true; taskset 1 sha256sum /bin/sh /bin/bash'
check "the run is quiet" ends_quietly 0
check "interrupts" agrees 'events("interrupt") | length' .total.pmi.delivered
check "drains" agrees 'events("drain") | length' .total.pebs.drains
check "the records that each vCPU drained" agrees \
    'events("drain") | group_by(.pid) | map(map(.args.records) | add)' \
    '[.cpus[].pebs.written]'
check "the buffer's highest level" agrees \
    'events("PEBS buffer") | map(.args.records) | max' '.total.pebs."max-drain"'
check "losses" agrees 'events("loss") | map(.args.samples) | add' \
    '.total.pebs."lost-injected"'

run --timeline /dev/full true
check "a file that does not fit" ends_saying 125 "--timeline.*No space"
