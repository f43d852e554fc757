# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What every kind of installation must do. The argument of each test is the
# program of tests/guest/known-program.S.

known=$(realpath "$1")
# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/../vpmu-run/lib.sh"

top=$(realpath "$here/../..")
version=$("$vpmu_run" --version | cut -d' ' -f2)
install "$known" known
chmod 777 .

# "make check" has made the payload, and other tests are using it.
make_target() {
    (umask 077 && make -s -C "$top" -o payload "$@")
}

# confine BWRAP_OPTION...: from now on, "${user[@]}" COMMAND runs as an ordinary
# user who sees only the scratch folder and what the options add.
confine() {
    local box=(bwrap "$@" --bind /proc /proc --dev /dev --bind "$scratch" "$scratch")

    user=(env -i PATH=/usr/bin:/bin HOME="$PWD")
    if [ "$(id -u)" = 0 ]; then
        user=(setpriv --reuid=65534 --regid=65534 --clear-groups "${user[@]}")
    fi
    if "${user[@]}" bwrap --ro-bind / / true 2>/dev/null; then
        user+=("${box[@]}")
    else
        skip "with the checkout out of reach" "no user namespaces"
    fi
}

confine_to_system() {
    local folder options=()

    for folder in /bin /etc /lib /lib64 /sbin /usr; do
        options+=(--ro-bind "$folder" "$folder")
    done
    [[ $top != /usr/* ]] || options+=(--tmpfs "$top")
    confine "${options[@]}"
}

fails() {
    ! "$@"
}

finds_nothing() {
    local found
    found=$(find "$@") && echo "$found" && [ -z "$found" ]
}

has_manual() {
    local page
    page=$(man -M "$1/share/man" "$2") &&
        grep -qE "^ +$2 - " <<<"$page" && grep -qF -e "$3" <<<"$page"
}

# has_notice PREFIX PACKAGE_PATTERN
has_notice() {
    local notices=$1/share/doc/vpmu/notices
    grep -qE "^$2: Debian source package [a-z0-9.+-]+=[0-9]" "$notices/sources" &&
        cat "$notices"/*.copyright >/dev/null &&
        [ -n "$(find "$notices" -regex ".*/$2\.copyright" -size +0)" ]
}

# check_files PREFIX
check_files() {
    local command part
    local -A sample=([vpmu-run]=--fail-on [vpmu-ctl]=audit [vpmu-qemu]=skid)

    for command in vpmu-{run,ctl,qemu}; do
        capture "${user[@]}" "$1/bin/$command" --version
        check "$command --version" grep -qE "^($command $version|QEMU .* 11\.1)" "$out"
        capture "${user[@]}" "$1/bin/$command" --help
        check "$command --help" grep -qe -version "$out"
        check "$command has a manual page" \
            has_manual "$1" "$command" "${sample[$command]}"
        check "$command has completion" grep -q "^complete .* $command$" \
            "$1/share/bash-completion/completions/$command"
    done
    for part in qemu-system-data seabios ipxe-qemu 'linux-.*' libc6-dev; do
        check "the licence and source of $part" has_notice "$1" "$part"
    done
    check "the licence of QEMU" test -s "$1/share/doc/vpmu/notices/qemu.copyright"
    check "no file has the name of one of QEMU's" \
        finds_nothing "$1" -name 'qemu*' ! -path '*/share/doc/*' ! -name '*.ko*'
    check "all may read it, whatever the builder's umask" \
        finds_nothing "$1"/* ! -perm -o=r
    check "no program has an absolute library path" fails grep -E 'PATH.*[[:]/' \
        <(readelf -d "$1"/bin/vpmu-* "$1"/libexec/vpmu/vpmu-emulator)
    check "no file names the build folder" \
        fails grep -rlF "$VPMU_BUILD/" "$1" --exclude-dir=modules
}

# check_main_job BIN
check_main_job() {
    local instructions=16000006 period=10007

    capture "${user[@]}" "$1/vpmu-run" \
        perf stat -x, -o stat.csv -e instructions:u ./known
    check "perf stat runs" ends_quietly 0
    check "and counts exactly" grep "^$instructions,,instructions:u," stat.csv

    capture "${user[@]}" "$1/vpmu-run" --ledger ledger.json \
        --append sysctl.kernel.perf_event_max_sample_rate=100000000 \
        --audit perf.data --audit-json run.json \
        perf record -qBN --no-bpf-event -o perf.data -e instructions:upp \
        -c $period ./known
    check "perf record keeps a sample for each period" \
        jq -e ".total.kept == $((instructions / period))" run.json
    capture "${user[@]}" "$1/vpmu-ctl" audit perf.data --ledger ledger.json --json
    check "vpmu-ctl gives the same audit" \
        test "$(jq .total.kept "$out")" = $((instructions / period))
    check "all as an ordinary user" test "$(stat -c %u perf.data)" -gt 0
}

certify() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -subj "/CN=$1" -keyout "$1-key.pem" -out "$1-cert.pem" "${@:2}" 2>"$err"
}

# check_display BIN: a machine with the default firmware, screen and network.
check_display() {
    certify ca
    certify server -CA ca-cert.pem -CAkey ca-key.pem \
        -addext basicConstraints=critical,CA:FALSE
    chmod a+r ./*.pem
    capture "${user[@]}" "$1/vpmu-qemu" -S -daemonize -pidfile pid \
        -object tls-creds-x509,id=tls,dir=.,endpoint=server,verify-peer=off \
        -vnc unix:vnc,tls-creds=tls -name packaged
    [ "$status" != 0 ] || pid=$(<pid)
    check "vpmu-qemu serves VNC over TLS" \
        test "$("$here/vnc-name" vnc ca-cert.pem)" = "QEMU (packaged)"
}

# check_installation PREFIX
check_installation() {
    check_files "$1"
    check_main_job "$1/bin"
    check_display "$1/bin"
}

# check_modules BIN: for a machine that has modprobe.
check_modules() {
    check "the kernel has its modules" \
        "${user[@]}" "$1/vpmu-run" /sbin/modprobe msr
}
