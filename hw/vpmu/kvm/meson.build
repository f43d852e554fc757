# SPDX-License-Identifier: GPL-2.0-or-later
# Read by QEMU's build and by the top-level meson.build.

vpmu_kvm_sources = files(
  'doorbell.c',
  'feed.c',
  'meter.c',
  'paging.c',
  'perf.c',
  'rdpmc.c',
)
