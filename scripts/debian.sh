# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Downloads from Debian suites other than the system's, through a private apt
# configuration. apt checks the signatures; the system's own state is not used.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    else
        sudo "$@"
    fi
}

install_with_apt() {
    say "installing $*"
    as_root apt-get -qq update
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install --no-install-recommends "$@" >/dev/null ||
        die "as root, run: apt-get install $*"
}

get_system_codename() {
    sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

system_mirror() {
    # shellcheck disable=SC2016  # apt expands the field itself
    apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' \
        'Label: Debian' | sed -n 1p
}

# suite_apt SUITE PROGRAM ARG...: run apt-get or apt-cache on one suite.
suite_apt() {
    local state=$cache/apt/$1 program=$2
    shift 2
    "$program" -qq -o "Dir::Etc::SourceList=$state/sources.list" \
        -o Dir::Etc::SourceParts=/dev/null -o "Dir::State::Lists=$state/lists" \
        -o Dir::State::Status=/dev/null -o "Dir::Cache=$state" \
        -o APT::Architecture=amd64 -o APT::Architectures=amd64 \
        -o Acquire::Languages=none -o "APT::Sandbox::User=$(id -un)" "$@"
}

# open_suite SUITE WAY_OUT: refresh its index, as the archive drops old versions.
open_suite() {
    local state=$cache/apt/$1 mirror
    local key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'

    [ -n "$(system_mirror)" ] || as_root apt-get -qq update
    mirror=$(system_mirror)
    [ -n "$mirror" ] || die "apt knows no Debian mirror; $2"
    mkdir -p "$state/lists/partial" "$cache/debs"
    printf '%s\n' "deb $key $mirror $1 main" "deb-src $key $mirror $1 main" \
        >"$state/sources.list"
    suite_apt "$1" apt-get --error-on=any update ||
        die "Debian's $1 suite is out of reach; $2"
}

# list_dependencies SUITE PACKAGE PATTERN: those that match.
list_dependencies() {
    suite_apt "$1" apt-cache depends --important "$2" |
        sed -n "s/^ *Depends: \($3\)$/\1/p"
}

# note_package NOTICES ROOT QUERY...: keep the licence and the source's name of
# a package whose files are in ROOT. QUERY is dpkg-deb -W or dpkg-query -W.
note_package() {
    local notices=$1 root=$2 name source
    # shellcheck disable=SC2016  # dpkg expands the fields itself
    read -r name source < <("$3" --showformat \
        '${Package} ${source:Package}=${source:Version}\n' "${@:4}")
    mkdir -p "$notices"
    echo "$name: Debian source package $source" >>"$notices/sources"
    # A package may leave its licence to another one from the same source.
    if [ -f "$root/usr/share/doc/$name/copyright" ]; then
        cp "$root/usr/share/doc/$name/copyright" "$notices/$name.copyright"
    fi
}

# unpack_packages SUITE DIR PACKAGE...: their notices go to DIR/notices.
unpack_packages() {
    local suite=$1 dir=$2 name
    shift 2
    mkdir -p "$dir"
    (cd "$cache/debs" && suite_apt "$suite" apt-get download "$@")
    # Asked in an empty folder, apt names the files that it already has too.
    (cd "$cache/apt/$suite/lists/partial" &&
        suite_apt "$suite" apt-get download --print-uris "$@") |
        while read -r _ name _; do
            dpkg-deb -x "$cache/debs/$name" "$dir"
            note_package "$dir/notices" "$dir" dpkg-deb -W "$cache/debs/$name"
        done
}

# keep_notices DIR NAME: those of unpack_packages, for the packages to ship.
keep_notices() {
    rm -rf "$build/notices/$2"
    mkdir -p "$build/notices"
    mv "$1/notices" "$build/notices/$2"
}

# The cache is shared by every checkout, and apt takes one user at a time.
lock_cache() {
    mkdir -p "$cache"
    exec 9>"$cache/lock"
    flock 9
}
