# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# A libvirtd of the test's own, run by an ordinary user, and domains for it.
# The first argument of each script is the domains' init.

init=$(realpath "$1")
# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

export PATH=$PATH:/usr/sbin
for program in libvirtd virsh xmllint cpio; do
    command -v "$program" >/dev/null || {
        skip libvirt "$program is not installed"
        exit
    }
done
need_kernel 6.1
umask 022

# That user may have no way into the checkout, so it gets a copy.
prefix="$scratch/R&D"
qemu=$prefix/bin/vpmu-qemu wrapper=$prefix/libexec/vpmu/vpmu-emulator
chmod 755 .
mkdir -p "$prefix"/{bin,libexec/vpmu,share/vpmu,etc/vpmu}
cp "$VPMU_BUILD"/bin/vpmu-{qemu,ctl} "$prefix/bin"
cp "$VPMU_BUILD/libexec/vpmu/vpmu-emulator" "$wrapper"
cp -rL "$VPMU_BUILD"/share/vpmu/{*.bin,qboot.rom,keymaps} "$prefix/share/vpmu"

# libvirt's sockets need a short path, with no comma.
home=$(mktemp -d /tmp/vpmu-XXXXXX)
mkdir "$home/bin"
cp "$kernels/6.1/vmlinuz" "$init" "$home"
cpio -D "$home" --quiet -o -H newc <<<init >"$home/initrd"
chmod -R a+rX "$prefix"

as_user=(env -i HOME="$home" PATH="$home/bin:$PATH" LIBVIRT_AUTOSTART=0)
if [ "$(id -u)" = 0 ]; then
    chown -R 65534:65534 "$home"
    as_user+=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi

virsh() {
    "${as_user[@]}" virsh --quiet --connect "$uri" "$@"
}

ctl() {
    capture "${as_user[@]}" "$prefix/bin/vpmu-ctl" --connect "$uri" "$@"
}

# Each daemon's process, by its URI.
declare -A daemons=()

stop_daemons() {
    local code=$? name

    for uri in "${!daemons[@]}"; do
        # Domains outlive their daemon.
        for name in $(virsh list --name); do
            virsh destroy "$name"
        done
        kill "${daemons[$uri]}"
    done
    wait
    rm -rf "$home"
    (exit "$code")
    finish
}
trap stop_daemons EXIT

# start_libvirt HOST: one that passes for a host of its own. Sets $uri.
start_libvirt() {
    local state=$home/$1

    mkdir -p "$state/config/libvirt"
    echo 'stdio_handler = "file"' >"$state/config/libvirt/qemu.conf"
    echo "host_uuid = \"$(</proc/sys/kernel/random/uuid)\"" \
        >"$state/config/libvirt/libvirtd.conf"
    chown -R --reference="$home" "$state"
    "${as_user[@]}" env XDG_RUNTIME_DIR="$state" XDG_CACHE_HOME="$home/cache" \
        XDG_CONFIG_HOME="$state/config" libvirtd 2>"$state/log" &
    uri="qemu+unix:///session?socket=$state/libvirt/libvirt-sock"
    daemons[$uri]=$!
    eventually virsh uri &>/dev/null || {
        check "libvirtd starts" diff /dev/null "$state/log"
        exit 1
    }
}

# domain_xml NAME: the variables that it reads vary the domain.
domain_xml() {
    local program=${emulator-$qemu}

    cat <<END
<domain type='${type:-qemu}'
        xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'>
  <name>$1</name>
  <memory unit='MiB'>192</memory>
  <os>
    <type arch='${arch:-x86_64}' machine='q35'>hvm</type>
    <kernel>$home/vmlinuz</kernel>
    <initrd>$home/initrd</initrd>
    <cmdline>console=ttyS0 quiet nmi_watchdog=0 cryptomgr.notests no_timer_check
      sysctl.kernel.sched_rt_runtime_us=-1
      sysctl.kernel.perf_cpu_time_max_percent=0 -- ${sample:-}</cmdline>
  </os>
  <features>${features-<acpi/>}</features>
  ${cpu:+<cpu check='none'><model>$cpu</model></cpu>}
  <devices>
    ${program:+<emulator><![CDATA[$program]]></emulator>}
    <serial type='file'><source path='$home/$1.log' append='on'/></serial>
    <controller type='usb' model='none'/>
    <memballoon model='none'/>
    ${devices:-}
  </devices>
  ${more:-}
</domain>
END
}

define() {
    domain_xml "$1" >domain.xml
    virsh define domain.xml
}

# arguments WORD...: the XML that gives them to QEMU.
arguments() {
    echo "<qemu:commandline>$(printf "<qemu:arg value='%s'/>" "$@")</qemu:commandline>"
}

definition() {
    virsh dumpxml --inactive --security-info "$1"
}

# defined DOMAIN XPATH
defined() {
    definition "$1" | xmllint --xpath "string($2)" -
}

console() {
    tr -d '\r' <"$home/$1.log"
}

has_printed() {
    console "$1" | grep -qx -e "$2"
}

boot() {
    virsh start "$1" && eventually has_printed "$1" counted && console "$1"
}

# counted DOMAIN EVENT
counted() {
    console "$1" | sed -n "s/^$2 //p"
}

# The cost of the loop that init measures.
turns=4000000
instructions=$((16 * turns + 5)) branches=$((turns + 3))

# process DOMAIN FILE: that file of its QEMU in /proc.
process() {
    tr '\0' '\n' <"/proc/$(<"$home/a/libvirt/qemu/run/$1.pid")/$2"
}

check_confinement() {
    local filters='s/^Seccomp_filters:\s*//p'

    check "QEMU is not root" grep -E '^Uid:\s+[1-9]' <(process "$1" status)
    check "has no capability" grep -E '^CapEff:\s+0+$' <(process "$1" status)
    check "is given -sandbox on" grep '^on,.*spawn=deny' <(process "$1" cmdline)
    # A container may have filters of its own.
    check "and has a seccomp filter more than we do" \
        test "$(process "$1" status | sed -n "$filters")" \
        -gt "$(sed -n "$filters" /proc/self/status)"
}

# shown_shape WHEN: from the output of show.
shown_shape() {
    awk -v when="$1: on" '/^[^ ]/ { inside = $0 == when; next } inside' "$out"
}

has_foreseen_shape() {
    ctl show "$1"
    shown_shape running | grep profile= &&
        diff <(shown_shape 'next start') <(shown_shape running)
}

# ledger DOMAIN JQ_FILTER: fails if the result is false.
ledger() {
    ctl ledger "$1" --json
    [ "$status" = 0 ] && jq -e "$2" "$out"
}

refused() {
    ends_saying 1 "$1" vpmu-ctl
}

says() {
    [ "$status" = 0 ] && grep -qE -e "$1" "$out"
}
