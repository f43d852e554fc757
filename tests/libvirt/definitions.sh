#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What vpmu-ctl does to a domain's XML, and what it refuses.

version_mock=$(realpath "$2")
# shellcheck source=tests/libvirt/lib.sh
. "$(dirname "$0")/lib.sh"

is_still() {
    diff "$2" <(definition "$1")
}

# has_arguments DOMAIN WORD...
has_arguments() {
    local path="(//*[local-name() = 'arg'])" n

    diff <(printf '%s\n' "${@:2}") <(
        for n in $(seq "$(defined "$1" "count($path)")"); do
            defined "$1" "${path}[$n]/@value"
        done)
}

# Stands for the system's QEMU, which need not be installed.
stock=$prefix/bin/stock-qemu
cp "$qemu" "$stock"
start_libvirt a

emulator=$stock cpu=Haswell define bare
definition bare >bare.xml
ctl show bare
check "show, with another emulator" says '^next start: off'
ctl enable bare --dry-run counters=2
check "a dry run prints the new XML" says 'value="vpmu.counters=2"'
check "and defines nothing" is_still bare bare.xml
ctl enable bare
check "enable says when it applies" says 'applies at its next start'
check "it turns <pmu> on" test "$(defined bare //pmu/@state)" = on
check "and picks the QEMU beside it" test "$(defined bare //emulator)" = "$qemu"
check "with no argument to taint the domain" \
    test "$(defined bare "count(//*[local-name() = 'arg'])")" = 0

ctl ENABLE "$(virsh domuuid bare)" Counters=2 PEBS=Off skid=7
check "settings in any case, for a UUID" says 'tainted'
ctl enable bare counters=3 skid=
check "a later enable changes, removes and keeps settings" has_arguments bare \
    -global vpmu.counters=3 -global vpmu.pebs=off
definition bare >enabled.xml
ctl enable bare counters=3
check "the same again changes nothing" says 'nothing to change'
check "in the XML either" is_still bare enabled.xml
check "which fits libvirt's schema" virt-xml-validate enabled.xml domain
ctl show bare
check "show has the settings" prints '  pebs=off'
check "and the shape" says '^  profile=haswell'

while IFS='|' read -r words pattern; do
    # shellcheck disable=SC2086
    ctl $words
    check "refuses '$words'" refused "$pattern"
done <<END
enable|enable needs a domain
enable nobody|no domain with matching name 'nobody'
enable bare counters|'counters' is not PROP=VALUE
enable bare =2|'=2' is not PROP=VALUE
enable bare skid=1 counters=99|counters=99 is out of range
enable bare counters=2,skid=1|counters accepts a whole number
enable bare colour=red|vpmu.colour
enable bare deny-events=bogus|bogus
enable bare faults=bogus --dry-run|bogus
enable bare implicit=off|gets no PMU
enable bare ledger=a$(printf '\001')b|control character
enable bare ledger=$(printf '\377')|not UTF-8
enable bare --frob|--frob
disable bare more|'more' is one argument too many
ledger bare|'bare' is not running
inject bare|inject needs a fault spec
inject bare pmi-drop|'bare' is not running
compare bare|compare needs another domain
compare bare nobody|'nobody'
compare bare bare --other-connect $uri.none|sock.none
--connect $uri.none show bare|sock.none
END
check "and none of that changed the domain" is_still bare enabled.xml

ctl disable bare --dry-run
check "a dry run of disable" says 'stock-qemu</emulator>'
check "defines nothing" is_still bare enabled.xml
ctl disable bare
check "disable restores the XML" is_still bare bare.xml
ctl disable bare
check "and then has nothing to do" says 'nothing to change'

# All that is near to vpmu-ctl's own part, or easy to lose.
theirs=(-global ICH9-LPC.disable_s3=1 -smbios "type=11,value=vpmu.counters=2")
emulator=$stock cpu=Haswell features="<acpi/><pmu state='off'/><vmport state='off'/>" \
    devices="<graphics type='vnc' passwd='hush'><listen type='none'/></graphics>" \
    more="<description>a &lt;b&gt; &amp; é</description>
          <metadata><a:replaced xmlns:a='urn:a' pmu='on'>b</a:replaced></metadata>
          $(arguments "${theirs[@]}")" define busy
definition busy >busy.xml
file="$home/A, b='c' <\"d\"> &amp; é.json"
echo precious | "${as_user[@]}" tee "$file" >/dev/null
ctl enable busy --dry-run
check "a dry run shows no password" test "$status$(grep -c hush "$out")" = 00
ctl enable busy "Ledger=$file"
check "a value stays text, beside others' arguments" has_arguments busy \
    "${theirs[@]}" -global "vpmu.ledger=$file"
check "the check leaves that file alone" holds "$file" precious
virsh start --paused busy
virsh managedsave busy
check "QEMU gets its very name" jq -e '.profile == "haswell"' "$file"
ctl disable busy
check "disable minds a saved state" says 'does not resume its saved state'
check "and restores a busy domain" is_still busy busy.xml

ctl enable bare
definition bare | sed "s/pmu state='on'/pmu state='off'/" >edited.xml
virsh define edited.xml
ctl disable bare
check "the user's later edit stays" test "$(defined bare //pmu/@state)" = off

echo precious >"$file"
ln -s "$file" "$home/ledger"
while read -r option value; do
    cpu=Haswell features="<acpi/><pmu state='on'/>" \
        more=$(arguments "$option" "$value") define manual
    definition manual >manual.xml
    ctl show manual
    check "show reads $option $value" says '^  counters=3'
    ctl enable manual counters=2
    check "enable leaves it to its author" refused "is not vpmu-ctl's"
    ctl disable manual
    check "so does disable" says 'still asks for a PMU'
    check "and the XML stays" is_still manual manual.xml
    virsh undefine manual
done <<END
-global vpmu.counters=3
-device vpmu,counters=3,ledger=$home/ledger
-device {"driver":"vpmu","counters":3,"ledger":"$home/ledger"}
END
check "as does the file of such a device" holds "$file" precious

for mode in host-model maximum; do
    more="<cpu mode='$mode'/><vcpu current='1'>3</vcpu>" define "$mode"
    ctl enable "$mode"
    virsh start --paused "$mode"
    check "a $mode CPU gets the shape foreseen" has_foreseen_shape "$mode"
    virsh destroy "$mode"
done

cpu=pentium3 define old
ctl enable old
check "a CPU that has no profile" refused "'old' would not start: .*pentium3"
arch=i686 define narrow
ctl enable narrow
check "another architecture" refused 'not an x86_64'
features='' define no-acpi
cp "$version_mock" "$home/libvirt-version.so"
for version in 9.0.0 11.2.7; do
    capture "${as_user[@]}" env LD_PRELOAD="$home/libvirt-version.so" \
        LIBVIRT_VERSION=$version "$prefix/bin/vpmu-ctl" --connect "$uri" \
        enable no-acpi
    check "libvirt $version" refused "libvirt $version; .* 11.3 or later"
done
ctl enable no-acpi
check "a domain without ACPI is accepted" says '^no-acpi: changed'
check "and starts" virsh start --paused no-acpi
virsh destroy no-acpi
domain_xml passing >domain.xml
virsh create --paused domain.xml
ctl enable passing
check "a transient domain" refused 'is transient'
ctl inject passing pmi-drop
check "a running domain without the device" refused 'without vpmu.*tainted'

for name in one two; do
    cpu=Haswell define $name
done
ctl compare one two
check "compare, with no PMU" says 'neither has vpmu'
ctl enable two counters=2
ctl compare one two
check "with one" refused "only 'two' has vpmu"
ctl enable one pebs=off
ctl compare one two
check "names each difference" refused "counters is '4' against '2'.*; pebs is"
ctl enable one pebs= counters=2 seed=5
ctl compare one two
check "and minds only the shape" says 'same shape'
ctl enable one profile-version=1
ctl compare one two
check "a destination takes on an older version" says 'same shape'
ctl compare two one
check "unless it names one" refused "profile-version is '3' against '1'"
