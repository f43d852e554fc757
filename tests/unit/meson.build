# SPDX-License-Identifier: GPL-2.0-or-later
# The model alone, under ASan and UBSan.

sanitize = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']

# The fuzzers use these too.
unit_machine = files('driver.c', 'hostile.c', 'machine.c')

model_test = executable(
  'model-test', vpmu_model_sources, vpmu_kvm_sources, unit_machine,
  'amd.c', 'branch-records.c', 'budget.c', 'catch-up.c', 'checker.c',
  'clock.c', 'config.c', 'counters.c', 'fault-spec.c', 'faults.c', 'layouts.c',
  'main.c', 'outcomes.c', 'paging.c', 'pebs.c', 'policy.c', 'rdpmc.c',
  'registers.c', 'state.c',
  include_directories: vpmu_include, dependencies: glib,
  c_args: sanitize, link_args: sanitize, build_by_default: false)

test('model', model_test, protocol: 'tap', suite: 'unit', timeout: 1200)
