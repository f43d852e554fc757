#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# make dist, on a machine that has glibc and nothing else, not even a shell.

# shellcheck source=tests/packages/lib.sh
. "$(dirname "$0")/lib.sh"

name=vpmu-$version-x86_64
root=$scratch/$name

rm -f "$VPMU_BUILD/$name.tar.gz"
check "make dist" make_target dist
tar -C "$scratch" -xpf "$VPMU_BUILD/$name.tar.gz"

glibc=()
while read -r file; do
    glibc+=(--ro-bind "$file" "$file")
done < <(dpkg-query -L libc6:amd64 | grep '/lib[^/]*\.so\.[0-9]*$'
         echo /lib64/ld-linux-x86-64.so.2)
confine "${glibc[@]}" --ro-bind /etc/passwd /etc/passwd

check_installation "$root"
check "it leaves glibc to the machine" finds_nothing "$root" -name 'libc.so*'
for part in linux-perf 'libgnutls30.*' 'gcc-.*-base'; do
    check "the licence and source of $part" has_notice "$root" "$part"
done
check "its C++ library is Debian's, and not the compiler's" \
    cmp "$root/lib/vpmu/libstdc++.so.6" "$VPMU_BUILD/runtime/libstdc++.so.6"
check "its perf is beside the commands" "${user[@]}" "$root/bin/perf" --version

# A perf that the user has put on the PATH is the one that they want.
mkdir own
printf '#!/bin/sh\necho "my own perf" >&2; exit 1\n' >own/perf
chmod +x own/perf
PATH=$PWD/own:$PATH capture "$root/bin/vpmu-run" perf
check "and gives way to another" holds "$err" "my own perf"
