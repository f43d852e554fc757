#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-or-later
# trouble.sh KERNEL: panics and warnings of the kernel.

# shellcheck source=tests/vpmu-run/lib.sh
. "$(dirname "$0")/lib.sh"

need_kernel "$1"

# shellcheck disable=SC2016
run --kernel "$kernels/$1" --ledger ledger --timeline timeline sh -c '
    echo "oops panics: $(cat /proc/sys/kernel/panic_on_oops)"
    echo c >/proc/sysrq-trigger'
check "a panic" ends_saying 123 "crashed: Kernel panic.*sysrq"
check "the last output arrives, and an oops would panic" prints "oops panics: 1"
check "the ledger is written" jq -e '.version == 1' ledger
check "the timeline is whole" jq -e '.traceEvents[0].pid == 1' timeline

mkfifo ../monitor.in ../monitor.out
exec 3<>../monitor.in 4<>../monitor.out
start --kernel "$kernels/$1" --fail-on Kernel-Warning --timeout 90 \
    --qemu-arg -monitor --qemu-arg pipe:../monitor sh -c '
    echo started
    until dmesg | grep -q Dazed; do sleep 0.05; done'
eventually prints started
echo nmi >&3
collect
check "--fail-on with an unknown NMI" ends_saying 123 "kernel-warning: .*NMI"

run --kernel "$kernels/$1" --fail-on kernel-warning sh -c '
    dmesg -n 1; echo "<4>WARNING: hidden" >/dev/kmsg'
check "the console log level hides no warning" ends_saying 123 "WARNING: hidden"
run --kernel "$kernels/$1" --append $'loglevel=1 x\nWARNING: in the boot' true
check "nor does that of --append" grep -q 'kernel-warning: WARNING: in the boot' "$err"

run --kernel "$kernels/$1" --memory 256M sh -c 'tail /dev/zero 2>&-; :'
check "an OOM kill is reported" \
    grep "^vpmu-run: .* killed 'tail' .* more than 256M with --memory" "$err"

cc -x c -o avx512 - <<<'int main() { __asm__("vpxord %zmm0, %zmm0, %zmm0"); }'
run --kernel "$kernels/$1" ./avx512
check "so is an instruction that TCG lacks" ends_saying 132 "'avx512'.*AVX-512"
