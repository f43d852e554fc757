# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# A plain boot: a bzImage, and an initramfs with BusyBox.

# shellcheck source=bench/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

new_root() {
    local applet
    rm -rf root
    mkdir -p root/{bin,dev,host,proc,sys}
    cp /bin/busybox root/bin
    for applet in chroot dd insmod mount poweroff true; do
        ln -s busybox root/bin/$applet
    done
}

# pack_root: the input is what init does before it powers off.
pack_root() {
    { printf '#!/bin/busybox sh\nexport PATH=/bin\n' && cat && echo 'poweroff -f'; } >root/init
    chmod +x root/init
    (cd root && find . | cpio --quiet -o -H newc) >initrd
}

# plain_boot KERNEL PARAMETERS EXPECTED_OUTPUT QEMU [QEMU_ARG...]
plain_boot() {
    "${@:4}" -cpu Icelake-Server-v4,check=off -m 1G -nodefaults -no-reboot \
        -display none -serial file:console -kernel "$1/vmlinuz" -initrd initrd \
        -virtfs local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap \
        -append "console=ttyS0 quiet panic=-1 $2"
    grep -q "$3" console || die "the plain boot of $1 failed: $(tail console)"
}

kernel=$build/kernels/${DEFAULT_KERNEL:-latest}

# time_as NAME COMMAND...: add its time to the file NAME.
time_as() {
    timed "${@:2}"
    echo "$elapsed" >>"$1"
}

ratio() {
    calc "$(median <"$1") / $(median <"$2")"
}

# print_pair LABEL NAME PEER
print_pair() {
    printf '| %s | %.2f s | %.2f s | **%.2f** |\n' "$1" \
        "$(calc "$(median <"$2") / 1e6")" "$(calc "$(median <"$3") / 1e6")" \
        "$(ratio "$2" "$3")"
}
