#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# With no fault, every sample is accounted for.

# shellcheck source=tests/audit/lib.sh
. "$(dirname "$0")/lib.sh"

boot --smp 2 --audit "a, b" --audit-json "a, b.json" \
    --fail-on unexplained <<'END'
taskset -p 1 $$ >/dev/null
record "a, b" -e instructions:upp -c 10007 ./known
record plain -e instructions:u -c 20011 ./known
record exact -m 1 -e dummy:u -e r11c4:upp -c 181 ./known
record range -m 1 -e branches:upp -c 181 ./known
record shared -e '{cycles:upp,cycles:upp}' -c 100003 ./known
record bts -m 1024 -e dummy:u -e branches:u -c 1 true
record wide -a -e cycles:ppp -e branches sh -c 'taskset 2 ./known & ./known; wait'
END
samples=$((instructions / 10007))
check "vpmu-run is content" test "$status" = 0
check "PEBS: each trigger is kept" jq -e ".total |
    [.triggered, .kept, .unexplained] == [$samples, $samples, 0]" "a, b.json"
check "the table has a full bar" \
    grep -qE "^  kept +$samples +100.0%  (█){24}$" "$err"
check "both tools print the same tables" \
    diff "$err" <("$vpmu_ctl" audit "a, b" --ledger ledger)
check "and the same JSON" \
    diff "a, b.json" <("$vpmu_ctl" audit --json --ledger ledger "a, b")
check "plain sampling is told from PEBS on the same event" accounts plain \
    ".triggered == $((instructions / 20011)) and .kept == .triggered"

check "a full ring, counted exactly" accounts exact ".\"ring-full\" > 0 and
    .kept + .\"ring-full\" == $((turns / 181)) and .ranges == {}"
check "has its remedy" says exact 'ring full: .*more ring pages'
check "the file alone gives the same count" shows exact \
    ".total | .kept + .\"ring-full\" == $((turns / 181))" --json
check "a ring that also has mmap records, counted exactly" accounts range \
    ".triggered == $((branches / 181)) and .\"ring-full\" > 0 and .ranges == {}"
check "without a ledger that is a range, with the way to avoid it" \
    says range 'range: 0 to [1-9].*-e dummy:u' --

check "a shared record is a sample for each event" accounts shared \
    ".kept == $((2 * ((instructions + 1 + 3 * branches) / 100003))) and
     .collided == 0"
check "the records were shared" jq -e '.total.pebs.merged > 0' ledger
check "BTS: each record is a sample, or a return from the kernel" accounts bts \
    ".triggered == $(jq .total.bts.written ledger) and .\"from-kernel\" > 0 and
     .kept + .\"from-kernel\" == .triggered"
# On a busy host, perf writes some samples twice when it samples itself.
duplicate_count=$(perf script -i wide --ns -F cpu,time,event,ip | grep cycles |
    sort | uniq -d | wc -l)
check "system-wide, by frequency" shows wide \
    ".events[0] | .kept > 0 and .unexplained == -$duplicate_count"
check "on both vCPUs" jq -e 'all(.cpus[]; .pebs.written > 0)' ledger

boot --cpu Haswell <<'END'
pair='{r01c4:upp,r01c4:upp}'
record collided --no-timestamp -e dummy:u -e "$pair" -c 10007 ./known
# A perf that waited for the host could leave no room for any report of loss.
record /run/both --no-timestamp -m 1 -e dummy:u \
    -e cpu/config=0x4c4,period=181/upp -e cpu/config=0x4c4,period=362/upp ./known
mv /run/both .
record rewritten -e cycles:upp -c 100003 ./known
END
collisions=$(jq '.events[] | select(.code == 452).pebs.collisions' ledger)
check "collisions cost both events a sample" accounts collided \
    ".collided == 2 * $collisions and .collided > 0 and .\"ring-full\" == 0"
check "the file alone knows them from a full ring" shows collided \
    "[.events[] | .collided, .\"ring-full\"] == [$collisions, 0, $collisions, 0]" \
    --json
check "both meanings of LOST_SAMPLES in one file" shows both '.total |
    .collided > 0 and (.ranges."ring-full".max // ."ring-full") > 0 and
    (.ranges.unexplained // {min: .unexplained, max: .unexplained} |
     .min <= 0 and .max >= 0)'
check "which the file alone tells apart" shows both \
    '.total | .collided > 0 and ."ring-full" > 0' --json
check "an event whose code Linux rewrites" accounts rewritten \
    ".kept == $(((instructions + 1 + 3 * branches) / 100003))"

boot --cpu Haswell --fail-on kernel-warning <<'END'
record unsupported -e cache-misses:upp -c 101 perl -e 1
END
check "a precise event without PEBS loses every overflow" shows unsupported \
    ".total | .triggered > 0 and .unexplained == $(jq .total.overflows ledger)"

boot --cpu EPYC-Rome <<'END'
record op -a -e ibs_op// -c 1000000 ./known
record fetch -a -e ibs_fetch// -c 1000000 ./known
END
for unit in op fetch; do
    check "IBS $unit" shows $unit '.total | .kept >= 16 and .triggered >= .kept'
done

boot --set skid=1500 \
    --append sysctl.kernel.perf_event_max_sample_rate=250 <<'END'
record plain -e branches:u -c 1009 ./known
record precise -e instructions:upp -g -c 10007 ./known
END
check "throttled interrupts" accounts plain \
    ".throttles > 0 and .kept > 0 and .triggered < $((branches / 1009))"
check "throttled PEBS" accounts precise \
    ".throttles > 0 and .kept > 0 and .triggered < $samples"
check "throttling has its remedy" says plain 'throttled: [1-9].*longer period'
