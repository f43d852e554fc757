# SPDX-License-Identifier: GPL-2.0-or-later
# Tests in unmodified Linux.

subdir('profiles')
subdir('under-kvm')

skid = {'skid': 1500, 'counters': 8}

# A machine boots once for each of its profiles and kernels, by default all.
guest_machines = [
  {
    'name': 'plain',
    'cases': ['boot', 'count', 'modifiers', 'sample', 'precise', 'loss',
              'fault'],
  }, {
    'name': 'next-event', 'properties': {'pebs-timing': 'next'},
    'profiles': ['core2', 'haswell', 'icelake', 'sapphirerapids',
                 'sierraforest', 'clearwaterforest'],
    'kernels': ['latest'],
    'cases': ['next-event'],
  }, {
    'name': 'next-event', 'properties': {'pebs-timing': 'next'},
    'profiles': ['skylake', 'graniterapids'], 'kernels': ['6.1'],
    'cases': ['next-event'],
  }, {
    'name': 'smp', 'smp': '2,sockets=4,maxcpus=4',
    'profiles': ['haswell', 'icelake', 'zen4'],
    'cases': ['boot', 'sample', 'wide', 'cpus'],
  }, {
    'name': 'pti', 'facts': {'pti': true},
    'profiles': ['haswell', 'icelake'],
    'cases': ['boot', 'count', 'sample', 'loss'],
  }, {
    'name': 'skid', 'properties': skid, 'facts': skid,
    'profiles': ['haswell', 'skylake'],
    'cases': ['boot', 'count/multiplexing', 'sample', 'loss'],
  }, {
    'name': 'small', 'properties': {'pebs': 'off', 'counters': 2},
    'facts': no_pebs + {'counters': 2}, 'profiles': ['skylake'],
    'cases': ['boot', 'count/multiplexing', 'sample/interrupt',
              'watchdog/tick'],
  }, {
    'name': 'lockup', 'fail-on': 'driver-warning', 'profiles': ['skylake'],
    'cases': ['watchdog/hard-lockup'],
  }, {
    'name': 'rate', 'properties': {'max-pmi-rate': 1},
    'profiles': ['haswell', 'zen', 'zen4'], 'cases': ['rate'],
  }, {
    # Linux 6.1 leaves its stuck loop if a fast handler lengthens the period.
    'name': 'complaints', 'fail-on': 'driver-warning',
    'properties': {'hide-handler-time': 'off'},
    'profiles': ['haswell', 'icelake'],
    'cases': ['complaint'],
  }, {
    'name': 'complaints', 'fail-on': 'driver-warning',
    'profiles': ['generic'], 'kernels': ['6.1'],
    'cases': ['complaint/pmi-spurious'],
  }, {
    'name': 'complaints', 'fail-on': 'driver-warning',
    'profiles': ['k8', 'zen'], 'cases': ['amd'],
  }, {
    'name': 'complaints', 'fail-on': 'driver-warning',
    'profiles': ['zen4'], 'cases': ['amd', 'perfmon-v2'],
  }, {
    'name': 'firmware-owns-one', 'profiles': ['haswell', 'zen4'],
    'fault': 'bios-owns-counter:counter=1',
    'cases': ['firmware/owns-counter-1'],
  }, {
    'name': 'firmware-owns-all', 'profiles': ['icelake'],
    'fault': 'bios-owns-counter:count=8',
    'cases': ['firmware/owns-all-counters'],
  }, {
    'name': 'seed', 'script': 'seed.sh',
    'profiles': ['icelake'], 'kernels': ['latest'],
    'cases': ['seed'],
  },
]

guest_machines += kvm_machines

foreach cpu, model : guest_other_cpus
  guest_machines += {
    'name': cpu, 'cpu': cpu, 'profiles': [model[0]], 'facts': model[1],
    'kernels': ['latest'],
    'cases': ['boot', 'count/mixed', 'sample/interrupt', 'sample/multi-record'],
  }
endforeach

guest_cases = executable('guest-cases',
    'buffer.c', 'cases.c', 'counting.c', 'event.c', 'facts.c', 'ledger.c',
    'monitor.c', 'ring.c', 'sampling.c', 'system.c', 'test-amd.c',
    'test-boot.c', 'test-clock.c', 'test-complaints.c', 'test-count.c',
    'test-cpus.c', 'test-exits.c', 'test-faults.c', 'test-firmware.c',
    'test-layout.c', 'test-loss.c', 'test-modifiers.c', 'test-pairs.c',
    'test-precise.c', 'test-sample.c', 'test-watchdog.c', 'workloads.S',
    dependencies: [glib, dependency('json-glib-1.0'), dependency('threads')])

known_program = executable('known-program', 'known-program.S', 'workloads.S',
                           link_args: ['-nostdlib', '-static'])

guest_test = {'protocol': 'tap', 'env': test_env, 'suite': 'guest',
              'timeout': 1200}

foreach machine : guest_machines
  options = ['--accel', 'host' in machine ? 'kvm' : 'tcg',
             '--smp', machine.get('smp', '1'), '--fail-on',
             machine.get('fail-on', 'kernel-warning,driver-warning')]
  # The cases know reference cycles in advance; the qtests time them.
  options += ['--set', 'timed-ref-cycles=off']
  foreach property, value : machine.get('properties', {})
    options += ['--set', f'@property@=@value@']
  endforeach
  if 'fault' in machine
    options += ['--fault', machine['fault']]
  endif
  foreach profile : machine.get('profiles', guest_profiles.keys())
    row = guest_profiles[profile]
    foreach kernel : machine.get('kernels', guest_kernels.keys())
      facts = usual_facts + guest_kernels[kernel] + {'profile': profile}
      facts += row['facts'] + row.get(kernel, {}) + machine.get('facts', {})
      args = [kernel, machine.get('cpu', row['cpu']),
              facts.get('pti', false) ? 'pti=on' : 'pti=off',
              options, '--', guest_cases.full_path()]
      foreach fact, value : facts
        args += {'true': [f'--@fact@'], 'false': []}.get(f'@value@',
                                                         f'--@fact@=@value@')
      endforeach
      name = ' '.join(machine['name'], profile, kernel)
      script = find_program(machine.get('script', 'run-cases.sh'))
      args += machine['cases']
      if 'host' in machine
        test(name + ' on ' + machine['host'][0], kvm_rig,
             args: [machine['host'], count_exits, script.full_path(), args],
             depends: guest_cases, kwargs: guest_test + {'suite': 'kvm'})
      else
        test(name, script, args: args, depends: guest_cases, kwargs: guest_test)
      endif
    endforeach
  endforeach
endforeach

foreach kernel : guest_kernels.keys()
  foreach profile : ['haswell', 'icelake']
    test(f'perf @profile@ @kernel@', find_program('perf-tool.sh'),
         args: [kernel, guest_profiles[profile]['cpu'], known_program],
         kwargs: guest_test)
  endforeach
  foreach profile : ['icelake', 'zen4']
    test(f'sample-rate @profile@ @kernel@', find_program('sample-rate.sh'),
         args: [kernel, guest_profiles[profile]['cpu'], known_program],
         kwargs: guest_test)
  endforeach
  test(f'metrics-overflow @kernel@', find_program('metrics-overflow.sh'),
       args: [kernel, guest_profiles['icelake']['cpu'], known_program],
       kwargs: guest_test)
endforeach

patterns = executable('patterns', 'patterns.c', link_args: '-static')
lbr_threads = executable('lbr-threads', 'lbr-threads.c', link_args: '-static',
                         dependencies: dependency('threads'))

filtered_lbr = ['lbr', 'filter']
intel_traces = filtered_lbr + ['pebs', 'bts', 'stat']
foreach row : [
  ['core2', '6.1', ['lbr', 'bts']],
  ['nehalem', 'latest', intel_traces],
  ['haswell', '6.1', intel_traces + ['stack', 'threads', 'memory']],
  ['icelake', 'latest', intel_traces + ['stack', 'memory', 'topdown',
                                        'cachegrind']],
  ['sapphirerapids', '6.1', ['threads']],
  ['sapphirerapids', 'latest', intel_traces + ['stack', 'system_threads',
                                               'memory']],
  ['goldmont', '6.1', filtered_lbr + ['stack']],
  ['clearwaterforest', 'latest', filtered_lbr + ['pebs', 'bts', 'stack']],
  ['k8', '6.1', ['tlb']],
  ['zen', '6.1', ['ibs', 'stat']],
  ['zen4', 'latest', filtered_lbr + ['ibs', 'stat']],
]
  test('traces @0@ @1@'.format(row[0], row[1]), find_program('perf-traces.sh'),
       args: [row[1], guest_profiles[row[0]]['cpu'], patterns, lbr_threads,
              row[2]],
       kwargs: guest_test)
endforeach
