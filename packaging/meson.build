# SPDX-License-Identifier: GPL-2.0-or-later

# Each command's page in docs/, and its line for apropos.
commands = {
  'vpmu-run': ['vpmu-run.md', 'run a command in a guest with an emulated PMU'],
  'vpmu-ctl': ['vpmu-ctl.md', 'manage the emulated PMU, and audit recordings'],
  'vpmu-qemu': ['device.md', 'QEMU with an emulated x86 PMU'],
}

foreach command, page : commands
  custom_target(input: '..' / 'docs' / page[0], output: command + '.1',
                command: [find_program('manual-page'), command, page[1],
                          meson.project_version(), '@INPUT@'],
                capture: true, install: true,
                install_dir: get_option('mandir') / 'man1')
  install_data('completion.bash', rename: command,
               install_dir: get_option('datadir') / 'bash-completion/completions')
endforeach

install_subdir('../docs', strip_directory: true,
               install_dir: get_option('datadir') / 'doc/vpmu')
install_data('copyright', '../configs/vpmu.config',
             install_dir: get_option('datadir') / 'doc/vpmu')

# Many a command of vpmu-run is perf.
bundled_perf = files('bundled-perf.c')
