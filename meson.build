# SPDX-License-Identifier: GPL-2.0-or-later
# The commands and the tests. QEMU itself is built by scripts/build-qemu.

project('vpmu', 'c', version: '0.1.0', license: 'GPL-2.0-or-later',
        meson_version: '>=1.7.0',
        default_options: ['c_std=gnu23', 'warning_level=2', 'werror=true',
                          'buildtype=debugoptimized'])

add_project_arguments('-D_GNU_SOURCE', '-Wno-unused-parameter', '-Wshadow',
                      '-Wmissing-prototypes', '-Wno-missing-field-initializers',
                      '-DVPMU_VERSION="@0@"'.format(meson.project_version()),
                      language: 'c')

glib = dependency('glib-2.0')

# scripts/build-tools installs into build/, where the tests find the commands.
test_env = {'VPMU_BUILD': get_option('prefix')}

subdir('hw/vpmu/model')
subdir('hw/vpmu/kvm')
vpmu_include = include_directories('include')
vpmu_model = declare_dependency(
  link_with: static_library('vpmu-model', vpmu_model_sources, vpmu_kvm_sources,
                            include_directories: vpmu_include,
                            dependencies: glib),
  include_directories: vpmu_include, dependencies: glib)

test('qtest', find_program('scripts/run-qtests'), args: '--keep-going',
     protocol: 'tap', suite: 'qtest', timeout: 1200)

install_data('configs/60-vpmu.rules', install_dir: 'lib/udev/rules.d')

subdir('tools/audit')
subdir('packaging')
subdir('tools/vpmu-ctl')
subdir('tools/vpmu-emulator')
subdir('tools/vpmu-run')
subdir('tests/unit')
subdir('tests/fuzz')
subdir('tests/vpmu-run')
subdir('tests/guest')
subdir('tests/kvm')
subdir('tests/audit')
subdir('tests/tools')
subdir('tests/docs')
subdir('tests/vpmu-ctl')
subdir('tests/packages')
