# SPDX-License-Identifier: GPL-2.0-or-later
# Machines that run under KVM, on a host that is itself emulated.

kvm_rig = find_program('../../kvm/rig')
count_exits = find_program('../../kvm/count-exits').full_path()

# The host's own PMU gives these, and so they are as exact as under TCG.
from_host = {'conditional-code': 0, 'load-code': 0, 'store-code': 0,
             'ref-cycles': false, 'one-late-at-times': true}
exact_cases = ['boot', 'count/mixed', 'count/system-calls', 'count/page-faults',
               'count/signals', 'count/rdpmc', 'count/multiplexing',
               'sample/interrupt', 'exits']
exact_pebs_cases = ['sample/software-reload', 'sample/auto-reload',
                    'sample/multi-record', 'fault/pmi-drop',
                    'fault/pebs-drop-with-auto-reload', 'fault/pebs-burst']

intel = {'profiles': ['haswell'], 'cpu': 'Haswell,vendor=GenuineIntel',
         'facts': from_host + format_1 + {'profile': 'kvm', 'max-precise': 1}}
amd = {'profiles': ['zen'], 'facts': from_host + {'ibs': false}}
# The cases sample far faster than any rate that is safe.
perf = {'name': 'perf', 'properties': {'max-pmi-rate': 0}}
clock = {'name': 'clock', 'cases': ['boot/driver', 'clock', 'exits']}

# The hosts treat RDPMC differently, and each gets both vendors and sources.
kvm_machines = []
foreach host, other : {'6.1': 'latest', 'latest': '6.1'}
  kvm_machines += [
    perf + intel + {'host': [host, 'pmu'], 'kernels': [host],
                    'cases': exact_cases + exact_pebs_cases},
    perf + amd + {'host': [host, 'pmu'], 'kernels': [other], 'smp': '2',
                  'cases': exact_cases + ['cpus/migration', 'cpus/offline']},
    clock + intel + {'host': [host, 'no-pmu'], 'kernels': [other]},
    clock + amd + {'host': [host, 'no-pmu'], 'kernels': [host]},
  ]
endforeach
