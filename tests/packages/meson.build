# SPDX-License-Identifier: GPL-2.0-or-later

foreach name : ['install', 'deb', 'tarball', 'completion', 'build-inputs']
  test(name, find_program(name + '.sh'), args: known_program,
       protocol: 'tap', env: test_env, suite: 'packages', timeout: 1200)
endforeach
