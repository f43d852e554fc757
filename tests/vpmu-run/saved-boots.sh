#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# saved-boots.sh KERNEL: a run that resumes the boot of an earlier one.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel "$1"
export XDG_CACHE_HOME=$scratch/cache
shelf=$XDG_CACHE_HOME/vpmu/run/boots
mkdir ../kernel ../elsewhere
cp "$kernels/$1/vmlinuz" ../kernel
ln -s "$kernels/$1/lib" ../kernel

# survey OPTION...: no two boots have the same times in their logs.
survey() {
    # shellcheck disable=SC2016
    run --kernel ../kernel "$@" sh -c 'dmesg | sed "/Run .init/q" | md5sum
        od -An -N16 -tx8 /dev/urandom; grep stack /proc/self/maps
        cat /proc/sys/kernel/random/boot_id; date +%s; echo "$WORD" | tee word'
    mapfile -t seen <"$out"
}

resumed() {
    ends_quietly 0 && [ "${seen[0]}" = "${first[0]}" ]
}

booted() {
    ends_quietly 0 && [ "${seen[0]}" != "${first[0]}" ]
}

has_entries() {
    [ "$(find "$shelf" -type f | wc -l)" = "$1" ]
}

WORD=swordfish$$ survey
first=("${seen[@]}")
check "the first run saves its boot" has_entries 1
check "for its user alone" test "$(stat -c %a "$shelf"/*)" = 600
check "with nothing of the command" \
    test "$(tr -d '\0' <"$(echo "$shelf"/*)" | grep -ac "swordfish$$")" = 0

survey
second=("${seen[@]}")
cd ../elsewhere || exit
began=$EPOCHSECONDS
WORD=other survey
check "the next ones resume it, also in another folder" resumed
check "with their own environment and shares" holds word other
check "their own random numbers" test "${seen[1]}" != "${second[1]}"
check "their own addresses" test "${seen[2]}" != "${second[2]}"
check "their own boot id" test "${seen[3]}" != "${second[3]}"
check "and today's time" test "${seen[4]}" -ge "$began"

run --kernel ../kernel --fault pmi-drop:every=9 --ledger ledger \
    perf stat -x, -e instructions:u "$VPMU_BUILD/tools/tests/guest/known-program"
check "the PMU counts" grep -q '^16000[0-9]*,,instructions:u' "$err"
check "and takes faults" jq -e '.faults[0].spec == "pmi-drop:every=9"' ledger
check "with no other entry" has_entries 1

for option in --fresh-boot --console=log --timeline=trace \
    --set=Timeline=trace --qemu-arg=-no-user-config; do
    survey "$option"
    check "$option boots" booted
done
run --kernel ../kernel --set faults=pmi-drop true
run --kernel ../kernel --append $'loglevel=7 x\nWARNING: made up' true
check "a boot can warn" grep -q 'kernel-warning: WARNING: made up' "$err"
check "it is not saved, nor one with a fault or those options" has_entries 1

dd if=/dev/zero of="$(echo "$shelf"/*)" bs=1M seek=20 count=4 conv=notrunc status=none
survey --timeout 120
check "an overwritten entry is not used" booted
first=("${seen[@]}")

truncate -s 1M "$shelf"/*
touch -md @0 "$shelf"/*
survey
check "a damaged entry gives way to a boot" booted
first=("${seen[@]}")
survey
check "which takes its place" resumed

kernel_entry=$(echo "$shelf"/../kernels/*)
dd if=/dev/zero of="$kernel_entry" bs=1M seek=3 count=12 conv=notrunc status=none
touch -md @0 "$kernel_entry"
survey --fresh-boot
check "damage that shows only in a failed boot" test "$status" = 125
survey
check "spoils no later run" ends_quietly 0

survey --set counters=2
check "another machine boots" booted
touch -r ../kernel/vmlinuz ../kernel/vmlinuz
survey
check "and so does a kernel that has changed" booted
check "each into an entry of its own" has_entries 3

# Room for the unpacked kernel, but not for the guest's memory.
ulimit -f $((200 * 1024))
survey --memory 2000M
check "a boot that cannot be saved still runs the command" booted
check "and leaves nothing" has_entries 3
