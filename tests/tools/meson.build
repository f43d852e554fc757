# SPDX-License-Identifier: GPL-2.0-or-later
# Other projects' tools, as Debian has them.

tools_test = {'protocol': 'tap', 'env': test_env, 'suite': 'tools',
              'timeout': 1200}
race = executable('race', 'race.c', dependencies: dependency('threads'))

foreach cpu : ['Icelake-Server-v4', 'EPYC-Rome']
  test(f'rr @cpu@', find_program('rr.sh'), args: [cpu, race.full_path()],
       depends: race, kwargs: tools_test)
  test(f'counters @cpu@', find_program('counters.sh'),
       args: [cpu, known_program.full_path()], depends: known_program,
       kwargs: tools_test)
endforeach
