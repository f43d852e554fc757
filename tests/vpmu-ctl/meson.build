# SPDX-License-Identifier: GPL-2.0-or-later

test('verbs', find_program('verbs.sh'), protocol: 'tap', env: test_env,
     suite: 'vpmu-ctl')

libvirt_init = executable('init', '../libvirt/init.c', '../guest/workloads.S',
                          link_args: ['-static', '-s'])

version_mock = shared_module('version-mock', '../libvirt/version-mock.c',
                             dependencies: dependency('libvirt'))

libvirt_test = {'protocol': 'tap', 'env': test_env, 'suite': 'libvirt',
                'timeout': 1200}

foreach name : ['definitions', 'running', 'wrapper', 'apparmor']
  test(name, find_program(f'../libvirt/@name@.sh'),
       args: [libvirt_init, version_mock], kwargs: libvirt_test)
endforeach
test('kvm', kvm_rig,
     args: ['latest', 'no-pmu', files('../libvirt/kvm.sh'), libvirt_init],
     kwargs: libvirt_test)

# The machine types are those of the first release.
foreach row : [
  ['6.1', 'pc-q35-10.0', 'Haswell', 'instructions'],
  ['latest', 'pc-i440fx-10.0', 'Icelake-Server-v4', 'instructions'],
  ['latest', 'pc-q35-10.0', 'EPYC-Genoa', 'branches'],
]
  test(' '.join('upgrade', row[1], row[2]), find_program('../guest/upgrade.sh'),
       args: [row, libvirt_init], kwargs: guest_test)
endforeach
