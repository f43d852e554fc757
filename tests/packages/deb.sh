#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# make deb. The package is unpacked, not installed into this machine.

# shellcheck source=tests/packages/lib.sh
. "$(dirname "$0")/lib.sh"

package=$VPMU_BUILD/vpmu_${version}_amd64.deb
root=$scratch/root

rm -f "$package"
check "make deb" make_target deb
dpkg-deb -R "$package" "$root"

capture dpkg-deb -f "$package" Depends
for needed in 'libc6 (>=' libgnutls30 libarchive13 linux-perf kmod; do
    check "it depends on ${needed% *}" grep -F "$needed" "$out"
done
check "root owns its files" \
    test "$(dpkg-deb -c "$package" | cut -d' ' -f2 | sort -u)" = root/root
check "all of them are vpmu's by name" \
    finds_nothing "$root"/[a-z]* ! -type d ! -regex ".*/root/.*vpmu.*"
check "udev finds its rule" test -s "$root/usr/lib/udev/rules.d/60-vpmu.rules"
check "its checksums hold" env -C "$root" md5sum --quiet -c DEBIAN/md5sums

confine_to_system
check_installation "$root/usr"
check_modules "$root/usr/bin"
