# SPDX-License-Identifier: GPL-2.0-or-later
# Everything that the overlay adds to QEMU's own build.

subdir('model')
subdir('kvm')

vpmu_sources = vpmu_model_sources + files(
  'device.c',
  'ledger-report.c',
  'migration.c',
  'monitor.c',
  'notes.c',
  'ram.c',
  'timeline.c',
  'vcpus.c',
  '../../target/i386/vpmu.c',
)
vpmu_backends = {
  'CONFIG_TCG': files('../../target/i386/tcg/vpmu-helper.c',
                      '../../target/i386/tcg/vpmu-host.c'),
  'CONFIG_KVM': vpmu_kvm_sources + files('../../target/i386/kvm/vpmu-host.c',
                                         '../../target/i386/kvm/vpmu-run.c',
                                         '../../target/i386/kvm/vpmu-signals.c'),
}
foreach target : ['TARGET_I386', 'TARGET_X86_64']
  specific_ss.add(when: [target, 'CONFIG_SYSTEM_ONLY'], if_true: vpmu_sources)
  foreach accelerator, sources : vpmu_backends
    specific_ss.add(when: [target, 'CONFIG_SYSTEM_ONLY', accelerator],
                    if_true: sources)
  endforeach
endforeach

stub_ss.add(files('hook-stubs.c'))
if have_system
  stub_ss.add(files('monitor-stubs.c'))
endif
