#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# counters.sh CPU KNOWN_PROGRAM: LIKWID, PAPI and bpftrace count known work.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

need_kernel latest
cp "$2" known
turns=1000000

# LIKWID is first, as it takes a counter that Linux has used for a busy one.
cat >script <<'END'
modprobe msr
likwid-perfctr -C 0 -g BRANCH -O ./known >likwid
papi_avail -a >presets
papi_command_line PAPI_TOT_INS PAPI_BR_INS >papi
bpftrace -c ./known >bpftrace -e 'hardware:branches:10000
    /comm == "known" && reg("cs") == 0x33/ { @samples = count(); }'
END
run --cpu "$1" --timeout 240 --fail-on kernel-warning sh -e script
check "the tools succeed" test "$status" = 0

# counts FILE PATTERN LOW HIGH: the number that follows it is in that range.
counts() {
    local count
    cat "$1"
    count=$(grep -oP "^$2\K[0-9]+" "$1") && ((count >= $3 && count <= $4))
}

# It counts the whole CPU's user mode, and so a little of itself.
check "likwid-perfctr counts instructions" counts likwid \
    '(INSTR_RETIRED_ANY|RETIRED_INSTRUCTIONS),\w+,' \
    $((16 * turns)) $((16 * turns * 102 / 100))
check "and branches" counts likwid \
    '(BR_INST_RETIRED_ALL_BRANCHES|RETIRED_BRANCH_INSTR),\w+,' \
    $turns $((turns * 105 / 100))

if [[ $1 == EPYC* ]]; then
    check "and reads APERF and MPERF" \
        test "$(grep -cE '^(ACTUAL|MAX)_CPU_CLOCK,FIXC[12],[1-9]' likwid)" = 2
fi

check "papi_avail offers presets" \
    test "$(grep -cE '^PAPI_(TOT_INS|TOT_CYC|BR_INS) ' presets)" = 3
# Its work is 20 million turns of a short loop, and a little more.
check "papi_command_line counts branches" counts papi 'PAPI_BR_INS :\s*' \
    20000000 20100000
check "and instructions" counts papi 'PAPI_TOT_INS :\s*' 80000000 300000000

# The kernel's branches shift the phase, so a sample may fall on either side.
check "bpftrace samples branches" counts bpftrace '@samples: ' 70 130
