#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The verbs that list what is modelled, and mistakes on the command line.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

ctl() {
    capture "$vpmu_ctl" "$@"
}

has_row() {
    tr -s ' ' <"$out" | grep -qxE -e "$1"
}

first_column() {
    awk 'NR > 1 { print $1 }' "$out" | uniq
}

ctl profiles
check "profiles is quiet" ends_quietly 0
check "a profile's row" has_row 'haswell 3 4\+3 2 .*Haswell.*'
check "one with no PEBS" has_row 'generic .* none .*'
check "one with architectural PEBS" has_row '.* arch .*ClearwaterForest.*'
first_column >profiles
check "they are those that the device offers" diff profiles <(
    "$VPMU_BUILD/bin/vpmu-qemu" -display none -cpu Haswell \
        -device vpmu,profile=z80 2>&1 | grep -owFf profiles)

ctl events
check "every profile has events" diff profiles <(first_column)
ctl EVENTS Haswell
check "events of one profile" diff <(echo haswell) <(first_column)
check "an exact event" has_row 'haswell r01c4 conditional-branches exact'
check "a modelled one" has_row 'haswell r003c cycles modelled'

ctl --help
for verb in profiles events check-host audit enable disable show compare \
    ledger inject; do
    check "--help has $verb" has_row " $verb( .*)?"
    check "so has the manual" grep -q "^| \`$verb" "$here/../../docs/vpmu-ctl.md"
done
for verb in profiles events check-host; do
    ctl $verb --help
    check "$verb has help of its own" has_row " vpmu-ctl $verb .*"
done
ctl --version
check "--version" has_row 'vpmu-ctl [0-9]+\.[0-9]+\.[0-9]+'

while IFS='|' read -r words pattern; do
    # shellcheck disable=SC2086
    ctl $words
    check "refuses '$words'" ends_saying 1 "$pattern" vpmu-ctl
done <<'END'
|the verbs are profiles
frob|'frob' is not a verb
--frob|--frob
audit --frob|--frob
events z80|'z80' is not a profile.*haswell
events haswell more|'more' is one argument too many
profiles more|'more' is one argument too many
END
out=/dev/full ctl events
check "output that does not fit" ends_saying 1 "No space" vpmu-ctl
