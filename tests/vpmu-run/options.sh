#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Mistakes on the command line: one line each, and status 125.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

# refused PATTERN ARG...
refused() {
    local pattern=$1
    shift
    run "$@"
    check "refuses ${*:1:2}" ends_saying 125 "$pattern"
}

run --version
check "--version" grep -qxE 'vpmu-run [0-9]+\.[0-9]+\.[0-9]+' "$out"
run --help
check "--help succeeds" ends_quietly 0
options_in() {
    grep -oE -e "$1" | grep -oE -e '--[a-z-]+' | sort -u
}
check "--help and the manual list the same options" diff \
    <(options_in '^  (-h, )?--[a-z-]+' <"$out") \
    <(options_in '^\| `--[^|]*' <"$here/../../docs/vpmu-run.md")

refused '--frob.*--kernel.*--timeout' --frob true
refused '--smp' --smp
refused "--smp: 'two'.*such as 2" --smp two true
refused "--smp: '0'" --smp 0 true
refused "--memory: 'lots'.*512M" --memory lots true
refused "--memory: '2'.*at least 128M" --memory 2 true
refused "--memory: '2Q'" --memory 2Q true
refused "--timeout: 'soon'.*30" --timeout soon true
refused "--timeout: 'nan'" --timeout nan true
refused "--accel: 'xen'.*tcg, kvm" --accel xen true
refused "'rain'.*kernel-warning, driver-warning, unfired" \
    --fail-on kernel-warning,rain true
refused "--user: 'no such'" --user 'no such' true
refused "--rw: .*'/etc/passwd': Not a directory" --rw /etc/passwd true
refused "--rw: the guest has its own '/sys/fs'" --rw /sys/fs true
refused "--private: .*'absent'" --private absent true
refused "--rw and --private both name" --rw . --private "$PWD" true
refused "--kernel: 'absent'.*bzImage" --kernel absent true
refused "--kernel: '/etc'.*vmlinuz" --kernel /etc true
refused "--kernel: '/bin/sh'" --kernel /bin/sh true
refused "--ledger.*--no-pmu" --no-pmu --ledger ledger true
refused "--set.*--no-pmu" --no-pmu --set skid=1 true
refused "--fault.*--no-pmu" --no-pmu --fault pmi-drop true
refused "--timeline.*--no-pmu" --no-pmu --timeline timeline true
refused "unexplained.*--no-pmu" --no-pmu --audit a --fail-on unexplained true
refused "unexplained needs --audit" --fail-on unexplained true
refused "--audit-json needs --audit" --audit-json audit true
refused "--fault: fault 'gremlin'.*pmi-delay" --fault pmi-drop+gremlin true
refused "--fault: .*every accepts" --fault pmi-drop:every=0 true
refused "--set: .*needs insns=" --set faults=pmi-delay true
# shellcheck disable=SC2046
refused "--fault: at most 32" $(yes -- --fault=pmi-drop | head -n 33) true
run --user $'two\nlines' true
check "a newline stays out of the message" ends_saying 125 "'two lines'"

need_kernel latest
head -c 1M "$kernels/latest/vmlinuz" >../short
refused "--kernel: '../short'" --kernel ../short true
refused "--cpu: 'Z80'.*-cpu help" --cpu Z80 true
refused "no-such-flag" --cpu Haswell,no-such-flag=on true
refused "--set: 'colour=red'.*skid" --set colour=red true
check "and offers no property meant for tests" test "$(grep -c ' x-' "$err")" = 0
refused "--set: 'skid'.*PROP=VALUE" --set skid true
refused "skid" --set skid=far true
refused "skid" --set skid=1,pebs=off true
refused "maxcpus" --smp 4,maxcpus=2 true
refused "-frob" --qemu-arg -frob true
refused "cannot start QEMU.*absent" --qemu ./absent true
refused "QEMU exited with status 1" --qemu false true
refused "--ledger.*absent/ledger" --ledger absent/ledger true
refused "--timeline.*absent/time" --timeline absent/time true
refused "--audit-json.*absent/json" --audit-json absent/json --audit a true
refused "--console.*absent/log" --console absent/log true
refused "-frob" --ledger=ledger --qemu-arg=-frob true
run --append "$(printf '%2000s' x)" true
check "refuses a long --append" ends_saying 125 "--append: .*room for"
refused "--append: .*unterminated" --append 'module.option="a b' true
refused "--ledger and --timeline both name" --ledger one --timeline ./one true
refused "--audit-json and --audit both name" --audit one --audit-json one true
for option in --ledger --timeline --console; do
    echo earlier >../kept
    run $option ../kept --set skid=far true
    check "a refusal leaves the $option file as it was" holds ../kept earlier
done
capture prlimit --fsize=100000 "$vpmu_run" true
check "a file size limit" ends_saying 125 "File too large"
check "no refusal leaves a file" test -z "$(ls -A)"

cat >../print-memory <<'END'
#!/bin/sh
until [ "$1" = -m ]; do shift; done
echo "memory $2"
END
chmod +x ../print-memory
gib=$({
    echo $(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE))) $((32 << 30))
    grep -sv max /sys/fs/cgroup/memory.max
} | xargs -n1 | sort -n | awk 'NR == 1 { print int($1 / 2 ^ 32) }')
run --qemu ../print-memory true
check "the default memory is a quarter of the host's" \
    ends_saying 125 "memory $((gib ? gib * 1024 : 1024))M"
run --qemu ../print-memory --repeatable true
check "but fixed under --repeatable" ends_saying 125 "memory 1024M"
