#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# examples.sh PAGE: its commands run as they are written, and print what it shows,
# but for the figures. Such a block is marked sh, or has lines that start with $.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

need_kernel 6.12
need_kernel latest

# A block that matches one of these needs more than a test can set up.
declare -A needs=(
    ['^make ']='a checkout of its own'
    ['vpmu-ctl [a-z]+ guest']='a libvirt domain'
    ['vmlinux']='a kernel build tree'
    ['pmu\.flat']='kvm-unit-tests'
    ['^vng ']='virtme-ng'
)

export HOME=$scratch PATH=$VPMU_BUILD/bin:$VPMU_BUILD/rr/usr/bin:$PATH
ln -s "$kernels/latest" ../linux
ln -s "$VPMU_BUILD" build
cp "$VPMU_BUILD/tools/tests/guest/known-program" program
printf '#!/bin/sh\nperf record -q -o /dev/null -e instructions:u ./program\n' >./test
chmod +x test
echo 'print(sum(range(1000)))' >benchmark.py
echo 1000000000 >budget

# Each block becomes LINE.sh and LINE.shown, by where it starts. An ellipsis
# after a command stands for the rest of a machine.
mkdir ../blocks
awk -v folder=../blocks/ -v machine='-nodefaults -display none -monitor stdio <<<quit' '
    /^```/ { start = start ? 0 : NR; script = $0 == "```sh"; next }
    !start { next }
    script || continued || sub(/^\$ /, "") {
        continued = /\\$/
        sub(/…$/, machine)
        print >(folder start ".sh")
        next
    }
    !/…/ { print >(folder start ".shown") }' "$1"

without_figures() {
    sed -E 's/[0-9.%]*[0-9]%?/N/g; s/[^ -~]//g; s/[[:space:]]+/ /g; s/^ | $//g' "$@"
}

# Prints the lines that are missing.
shows() {
    ! without_figures "$1" | grep -vxFf <(without_figures "$out" "$err")
}

for script in $(cd ../blocks && printf '%s\n' *.sh | sort -n); do
    name="${1##*/}:${script%.sh}" script=../blocks/$script
    for pattern in "${!needs[@]}"; do
        if grep -qE "$pattern" "$script"; then
            skip "$name" "it needs ${needs[$pattern]}"
            continue 2
        fi
    done
    capture bash -e "$script"
    check "$name runs" test "$status" = 0
    [ ! -f "${script%.sh}.shown" ] || check "$name prints what it shows" shows "${script%.sh}.shown"
done
