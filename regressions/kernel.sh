# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# The small kernel: Debian's source in one tree, which is edited and built
# again and again. A scratch git repository in it holds the perf driver alone.

# shellcheck source=scripts/debian.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scripts/debian.sh"

# Like QEMU, Linux does not build in a path that holds a space or a colon.
work=$qemu_work/regressions
tree=$work/linux
driver=arch/x86/events

# With --git-dir, git cannot stray into the repository around the tree.
tree_git() {
    GIT_CONFIG_GLOBAL=/dev/null git -C "$tree" --git-dir=.git \
        -c user.name=vpmu -c user.email=vpmu@localhost "$@"
}

# A constant version string keeps ccache's results, and the modules, valid.
tree_make() {
    make -C "$tree" -j"${JOBS:-$(nproc)}" CC='ccache gcc' LOCALVERSION= \
        KBUILD_BUILD_TIMESTAMP=2000-01-01 KBUILD_BUILD_VERSION=1 "$@"
}

unpack_tree() (
    local package=linux-source-6.1

    say "unpacking $package"
    lock_cache
    open_suite bookworm "the regressions need its $package"
    rm -rf "$tree" "$work/package"
    unpack_packages bookworm "$work/package" $package
    mkdir "$tree"
    tar -xf "$work/package/usr/src/$package.tar.xz" -C "$tree" \
        --strip-components=1
    rm -rf "$work/package"
    tree_git init -q -b main
    tree_git add -f $driver
    tree_git commit -qm "Import $driver from $package"
    tree_git tag fixed
)

restore_tree() {
    tree_git checkout -qf --detach fixed
}

configure_tree() {
    local option

    cat "$top/configs/vpmu.config" "$top/regressions/small.config" \
        >"$work/wanted.config"
    quietly "$work/make.log" \
        tree_make KCONFIG_ALLCONFIG="$work/wanted.config" allnoconfig
    # Kconfig drops, in silence, an option whose dependencies are not met.
    grep ^CONFIG_ "$top/configs/vpmu.config" | while IFS='=' read -r option _; do
        grep -q "^$option=" "$tree/.config" ||
            die "configs/vpmu.config lacks something that $option depends on"
    done
}

build_tree() {
    quietly "$work/make.log" tree_make bzImage modules
}

# Leaves the tree built, with every fix in place.
prepare_tree() {
    mkdir -p "$work"
    [ -e "$tree/.git/refs/tags/fixed" ] || unpack_tree
    restore_tree
    configure_tree
    say "building the kernel in $tree"
    build_tree
}

# edit_driver FILE SED_SCRIPT
edit_driver() {
    sed -i "$2" "$tree/$driver/$1"
    ! tree_git diff --quiet || die "'$2' no longer changes $driver/$1"
}
