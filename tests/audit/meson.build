# SPDX-License-Identifier: GPL-2.0-or-later

audit_tests = {
  'stock': ['6.1', 'latest'],
  'faults': ['6.1', 'latest'],
  'files': ['latest'],
}

foreach name, kernels : audit_tests
  foreach kernel : kernels
    test(f'@name@ @kernel@', find_program(name + '.sh'),
         args: [kernel, known_program.full_path()], depends: known_program,
         protocol: 'tap', env: test_env, suite: 'audit', timeout: 1200)
  endforeach
endforeach

# These need no guest.
foreach name : ['formats', 'accounts']
  test(name, find_program(name + '.py'), protocol: 'tap', suite: 'audit',
       env: test_env + {'PYTHONDONTWRITEBYTECODE': '1'}, timeout: 1200)
endforeach
