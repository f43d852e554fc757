# SPDX-License-Identifier: GPL-2.0-or-later
# Tests on the rig, beside the Linux guests of tests/guest/under-kvm.

kvm_test = {'protocol': 'tap', 'env': test_env, 'suite': 'kvm', 'timeout': 1200}

# Only Debian's 6.1 has the level 3 of perf_event_paranoid for certain.
test('access', kvm_rig, args: ['6.1', 'no-pmu', files('access.sh')],
     kwargs: kvm_test)

foreach host, pmu : {'6.1': 'no-pmu', 'latest': 'pmu'}
  test(f'qtest on @host@', kvm_rig,
       args: [host, pmu, files('../../scripts/run-qtests'), '--keep-going'],
       kwargs: kvm_test)
endforeach
