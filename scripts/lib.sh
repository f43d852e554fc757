# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# Folders and error reporting that every script shares.

set -euo pipefail
shopt -s inherit_errexit

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$top/build
cache=${VPMU_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/vpmu}
# shellcheck source=configs/qemu-release
. "$top/configs/qemu-release"
qemu_source=${QEMU_SRC:-$build/qemu-$qemu_series}
export CC=${CC:-cc}
export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache}

# QEMU's configure refuses a path that holds a space or a colon.
case $build in
*[[:space:]:]*) qemu_work=$cache/work-$(cksum <<<"$top" | cut -d' ' -f1) ;;
*) qemu_work=$build ;;
esac

# Meson and the modules of QEMU's configure: see scripts/get-meson.
export PYTHONPATH=$build/meson/usr/lib/python3/dist-packages
meson() {
    /usr/bin/python3 "$build/meson/usr/bin/meson" "$@"
}

say() {
    echo "vpmu: $*" >&2
}

die() {
    say "$@"
    exit 1
}

# quietly LOG COMMAND...: show a command's output only if it fails.
quietly() {
    local log=$1
    shift
    "$@" >"$log" 2>&1 || {
        tail -n 40 "$log" >&2
        die "$1 failed; its whole output is in $log"
    }
}
