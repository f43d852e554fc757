# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# What the tests of the tools share. Each prints TAP, and works in a folder of
# its own under /tmp, whose name has a space and a comma.

set -u
here=$(cd "$(dirname "$0")" && pwd)
vpmu_run=$VPMU_BUILD/bin/vpmu-run
vpmu_ctl=$VPMU_BUILD/bin/vpmu-ctl
kernels=$VPMU_BUILD/kernels
scratch=$(mktemp -d "/tmp/vpmu test,XXXXXX")
out=$scratch/out err=$scratch/err
checks=0 status=0 pid=

finish() {
    local code=$?
    [ -z "$pid" ] || kill -KILL "$pid"
    rm -rf "$scratch"
    echo "1..$checks"
    exit "$code"
}
trap finish EXIT

export XDG_CACHE_HOME=$VPMU_BUILD/test-cache LC_ALL=C PATH=$PATH:/sbin
chmod 755 "$scratch"
mkdir "$scratch/work"
cd "$scratch/work" || exit
exec </dev/null
touch "$out" "$err"

# check NAME COMMAND...
check() {
    local name=$1
    shift
    checks=$((checks + 1))
    if "$@" >"$scratch/check" 2>&1; then
        echo "ok $checks - $name"
    else
        echo "not ok $checks - $name"
        {
            echo "failed: $*"
            echo "last status: $status"
            tail -c 1500 "$scratch/check" "$out" "$err"
            echo
        } | cat -v | sed 's/^/# /'
    fi
}

skip() {
    checks=$((checks + 1))
    echo "ok $checks - $1 # SKIP $2"
}

need_kernel() {
    [ -d "$kernels/$1" ] || {
        skip "Linux $1" "not set up"
        exit
    }
}

# capture COMMAND...: set $status, and fill the files $out and $err.
capture() {
    "$@" >"$out" 2>"$err"
    status=$?
}

run() {
    capture "$vpmu_run" "$@"
}

# start ARG...: run in the background, until collect.
start() {
    : >"$out"
    "$vpmu_run" "$@" >"$out" 2>"$err" &
    pid=$!
}

collect() {
    wait "$pid" 2>/dev/null
    status=$? pid=
}

eventually() {
    local deadline=$((SECONDS + 300))
    until "$@"; do
        [ "$SECONDS" -lt "$deadline" ] || return
        sleep 0.05
    done
}

prints() {
    grep -qaxF -e "$1" "$out"
}

holds() {
    [ "$(<"$1")" = "$2" ]
}

ends_quietly() {
    [ "$status" = "$1" ] && [ ! -s "$err" ]
}

# ends_saying STATUS PATTERN [PROGRAM]: with one line on stderr.
ends_saying() {
    [ "$status" = "$1" ] && [ "$(wc -l <"$err")" = 1 ] &&
        grep -qaE "^${3:-vpmu-run}: .*$2" "$err"
}
