#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The AppArmor rules compile, and name what is installed. None is loaded.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

rules=$VPMU_BUILD/share/vpmu/apparmor
shopt -s extglob

# allows RULES MODE FILE: with AppArmor's {a,b} read as the shell's @(a|b).
allows() {
    local pattern mode

    while read -r pattern mode; do
        # shellcheck disable=SC2053
        [[ $3 == $pattern && $mode == *$2* ]] && return
    done < <(sed -n '/^\//{s/{/@(/g; s/,/|/g; s/}/)/g; p}' "$rules/$1")
    false
}

for name in libvirtd libvirt-qemu; do
    if ! command -v apparmor_parser >/dev/null; then
        skip "$name compiles" "apparmor_parser is not installed"
        continue
    fi
    cp "$rules/$name" .
    echo "profile test { include <$name> }" >profile
    check "$name compiles" apparmor_parser --skip-kernel-load --skip-cache \
        --Include . profile
done

while read -r name mode file; do
    check "$file is installed" test -f "$VPMU_BUILD/$file"
    for prefix in /usr /usr/local; do
        check "$name has it under $prefix" allows "$name" "$mode" "$prefix/$file"
    done
done <<'END'
libvirtd x bin/vpmu-qemu
libvirtd x libexec/vpmu/vpmu-emulator
libvirt-qemu ix bin/vpmu-qemu
libvirt-qemu ix libexec/vpmu/vpmu-emulator
libvirt-qemu r share/vpmu/bios-256k.bin
libvirt-qemu r share/vpmu/keymaps/en-us
END
check "and the policy" allows libvirt-qemu r /etc/vpmu/policy.conf
