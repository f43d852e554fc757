#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Bash completion, which reads the commands' help and so breaks if that changes.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

# offers WORD TYPED...: the words that bash has split the line into.
offers() (
    set +u
    local expected=$1 function
    shift
    PATH=$VPMU_BUILD/bin:$PATH
    # shellcheck source=/dev/null
    . /usr/share/bash-completion/bash_completion
    # shellcheck source=/dev/null
    . "$VPMU_BUILD/share/bash-completion/completions/$1"
    read -r _ function _ < <(complete -p "$1" | grep -oe '-F .*')

    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$*
    COMP_LINE=${COMP_LINE// = /=}
    COMP_POINT=${#COMP_LINE}
    "$function" "$1"
    echo "offered: ${COMPREPLY[*]}"
    [ "$(printf '%s\n' "${COMPREPLY[@]}" | sort -u)" = "$expected" ]
)

check "an option" offers --timeline vpmu-run --no-pmu --timel
check "a CPU model" offers Icelake-Server-v4 vpmu-run --cpu Icelake-Server-v4
check "after an equals sign" offers kvm64-v1 vpmu-run --cpu = kvm64-
check "a property" offers skid= vpmu-run --set ski
check "a file is left to bash" offers "" vpmu-run --kernel ba
check "the command" offers vpmu-ctl vpmu-run --set skid = 3 vpmu-ct
check "its own arguments" offers profiles vpmu-run --smp 2 -- vpmu-ctl prof
check "a verb" offers audit vpmu-ctl au
check "but only one" offers "" vpmu-ctl audit au
check "a profile" offers haswell vpmu-ctl events hasw
check "an option of a verb" offers --ledger vpmu-ctl audit file --led
check "an option of QEMU" offers -device vpmu-qemu -devi
check "a device" offers vpmu vpmu-qemu -device vpm
