# SPDX-License-Identifier: GPL-2.0-or-later

vpmu_audit_sources = files(
  'account.c', 'causes.c', 'hardware.c', 'json.c', 'ledger-file.c',
  'perf-file.c', 'perf-metadata.c', 'perf-records.c', 'perf-stream.c',
  'recorded-event.c', 'recording.c', 'side-band.c', 'source.c', 'table.c')
audit_needs = [dependency('json-glib-1.0'), dependency('libzstd'), vpmu_model]
vpmu_audit_library = static_library('vpmu-audit', vpmu_audit_sources,
                                    dependencies: audit_needs)
vpmu_audit = declare_dependency(link_with: vpmu_audit_library,
                                include_directories: '.',
                                dependencies: audit_needs)
