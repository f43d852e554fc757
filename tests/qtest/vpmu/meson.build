# SPDX-License-Identifier: GPL-2.0-or-later
# Read by QEMU's build, which has libqtest. scripts/run-qtests runs the result.

vpmu_guest = custom_target(
  'guest.elf',
  output: 'guest.elf',
  input: files(
    'guest/architectural.c',
    'guest/boot.S',
    'guest/cases.S',
    'guest/continuation.c',
    'guest/continuation.S',
    'guest/counts.c',
    'guest/crowd.c',
    'guest/forms.c',
    'guest/forms.S',
    'guest/interrupts.c',
    'guest/machine.c',
    'guest/main.c',
    'guest/nested.c',
    'guest/operands.c',
    'guest/operands.S',
    'guest/pmu.c',
    'guest/random.c',
    'guest/records.c',
    'guest/registers.c',
    'guest/rounds.c',
    'guest/saved.c',
    'guest/snippets.S',
    'guest/timed.c',
    'guest/traces.c',
    'guest/tsc.c',
    'guest/xsaves.c',
  ),
  depend_files: files('guest/guest.h', 'guest/guest.ld', 'guest/layout.h',
                      'form-table.h', 'mailbox.h'),
  command: [
    cc.cmd_array(), '-std=gnu23', '-O1', '-Wall', '-Werror', '-ffreestanding',
    '-nostdlib', '-static', '-fno-pie', '-fno-stack-protector', '-mno-red-zone',
    '-mgeneral-regs-only', '-T', files('guest/guest.ld'),
    '-Wl,--build-id=none,-z,noexecstack,--no-warn-rwx-segments',
    '@INPUT@', '-o', '@OUTPUT@',
  ],
  build_by_default: false,
)

executable(
  'vpmu-test',
  files('device.c', 'forms.c', 'forms-enumerate.c', 'forms-reference.c',
        'forms-setup.c', 'harness.c', 'life.c', 'migration.c', 'oracle.c',
        'samples.c'),
  include_directories: '..',
  dependencies: [qemuutil, qos, zlib],
  # Not a dependency: QEMU is configured before the tests' packages are there.
  link_args: '-lZydis',
  link_depends: vpmu_guest,
  build_by_default: false,
)
