#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# make install.

# shellcheck source=tests/packages/lib.sh
. "$(dirname "$0")/lib.sh"

prefix="$scratch/stage/opt/my tools"
# As from an earlier installation, with another kernel.
(umask 022 && mkdir -p "$prefix/lib/vpmu/kernel/lib/modules/old" "$prefix/bin")
touch "$prefix/bin/other"

check "make install" make_target install DESTDIR="$scratch/stage" \
    PREFIX="/opt/my tools"
check "it stays below the prefix" \
    finds_nothing "$scratch/stage" ! -type d ! -path "$prefix/*"
check "it removes the old kernel" \
    test ! -e "$prefix/lib/vpmu/kernel/lib/modules/old"
check "and no other program" test -e "$prefix/bin/other"

capture make_target install PREFIX="$prefix/bin/other"
check "a prefix that cannot be written" grep "vpmu: cannot write to" "$err"

confine_to_system
check_installation "$prefix"
check_modules "$prefix/bin"
