#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The forms of --kernel, and the cache of unpacked kernels.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel latest
need_kernel 6.12
need_kernel 6.1
export XDG_CACHE_HOME=$scratch/cache
shelf=$XDG_CACHE_HOME/vpmu/run/kernels

release_of() {
    ls "$kernels/$1/lib/modules"
}

entries() {
    find "$shelf" -type f "$@" | wc -l
}

# Only a bzImage moves the kernel away from this address.
survey=(sh -c 'uname -r; modprobe msr && grep -m1 " _stext" /proc/kallsyms')

"$vpmu_run" uname -r >../twin &
run "${survey[@]}"
wait $!
check "the default is the newest kernel" prints "$(release_of latest)"
check "it boots unpacked" prints "ffffffff81000000 T _stext"
check "two runs fill the cache at once" holds ../twin "$(release_of latest)"
check "with one entry" test "$(entries)" = 1
stored=$(stat -c %i "$shelf"/*)
run --qemu false true
check "which the next run uses" test "$(stat -c %i "$shelf"/*)" = "$stored"

cat >../qemu <<'END'
#!/bin/sh
until [ "$1" = -kernel ]; do shift; done
cp "$2" ../booted
END
chmod +x ../qemu

# boots_with_payload FILE: see what QEMU gets for a bzImage around that file.
# Its header has only setup_sects, the magic and payload_length.
boots_with_payload() {
    local field=$((0x248)) size
    gzip -n1 <"$1" >../payload
    size=$(printf %08x "$(stat -c %s ../payload)")
    {
        head -c $((0x1f1)) /dev/zero
        printf '\7%16sHdrS' ''
        head -c $((field + 4 - 0x206)) /dev/zero
        printf '%b' "\\x${size:6:2}\\x${size:4:2}\\x${size:2:2}\\x${size:0:2}"
        head -c $((8 * 512 - field - 8)) /dev/zero
        cat ../payload
    } >../made
    XDG_CACHE_HOME=/dev/null/cache run --kernel ../made --qemu ../qemu true
}

boots_with_payload "$shelf"/*
check "gzip is unpacked too" cmp ../booted "$shelf"/*
cat "$shelf"/* - <<<"KernelAddressSanitizer initialized" >../instrumented
boots_with_payload ../instrumented
check "a kernel with KASAN boots as a bzImage" cmp ../booted ../made
boots_with_payload /bin/sh
check "a kernel without PVH boots as a bzImage" cmp ../booted ../made

mkdir -p "../a, b/boot"
image="../a, b/boot/vmlinuz-mine"
ln -s "$kernels/6.12/lib" "../a, b/lib"
cp "$kernels/latest/vmlinuz" "$image"
run --kernel "$image" true
check "a kernel without its modules names what it lacks" \
    ends_saying 125 "did not boot: .*CONFIG_9P_FS"
touch -d yesterday "$shelf"/old{1..20}
cat "$kernels/6.12/vmlinuz" >"$image"
run --kernel "$image" "${survey[@]}"
check "a bzImage that has changed" prints "$(release_of 6.12)"
check "finds the modules above it" ends_quietly 0
check "the cache is bounded" test "$(entries)" = 6
# The failed boot has removed its own.
check "and drops the oldest" test "$(entries -size +0)" = 2

tree="$scratch/linux, built"
installed=$kernels/6.1/lib/modules/$(release_of 6.1)
mkdir -p "$tree/arch/x86/boot"
cp "$kernels/6.1/vmlinuz" "$tree/arch/x86/boot/bzImage"
grep -E '/(9p|9pnet.*|virtio(|_ring|_pci.*|_console)|overlay|netfs|fscache|msr)\.ko' \
    "$installed/modules.order" | cut -d/ -f2- >../modules
(cd "$installed/kernel" && xargs cp --parents -t "$tree") <../modules
sed 's/ko$/o/' ../modules >"$tree/modules.order"
before=$(find "$tree")
run --kernel "$tree" "${survey[@]}"
check "a build tree" prints "$(release_of 6.1)"
check "with its modules" ends_quietly 0
check "is only read" test "$(find "$tree")" = "$before"

# without CONFIG SED_SCRIPT OPTION...: try a kernel whose options are so changed.
without() {
    sed -E "$2" "$kernels/6.1/config" >"$1"
    run --qemu false "${@:3}" true
}

without "$tree/.config" '/CONFIG_(9P_FS|SIGNALFD)=/d' --kernel "$tree"
check "a tree's .config names what is missing" \
    ends_saying 125 "\.config' lacks CONFIG_SIGNALFD=y CONFIG_9P_FS=y$"
without "$tree/.config" '/CONFIG_VIRTIO_NET=/d' --kernel "$tree"
check "the network is optional" ends_saying 125 "QEMU exited"
run --qemu false --kernel "$tree" --net true
check "but for --net" ends_saying 125 "lacks CONFIG_VIRTIO_NET=y$"
without "${image/vmlinuz/config}" 's/(DEVTMPFS)=y/\1=m/' --kernel "$image"
check "so does the config beside a vmlinuz" \
    ends_saying 125 "config-mine' lacks CONFIG_DEVTMPFS=y$"
