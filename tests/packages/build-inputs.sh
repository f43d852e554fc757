#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The build's checks of its inputs: the compiler, and the source of QEMU once
# Debian has left the pinned series. A local server has the upstream release.
# shellcheck disable=SC2016

# shellcheck source=tests/packages/lib.sh
. "$(dirname "$0")/lib.sh"

mkdir -p checkout/configs mocks server/qemu-11.1.9/roms
cp -r "$top/scripts" "$top/Makefile" checkout
export VPMU_CACHE=$PWD/cache PATH=$PWD/mocks:$PATH no_proxy=127.0.0.1
unset QEMU_SRC MAKEFLAGS

create_mock() {
    printf '#!/bin/sh\n%s\n' "$2" >"mocks/$1"
    chmod +x "mocks/$1"
}

# pin_release FILE_NAME SHA256
pin_release() {
    sed "s|^\(qemu_tarball_url=\).*|\1http://127.0.0.1:$port/$1|
         s|^\(qemu_tarball_sha256=\).*|\1$2|" "$top/configs/qemu-release" \
        >checkout/configs/qemu-release
}

expect_failure() {
    [ "$status" != 0 ] && grep -E "^vpmu: $1" "$err" &&
        [ ! -e checkout/build/qemu-11.1 ]
}

create_mock apt-get 'case $1 in indextargets) echo file:/mirror/ ;; esac'
create_mock apt-cache 'echo "Version: 1:11.10.0+ds-1"'
echo 11.1.9 >server/qemu-11.1.9/VERSION
tar -C server -cJf server/qemu-11.1.9.tar.xz qemu-11.1.9
read -r checksum _ < <(sha256sum server/qemu-11.1.9.tar.xz)

/usr/bin/python3 -um http.server --bind 127.0.0.1 --directory server 0 &>server.log &
pid=$!
eventually grep -q ' port ' server.log
port=$(grep -oP ' port \K\d+' server.log)

pin_release missing.tar.xz "$checksum"
capture checkout/scripts/get-qemu
check "a failed download is an error" expect_failure 'cannot download missing'

pin_release qemu-11.1.9.tar.xz "$(tr 0-9a-f 1-9a-f0 <<<"$checksum")"
capture checkout/scripts/get-qemu
check "so is another checksum" expect_failure 'the SHA-256 of qemu-11.1.9'

pin_release qemu-11.1.9.tar.xz "$checksum"
echo truncated >cache/debs/qemu-11.1.9.tar.xz
capture checkout/scripts/get-qemu
check "the pinned release is unpacked, despite a damaged copy in the cache" \
    holds checkout/build/qemu-11.1/VERSION 11.1.9
check "without the firmware's sources" test ! -e checkout/build/qemu-11.1/roms

rm -r server/*.xz checkout/build
capture checkout/scripts/get-qemu
check "the cache serves it next time" holds checkout/build/qemu-11.1/VERSION 11.1.9

rm -r checkout/build
create_mock old-gcc 'case $1 in -E) echo 15 ;; *) echo "gcc 15.2.0" ;; esac'
for target in demo check lint deb; do
    capture make -s -C checkout "$target" CC=old-gcc
    check "make $target refuses GCC 15 before anything else" \
        expect_failure "the build needs GCC 16 or later, but 'old-gcc' is gcc 15.2.0"
    check "in one message" test "$(grep -vc '^make' "$err")" = 1
done
