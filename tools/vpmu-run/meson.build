# SPDX-License-Identifier: GPL-2.0-or-later

executable('vpmu-run',
           'bzimage.c', 'cache.c', 'catalog.c', 'cmdline.c', 'config.c',
           'console.c', 'faults.c', 'initramfs.c', 'job.c', 'kernel.c',
           'ledger.c', 'link.c', 'machine.c', 'main.c', 'modules.c',
           'mount-plan.c', 'options.c', 'output.c', 'qemu.c', 'reader.c',
           'relay.c', 'run.c', 'snapshot.c', 'stream-files.c', 'terminal.c',
           'timeline.c', 'tsc.c', 'util.c', 'verdict.c', bundled_perf,
           dependencies: [dependency('gio-2.0'), dependency('json-glib-1.0'),
                          dependency('libarchive'), dependency('libkmod'),
                          meson.get_compiler('c').find_library('m'),
                          vpmu_audit, vpmu_qemu_args],
           install: true)

# Stripped, as the guest has to copy it at every boot.
executable('vpmu-init',
           'guest/clock.c', 'guest/command.c', 'guest/file-times.c',
           'guest/init.c', 'guest/job.c', 'guest/mounts.c', 'guest/network.c',
           'guest/pids.c',
           'guest/pipes.c', 'guest/random.c', 'guest/repeatable.c',
           'guest/shutdown.c', 'guest/task.c', 'guest/tracer.c',
           'guest/waits.c', 'relay.c',
           link_args: ['-static', '-s'],
           dependencies: dependency('threads'),
           install: true, install_dir: get_option('libexecdir') / 'vpmu')
