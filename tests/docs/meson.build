# SPDX-License-Identifier: GPL-2.0-or-later

foreach page : ['README', 'docs/audit', 'docs/device', 'docs/faults',
                'docs/models', 'docs/other-tools', 'docs/repeatable',
                'docs/time', 'docs/vpmu-ctl', 'docs/vpmu-run']
  test(page, find_program('examples.sh'),
       args: meson.project_source_root() / page + '.md', protocol: 'tap',
       env: test_env, suite: 'docs', timeout: 1200)
endforeach
