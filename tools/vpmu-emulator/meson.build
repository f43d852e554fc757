# SPDX-License-Identifier: GPL-2.0-or-later
# What a host installs to run vpmu under libvirt.

executable('vpmu-emulator', 'main.c', dependencies: vpmu_qemu_args,
           install: true, install_dir: get_option('libexecdir') / 'vpmu')

install_data('policy.conf.example',
             install_dir: get_option('datadir') / 'vpmu')
install_data('../../configs/apparmor/libvirt-qemu',
             '../../configs/apparmor/libvirtd',
             install_dir: get_option('datadir') / 'vpmu/apparmor')
