/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the vendors' register tables share: the event select, and plain access.
 */

#ifndef HW_VPMU_MODEL_MSRS_H
#define HW_VPMU_MODEL_MSRS_H

#include "internal.h"

#define PERFEVTSEL_EVENT            VPMU_BITS(7, 0)
#define PERFEVTSEL_UMASK            VPMU_BITS(15, 8)
#define PERFEVTSEL_USR              VPMU_BIT(16)
#define PERFEVTSEL_OS               VPMU_BIT(17)
#define PERFEVTSEL_EDGE             VPMU_BIT(18)
#define PERFEVTSEL_PC               VPMU_BIT(19)
#define PERFEVTSEL_INT              VPMU_BIT(20)
#define PERFEVTSEL_EN               VPMU_BIT(22)
#define PERFEVTSEL_INV              VPMU_BIT(23)
#define PERFEVTSEL_CMASK            VPMU_BITS(31, 24)
#define PERFEVTSEL_CMASK_SHIFT      24
#define PERFEVTSEL_MODIFIERS \
    (PERFEVTSEL_EDGE | PERFEVTSEL_INV | PERFEVTSEL_CMASK)
/* The fields that say what is counted. */
#define PERFEVTSEL_CODE \
    (PERFEVTSEL_EVENT | PERFEVTSEL_UMASK | PERFEVTSEL_MODIFIERS)

#define GLOBAL_STATUS_LBR_FRZ       VPMU_BIT(58)
#define DEBUGCTL_FREEZE_LBRS_ON_PMI VPMU_BIT(11)
#define LBR_SELECT_FILTERS          VPMU_BITS(8, 0)
#define LBR_SELECT_CALL_STACK       VPMU_BIT(9)

static inline bool always(const VPMUConfig *config, unsigned n)
{
    return true;
}

static inline bool has_counter(const VPMUConfig *config, unsigned n)
{
    return vpmu_all_counters(config) & VPMU_BIT(n);
}

static inline bool has_lbr(const VPMUConfig *config, unsigned n)
{
    return config->lbr;
}

static inline uint64_t read_zero(const VPMUCore *core, unsigned n)
{
    return 0;
}

static inline uint64_t read_register(const VPMUCore *core, unsigned reg)
{
    return core->state.regs[reg];
}

static inline uint64_t read_count(const VPMUCore *core, unsigned n)
{
    return core->state.counts[n];
}

static inline uint64_t read_select(const VPMUCore *core, unsigned n)
{
    return core->state.selects[n];
}

/* A register of an LBR entry: @n is the entry, plus one of these. */
enum { LBR_FROM = 0, LBR_TO = 0x100, LBR_INFO = 0x200, LBR_ENTRY_BITS = 0xff };

/* lbr.c.  Where a format has no TOS, entry 0 is the newest. */
uint64_t vpmu_read_lbr(const VPMUCore *core, unsigned n);
bool vpmu_write_lbr(VPMUCore *core, unsigned n, uint64_t value);

/* clock.c.  A profile version without them reads zero, as stock QEMU does. */
uint64_t vpmu_read_frequency_count(const VPMUCore *core, unsigned n);
bool vpmu_write_frequency_count(VPMUCore *core, unsigned n, uint64_t value);

#define RUN(first, many, first_n, present, reader, writer)                  \
    .index = first, .count = many, .base = first_n, .exists = present,      \
    .read = reader, .write = writer
#define LBR_RUN(first, many, part, present) \
    RUN(first, many, part, present, vpmu_read_lbr, vpmu_write_lbr), \
    .is_branch_record = true
#define MPERF_AND_APERF                                                     \
    { RUN(0xe7, VPMU_FREQUENCY_COUNTERS, 0, always,                         \
          vpmu_read_frequency_count, vpmu_write_frequency_count),           \
      .stays_with_kvm = true }
#define ONE(index, reg, exists, read, write) \
    { RUN(index, 1, VPMU_REG_##reg, exists, read, write) }
/* Each vendor has a write_register() of its own. */
#define PLAIN(index, reg, exists) \
    ONE(index, reg, exists, read_register, write_register)

#endif
