# SPDX-License-Identifier: GPL-2.0-or-later
# Read by QEMU's build and by the top-level meson.build.

vpmu_model_sources = files(
  'amd.c',
  'budget.c',
  'checker.c',
  'config.c',
  'core.c',
  'counters.c',
  'events.c',
  'fault-spec.c',
  'faults.c',
  'intel-cpuid.c',
  'intel-msrs.c',
  'intel-topdown.c',
  'intel.c',
  'ledger.c',
  'pebs-buffer.c',
  'pebs-record.c',
  'pebs.c',
  'pmi.c',
  'policy.c',
  'profiles.c',
)
