# SPDX-License-Identifier: GPL-2.0-or-later

# What vpmu-run and the emulator wrapper share with vpmu-ctl.
vpmu_qemu_args = declare_dependency(
  link_with: static_library('vpmu-qemu-args', 'qemu-args.c',
                            dependencies: glib),
  include_directories: '.', dependencies: glib)

executable('vpmu-ctl',
           'audit-verb.c', 'catalog.c', 'check-host.c', 'definition.c',
           'domain.c', 'edit.c', 'edit-verbs.c', 'main.c', 'monitor.c',
           'monitor-verbs.c', 'probe.c', 'shape-verbs.c', 'xml.c',
           dependencies: [vpmu_audit, vpmu_qemu_args, dependency('libvirt'),
                          dependency('libvirt-qemu'),
                          dependency('libxml-2.0', include_type: 'system')],
           install: true)
