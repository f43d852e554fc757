# SPDX-License-Identifier: GPL-2.0-or-later
# The facts from which the cases work out what to expect; facts.h explains them.

guest_kernels = {
  '6.1': {},
  'latest': {'drains-before-layout-change': true},
}

usual_facts = {
  'counters': 4, 'fixed-counters': 3, 'counter-width': 48, 'full-width': true,
  'conditional-code': 0x01c4, 'load-code': 0x81d0, 'store-code': 0x82d0,
  'pebs-counters': 4, 'min-period': 1, 'max-precise': 3, 'precise-memory': true,
  'global-control': true, 'ref-cycles': true, 'linux-vendor': 'Intel',
}

# With formats 0 and 1, Linux finds the exact IP from the LBR.
format_0 = {'pebs-format': 0, 'record-size': 144, 'linux-pebs': 'PEBS fmt0+,',
            'max-precise': 2}
format_1 = {'pebs-format': 1, 'record-size': 176, 'linux-pebs': 'PEBS fmt1+,',
            'max-precise': 2}
format_2 = {'pebs-format': 2, 'record-size': 192, 'linux-pebs': 'PEBS fmt2+,'}
format_3 = {'pebs-format': 3, 'record-size': 200, 'linux-pebs': 'PEBS fmt3+,'}
format_4 = {'pebs-format': 4, 'record-size': 32,
            'linux-pebs': 'PEBS fmt4+-baseline,'}
format_5 = format_4 + {'pebs-format': 5, 'linux-pebs': 'PEBS fmt5+-baseline,'}
no_pebs = {'linux-pebs': '', 'max-precise': 0}

no_tables = {'linux-name': 'generic architected perfmon'}
no_tables_format_5 = no_tables + {'linux-pebs': format_4['linux-pebs'],
                                  'max-precise': 2, 'aliases-cycles': true}

nehalem = format_1 + {'full-width': false, 'load-code': 0x010b,
                      'store-code': 0x020b, 'precise-memory': false}
eight_counters = {'counters': 8, 'pebs-counters': 8}
icelake = eight_counters + {'fixed-counters': 4, 'conditional-code': 0x11c4}
atom = {'conditional-code': 0x7ec4}
k8 = no_pebs + {
  'amd': true, 'linux-vendor': 'AMD', 'linux-name': '', 'fixed-counters': 0,
  'full-width': false, 'ref-cycles': false, 'conditional-code': 0,
  'load-code': 0, 'store-code': 0, 'global-control': false,
}
zen = k8 + {'linux-name': 'Fam17h+ core perfctr', 'counters': 6,
            'conditional-code': 0xd1, 'load-code': 0x0129, 'store-code': 0x0229,
            'ibs': true}
fixed_0 = 0x100000000

# For each profile: a CPU model, its facts, and those that a kernel changes.
guest_profiles = {
  'core2': {'cpu': 'Penryn', 'facts': format_0 + {
    'linux-name': 'Core2 events', 'counters': 2, 'counter-width': 40,
    'full-width': false, 'conditional-code': 0, 'load-code': 0x01c0,
    'store-code': 0x02c0, 'pebs-counters': 1, 'precise-memory': false,
  }},
  'nehalem': {'cpu': 'Nehalem', 'facts': nehalem + {
    'linux-name': 'Nehalem events', 'min-period': 32,
  }},
  'westmere': {'cpu': 'Westmere', 'facts': nehalem + {
    'linux-name': 'Westmere events',
  }},
  'sandybridge': {
    'cpu': 'SandyBridge',
    'facts': format_1 + {'linux-name': 'SandyBridge events'},
  },
  'haswell': {'cpu': 'Haswell', 'facts': format_2 + {
    'linux-name': 'Haswell events', 'min-period': 32,
  }},
  'skylake': {'cpu': 'Skylake-Client', 'facts': format_3 + {
    'linux-name': 'Skylake events',
  }},
  'icelake': {'cpu': 'Icelake-Server-v6', 'facts': format_4 + icelake + {
    'linux-name': 'Icelake events',
  }},
  'sapphirerapids': {'cpu': 'SapphireRapids', 'facts': format_4 + icelake + {
    'linux-name': 'Sapphire Rapids events', 'never-arming': fixed_0 + 0x1,
  }},
  'graniterapids': {'cpu': 'GraniteRapids', 'facts': format_5 + icelake + {
    'linux-name': 'Granite Rapids events', 'never-arming': fixed_0 + 0x1,
  }, '6.1': no_tables_format_5},
  'knightslanding': {'cpu': 'KnightsMill', 'facts': format_2 + atom + {
    'linux-name': 'Knights Landing/Mill events', 'counters': 2,
    'counter-width': 40, 'load-code': 0x4004, 'store-code': 0x8004,
    'pebs-counters': 1, 'max-precise': 2,
  }},
  'goldmont': {'cpu': 'Denverton', 'facts': format_3 + atom + {
    'linux-name': 'Goldmont events', 'pebs-counters': 1,
  }},
  'tremont': {'cpu': 'Icelake-Server', 'facts': format_4 + atom + {
    'linux-name': 'Tremont events',
  }},
  'sierraforest': {
    'cpu': 'SierraForest', 'facts': format_5 + atom + eight_counters + {
      'linux-name': 'Crestmont events', 'never-arming': fixed_0 + 0x3,
    }, '6.1': no_tables_format_5,
  },
  'clearwaterforest': {'cpu': 'ClearwaterForest', 'facts': eight_counters + {
    'linux-name': 'Darkmont events', 'fixed-counters': 6,
    'conditional-code': 0x07c4, 'pebs-format': 15, 'record-size': 64,
    'linux-pebs': 'Architectural PEBS,', 'never-arming': fixed_0 + 0x3,
  }, '6.1': no_tables + no_pebs},
  'generic': {'cpu': 'kvm64', 'facts': no_tables + no_pebs + {
    'conditional-code': 0, 'load-code': 0, 'store-code': 0,
  }},
  'k8': {'cpu': 'qemu64', 'facts': k8},
  'bulldozer': {'cpu': 'Opteron_G5', 'facts': k8 + {
    'linux-name': 'Fam15h core perfctr', 'counters': 6,
  }},
  'zen': {'cpu': 'EPYC', 'facts': zen},
  'zen4': {'cpu': 'EPYC-Genoa', 'facts': zen + {
    'global-control': true, 'linux-name': 'Fam17h+ 16-deep LBR, core perfctr',
  }, 'latest': {'ref-cycles': true}},
}

# QEMU's other 64-bit models: their profiles, and the facts that differ.
# Linux turns PEBS off for errata of Merom and of early Sandy Bridge microcode.
guest_other_cpus = {
  'core2duo': ['core2', {'max-precise': 0}],
  'Conroe': ['core2', {'max-precise': 0}],
  'SandyBridge,ucode-rev=1': ['sandybridge', {'max-precise': 0}],
  'IvyBridge': ['sandybridge', {'linux-name': 'IvyBridge events',
                                'max-precise': 3}],
  'Broadwell': ['haswell', {'linux-name': 'Broadwell events', 'min-period': 1}],
  'Skylake-Server': ['skylake', {}],
  'Cascadelake-Server-v7': ['skylake', {}],
  'Cooperlake': ['skylake', {}],
  'Snowridge': ['tremont', {}],
  'Icelake-Server-v9': ['icelake', {}],
  'SapphireRapids-v8': ['sapphirerapids', {}],
  'GraniteRapids-v7': ['graniterapids', {}],
  'DiamondRapids': ['graniterapids', {'linux-name': 'Panthercove events'}],
  'SierraForest-v6': ['sierraforest', {}],
  'ClearwaterForest-v4': ['clearwaterforest', {}],
  'max': ['k8', {}],
  'Opteron_G4': ['bulldozer', {}],
  'phenom': ['k8', {}],
  'EPYC-Rome': ['zen', {}],
  'EPYC-Milan-v4': ['zen', {}],
  'EPYC-Turin': ['zen4', {}],
  'Dhyana': ['zen', {'linux-vendor': 'HYGON'}],
}
