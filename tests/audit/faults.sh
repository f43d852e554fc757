#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The losses that faults cause, each in its own row.

# shellcheck source=tests/audit/lib.sh
. "$(dirname "$0")/lib.sh"

# An Ice Lake counts instructions on fixed0, and its buffer holds 2048 records.
boot --fault pebs-burst:nth=1:count=3000+pebs-drop:every=100 \
    --fault reoverflow:counter=0:nth=2:count=3+pmi-drop:counter=0:nth=20 <<'END'
record precise -e instructions:upp -c 10007 ./known
record plain -e branches:u -c 1009 ./known
END
samples=$((instructions / 10007))
check "the faults fire" ends_quietly 0
check "made-up records count as triggers" accounts precise \
    ".injected == 2999 and .triggered == $samples + 2999"
check "a full PEBS buffer" accounts precise '."buffer-full" == 3000 - 2048'
check "dropped records" accounts precise ".\"injected-loss\" == $((samples / 100))"
check "each has its remedy" \
    says precise 'buffer full: .*longer period.*by a fault: .*pebs-drop'
check "a dropped interrupt" shows plain '.total | .kept >= 19 and
    .ranges."injected-loss" == {min: 0, max: 1} and
    .ranges.unexplained.max == 1'

two_events='record two --no-timestamp -e instructions:upp -e r01c4:upp -c 10007 ./known'
boot --cpu Haswell --fault pebs-collision:nth=5 <<<"$two_events"
check "a collision that a fault made" shows two '.total.injected == 1 and
    [.events[] | .collided, .unexplained] == [1, 0, 1, 0]'

boot --cpu Haswell --fault pebs-zero-status:every=100 --audit two \
    --fail-on unexplained <<<"$two_events"
vanished=$(((samples + turns / 10007) / 100))
check "records that Linux drops in silence fail the run" test "$status" = 123
check "which says why" grep -q "^vpmu-run: unexplained: $vanished of" "$err"
check "they are unexplained, and nothing else" shows two \
    ".total | .unexplained == $vanished and .triggered - .kept == $vanished"
