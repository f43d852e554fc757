# SPDX-License-Identifier: GPL-2.0-or-later

# Each script, and the kernels that it takes one at a time.
vpmu_run_tests = {
  'options': [],
  'reports': [],
  'guest': ['6.1', '6.12', 'latest'],
  'machine': ['6.1', '6.12', 'latest'],
  'files': ['6.1', '6.12', 'latest'],
  'write-through': ['6.1', '6.12', 'latest'],
  'stream-files': ['6.1', 'latest'],
  'clock': ['6.1', 'latest'],
  'trouble': ['6.1', 'latest'],
  'streams': [],
  'terminal': [],
  'endings': [],
  'users': [],
  'kernels': [],
  'saved-boots': ['6.1', 'latest'],
  'ledger': [],
  'faults': [],
  'timeline': [],
  'debugger': [],
  'repeatable': ['latest'],
}

foreach name, kernels : vpmu_run_tests
  foreach kernel : kernels.length() > 0 ? kernels : ['']
    test(' '.join(name, kernel).strip(), find_program(name + '.sh'),
         args: kernel, protocol: 'tap', env: test_env, suite: 'vpmu-run',
         timeout: 1200)
  endforeach
endforeach
