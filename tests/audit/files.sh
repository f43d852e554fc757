#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Files of other kinds, files that are no good, and ledgers likewise.

# shellcheck source=tests/audit/lib.sh
. "$(dirname "$0")/lib.sh"

# refused NAME PATTERN ARG...
refused() {
    local name=$1 pattern=$2
    shift 2
    capture "$vpmu_ctl" audit "$@"
    check "$name" ends_saying 1 "$pattern" vpmu-ctl
}

boot --audit absent <<'END'
record whole -e instructions:upp -e r11c4:u -e L1-dcache-stores:u \
    -e cpu-clock -c 100003 ./known
record - -e cycles:u -c 100003 ./known >piped
# The kernel reports a loss with the next record that fits.
record lossy -z -m 1 -e dummy:u -e branches:upp -c 181 \
    sh -c './known; sleep 1; ./known'
record aux --per-thread -e intel_bts//u -e r2c4:u -c 7 true
record threads --threads -e r20c4:u -c 10007 ./known
END
check "vpmu-run tells of a missing file" \
    ends_saying 125 "--audit: .*'absent': No such file"

check "each event has its own account" shows whole \
    "[.events[].triggered] == [$((instructions / 100003)), 9, 0, null]"
check "a software event is no part of the total" shows whole \
    '.events[3].kept > 0 and .total.kept == .total.triggered'
check "the triggers of other recordings are told apart" shows whole \
    ".total.\"other-triggers\" == 189 + $(jq '[.events[] |
        select(.name | test("^(taken-)?branches$|calls")).overflows] | add' ledger)"
check "a file with an AUX area" shows aux \
    '.total | .kept > 0 and .kept == .triggered'
check "the directory of --threads" accounts threads '.kept > 0'
check "a file that went through a pipe" accounts piped '.kept == 189'
check "a compressed file" accounts lossy '."ring-full" > 0'
check "with no ledger, the hardware's side is unknown" shows piped \
    '.total | [.kept, .triggered, ."buffer-full", .unexplained] ==
              [189, null, null, null]' --json
check "and the table says so" says piped 'kept 189 .*With no ledger' --
cp piped ./-
check "a file named -" shows - '.total.kept == 189' --json

cp ledger first-ledger
boot --audit whole <<'END'
record parts -m 64 --switch-output=20K -e instructions:upp -c 1009 ./known
END
check "vpmu-run rejects a file that it did not write" \
    ends_saying 125 "--audit: 'whole' is from another run"
refused "and vpmu-ctl the ledger of a later run" "'whole' is from another run" \
    whole --ledger ledger
cp whole copy
check "a later copy of a file belongs to its run" shows copy \
    '.total.unexplained == 0' --ledger first-ledger
# The ranges are random, so move this one clear of the first run's.
jq --slurpfile first first-ledger '.run |= ($first[0].run + {
    "first-pid": ($first[0].run."last-pid" + 1), "last-pid": 4194303})' \
    ledger >concurrent-ledger
refused "and not to a run at the same time" "none of this one's process IDs" \
    copy --ledger concurrent-ledger
check "--switch-output writes several parts" \
    test "$(compgen -G 'parts.*' | wc -l)" -gt 1
check "which are audited together" accounts parts \
    ".triggered == $((instructions / 1009)) and .kept > 0"
boot --audit software --fail-on unexplained <<'END'
record software -e cpu-clock ./known
record late -e instructions:upp -c 1009 \
    sh -c 'kill -STOP $PPID; ./known; kill -CONT $PPID'
END
check "--fail-on unexplained needs an event that the ledger has" \
    test "$status $(grep -c 'unexplained: an unknown number' "$err")" = "123 1"
check "the default ring holds over 512 KiB while perf is stopped" accounts late \
    ".kept >= $((instructions / 1009)) and .kept == .triggered"
mv first-ledger ledger

# alter NAME CHANGE: the ledger of a run in which that event fared otherwise.
alter() {
    jq "(.total, (.events[] | select(.name == \"$1\"))) |= ($2)" ledger >altered
}
alter instructions '(.overflows, .pebs.triggered) += 7 |
                    .pebs += {"lost-unmapped": 1, "lost-suppressed": 2}'
check "rare causes have their rows, and none takes up the slack" shows whole \
    '.total | [.unmapped, .suppressed, .unexplained] == [1, 2, 4]' \
    --ledger altered
alter instructions '(.overflows, .pebs.triggered) -= 7'
check "nor hides a surplus" \
    says whole 'unexplained -7 .*another run' --ledger altered
alter conditional-branches '.overflows += 5 | .pmi.raised += 3'
check "interrupts that were not taken explain no more than their number" \
    shows whole '.total.ranges ==
    {"no-interrupt": {min: 0, max: 3}, unexplained: {min: 2, max: 5}}' \
    --ledger altered

: >empty
mkfifo fifo
head -c 50 whole >header
head -c $(($(stat -c %s whole) / 2)) whole >half
head -c -20 piped >piped-short
{ head -c 48 whole; head -c 8 /dev/zero; tail -c +57 whole; } >unfinished
refused "a missing file" "'two lines': No such file" $'two\nlines'
refused "an empty file" "'empty' is empty" empty
refused "a file of another kind" "'known' is not a perf.data file" known
refused "a FIFO" "not a regular file" fifo
for file in header half piped-short unfinished; do
    refused "a truncated file: $file" "'$file' .*truncated" "$file"
done
refused "no file" "needs a perf.data" --json
refused "two files" "'piped' is one argument too many" whole piped
PATH=/absent capture "$vpmu_ctl" audit whole
check "it needs no perf" ends_quietly 0

refused "a missing ledger" "--ledger: .*absent.*No such" whole --ledger absent
refused "an empty ledger" "--ledger: .*'empty' as JSON" whole --ledger empty
refused "a binary ledger" "--ledger: .*'known' as JSON" whole --ledger known
while IFS='|' read -r change pattern; do
    jq "$change" ledger >bad
    refused "a ledger after $change" "ledger.*$pattern" whole --ledger bad
done <<'END'
[.]|version 1
.version = 2|version 1
.profile = "z80"|'profile'
del(.events)|'events'
.events[0] = null|'events'
.events[0].pebs = 1|'triggered'
.events[0].overflows = -1|'overflows'
.events[0].overflows = "1"|'overflows'
.run = {}|'run'
.faults = [{spec: "gremlin"}]|'faults'
.total.pebs.triggered += 1|do not add up
END
