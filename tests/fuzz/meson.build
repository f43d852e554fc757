# SPDX-License-Identifier: GPL-2.0-or-later
# libFuzzer comes with Clang, which only the tests need.

fuzzer = custom_target(
  'fuzzer', output: 'fuzzer',
  input: [vpmu_model_sources, unit_machine, 'fuzz.c'],
  # The same sources have just been built with their headers tracked.
  depends: model_test,
  command: ['sh', '-c', 'clang-22 "$@" $(pkg-config --cflags --libs glib-2.0)',
            'sh', '-std=gnu23', '-g', '-O1', '-fsanitize=fuzzer', sanitize,
            '-I', meson.project_source_root() / 'include',
            '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: false)

foreach target, runs : {'model': 30000, 'state': 30000, 'faults': 100000,
                        'events': 20000}
  test(target, find_program('run'), args: [fuzzer, target, runs.to_string()],
       protocol: 'tap', env: test_env, suite: 'fuzz', timeout: 1200)
endforeach

audit_fuzzer = custom_target(
  'audit-fuzzer', output: 'audit-fuzzer',
  input: [vpmu_model_sources, vpmu_audit_sources, 'audit.c'],
  depends: vpmu_audit_library,
  command: ['sh', '-c',
            'clang-22 "$@" $(pkg-config --cflags --libs json-glib-1.0 libzstd)',
            'sh', '-std=gnu23', '-D_GNU_SOURCE', '-g', '-O1',
            '-fsanitize=fuzzer', sanitize,
            '-I', meson.project_source_root() / 'include',
            '-I', meson.project_source_root() / 'tools/audit',
            '@INPUT@', '-o', '@OUTPUT@'],
  build_by_default: false)

test('audit', find_program('run'), args: [audit_fuzzer, 'audit', '20000'],
     protocol: 'tap', env: test_env, suite: 'fuzz', timeout: 1200)
