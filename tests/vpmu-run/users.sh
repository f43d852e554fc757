#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Other users, on the host and in the guest, and the root as a share.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

chmod 777 .
run --user nobody sh -c 'id >/dev/stderr; echo mine >file
                         perf stat -e task-clock true 2>/dev/null && echo perf
                         echo 2>/dev/null >>/etc/passwd || echo "is not root"'
check "--user, with that user's groups" holds "$err" "$(id nobody)"
check "has no more rights than that" prints "is not root"
check "may use perf" prints perf
check "and write to the working directory" holds file mine

modules=$(ls /lib/modules 2>&1)
# shellcheck disable=SC2016
capture env -C / "$vpmu_run" sh -c \
    'pwd; modprobe msr && echo shared >"$0"' "$scratch/work/from-root"
check "/ as the working directory" prints /
check "is shared for writing" holds from-root shared
check "and gains no modules" test "$(ls /lib/modules 2>&1)" = "$modules"

as_user=()
if [ "$(id -u)" = 0 ]; then
    as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi
if ! "${as_user[@]}" test -x "$vpmu_run"; then
    skip "a user who is not root" "the build folder is closed to others"
    exit
fi
XDG_CACHE_HOME=/dev/null/cache capture "${as_user[@]}" "$vpmu_run" sh -c '
    id -u; echo data >owned && chown 0:0 owned && stat -c "owner %u:%g" owned &&
    modprobe msr'
check "a user who is not root, and has no cache" ends_quietly 0
check "is root in the guest" prints 0
check "where it owns its files" prints "owner 0:0"
check "and owns what it writes" \
    test "$(stat -c %u owned)" = "$("${as_user[@]}" id -u)"
