# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The files that every kind of installation has.

# shellcheck source=scripts/debian.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/debian.sh"

[ -n "${DEFAULT_KERNEL:-}" ] || die "KERNELS names no kernel to install"

umask 022
# Private, so that "sudo make install" leaves nothing of root's in build/.
work=$(mktemp -d "$build/package.XXXXXX")
# A failure names a log in there.
trap '[ $? != 0 ] || rm -rf "$work"' EXIT

# copy FROM/ TO [RSYNC_OPTION...]: for all to read, whoever built it.
copy() {
    rsync -rlp --mkpath --chmod=D755,F644 "$@"
}

# Some installed files name the prefix, so build/tools will not do.
install_tools() {
    local dir=$work/tools

    quietly "$work/log" meson setup --prefix="$2" --libdir=lib -Ddebug=false \
        "$dir" "$top"
    meson introspect --targets "$dir" |
        jq -r --arg dir "$(realpath "$dir")/" \
            '.[] | select(.installed) | .filename[] | ltrimstr($dir)' |
        xargs -d '\n' ninja --quiet -C "$dir"
    DESTDIR=$1 meson install -C "$dir" --no-rebuild --strip --quiet
    version=$(meson introspect --projectinfo "$dir" | jq -r .version)
}

# note_files NOTICES FILE...: the notices of this machine's packages of them.
note_files() {
    local notices=$1 package
    shift
    # dpkg knows a file under /lib or /usr/lib, whichever its package said.
    realpath "$@" | sed 's|^/usr||; s|^|*|' | xargs -d '\n' dpkg-query -S |
        sed '/^diversion /d; s/: .*//' | sort -u | while read -r package; do
        note_package "$notices" / dpkg-query -W "$package"
    done
}

note_qemu() {
    local source=$qemu_source

    if [ -f "$source/debian/changelog" ]; then
        cp "$source/debian/copyright" "$1/qemu.copyright"
        echo "qemu: Debian source package" \
            "qemu=$(dpkg-parsechangelog -l "$source/debian/changelog" -S Version)"
    else
        cp "$source/LICENSE" "$1/qemu.copyright"
        echo "qemu: release $(<"$source/VERSION"), from upstream or the builder's own tree"
    fi >>"$1/sources"
}

# install_notices NOTICES: replace that folder.
install_notices() {
    local notices=$work/notices parts commit
    parts=("$build"/notices/{firmware,"kernel-$DEFAULT_KERNEL"})

    copy /usr/share/common-licenses/ "$notices/common-licenses"
    find "${parts[@]}" -name '*.copyright' -exec cp -t "$notices" {} +
    commit=$(git -C "$top" describe --always --abbrev=12 --dirty 2>/dev/null) || :
    echo "vpmu: version $version${commit:+, commit $commit}" |
        cat - "${parts[@]/%//sources}" >"$notices/sources"
    note_qemu "$notices"
    note_files "$notices" "$($CC -print-file-name=libc.a)"
    copy "$notices/" "$1" --delete
}

# run_ldd ARG...: with Debian's runtime libraries, which it lists as ./NAME.
run_ldd() {
    env -C "$build/runtime" LD_LIBRARY_PATH=. ldd "$@"
}

# use_debian_libraries PROGRAM...: remove any library path that the compiler has
# put in, and check that Debian's libraries then have every symbol.
use_debian_libraries() {
    local problems

    patchelf --remove-rpath "$@"
    problems=$(run_ldd -r "$@" 2>&1 | grep -E 'not found|undefined symbol') ||
        return 0
    die "Debian's libraries do not suffice for what $CC has built: $problems"
}

# install_all DESTDIR PREFIX: also sets $version.
install_all() {
    local root=$1$2

    copy "$build/share/vpmu/" "$root/share/vpmu"
    install_tools "$1" "$2"
    install -s "$build/bin/vpmu-qemu" "$root/bin"
    use_debian_libraries "$root"/bin/vpmu-{qemu,run,ctl} \
        "$root/libexec/vpmu/vpmu-emulator"
    copy "$build/kernels/$DEFAULT_KERNEL/" "$root/lib/vpmu/kernel" --delete
    install_notices "$root/share/doc/vpmu/notices"
}

# programs DIR: the dynamically linked ones below it.
programs() {
    local file
    find "$1" -type f -executable | while read -r file; do
        if readelf -d "$file" 2>/dev/null | grep NEEDED >/dev/null; then
            echo "$file"
        fi
    done
}
