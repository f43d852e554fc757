/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * PEBS as a guest drives it, through the DS area or the architectural MSRs.
 */

#include "machine.h"

#define BUFFER (RAM_START + BUFFER_OFFSET)
#define INDEX_OFFSET 0x7fffff0
#define INDEX_ENABLE BIT(32)
#define INDEX_THRESHOLD_SHIFT 32

bool has_pebs(const VPMUProfile *profile)
{
    return profile->pebs_counters;
}

bool has_two_pebs_counters(const VPMUProfile *profile)
{
    return profile->pebs_counters & 2;
}

bool has_ds_pebs(const VPMUProfile *profile)
{
    return has_pebs(profile) && profile->pebs_format != ARCHITECTURAL;
}

bool has_adaptive_pebs(const VPMUProfile *profile)
{
    return has_ds_pebs(profile) && profile->pebs_format >= 4;
}

void set_up_buffer(Machine *m)
{
    if (FORMAT(m) == ARCHITECTURAL) {
        wrmsr(m, PEBS_BASE, BUFFER | 5);
        wrmsr(m, PEBS_INDEX, INDEX_ENABLE | BIT(17 + INDEX_THRESHOLD_SHIFT));
    } else {
        m->ds.base = m->ds.index = BUFFER;
        m->ds.maximum = m->ds.threshold = RAM_START + RAM_SIZE;
        wrmsr(m, DS_AREA, RAM_START);
    }
}

void enable_pebs(Machine *m, unsigned counter, uint64_t period)
{
    unsigned n = counter % 32;

    if (FORMAT(m) == ARCHITECTURAL) {
        wrmsr(m, (counter < 32 ? GP0_CFG_C : FX0_CFG_C) + 4 * n,
              BIT(63) | (uint32_t)-period);
    } else {
        m->ds.resets[counter < 32 || FORMAT(m) == 5 ? counter : 8 + n] =
            -period;
        wrmsr(m, PEBS_ENABLE, rdmsr(m, PEBS_ENABLE) | BIT(counter));
    }
}

void set_precise_counter(Machine *m, unsigned n, uint64_t select,
                         uint64_t period)
{
    set_counter(m, n, select, period);
    enable_pebs(m, n, period);
}

unsigned record_size(const Machine *m)
{
    static const uint8_t sizes[] = {
        144, 176, 192, 200, 32, 32, [ARCHITECTURAL] = 64
    };

    return sizes[FORMAT(m)];
}

void set_threshold(Machine *m, unsigned records)
{
    uint64_t bytes = records * record_size(m);

    if (FORMAT(m) == ARCHITECTURAL) {
        wrmsr(m, PEBS_INDEX,
              bytes_held(m) | INDEX_ENABLE | bytes << INDEX_THRESHOLD_SHIFT);
    } else {
        m->ds.threshold = BUFFER + bytes;
    }
}

unsigned shrink_buffer(Machine *m)
{
    if (FORMAT(m) == ARCHITECTURAL) {
        wrmsr(m, PEBS_BASE, BUFFER);
    } else {
        m->ds.maximum = BUFFER + 4096;
    }
    return 4096 / record_size(m);
}

void drain(Machine *m)
{
    if (FORMAT(m) == ARCHITECTURAL) {
        wrmsr(m, PEBS_INDEX, rdmsr(m, PEBS_INDEX) & ~(uint64_t)UINT32_MAX);
    } else {
        m->ds.index = BUFFER;
    }
}

uint64_t bytes_held(Machine *m)
{
    return FORMAT(m) == ARCHITECTURAL ? rdmsr(m, PEBS_INDEX) & INDEX_OFFSET
                                      : m->ds.index - BUFFER;
}

unsigned records_held(Machine *m)
{
    return bytes_held(m) / record_size(m);
}

uint64_t record_field(const Machine *m, unsigned record, unsigned offset)
{
    uint64_t value;

    memcpy(&value, m->ram + BUFFER_OFFSET + record * record_size(m) + offset,
           sizeof(value));
    return value;
}

uint64_t record_status(const Machine *m, unsigned record)
{
    return record_field(m, record, FORMAT(m) == ARCHITECTURAL ? 0x18 :
                                   FORMAT(m) >= 4 ? 0x10 : 0x90);
}

uint64_t threshold_status(const Machine *m)
{
    return FORMAT(m) == ARCHITECTURAL ? BIT(54) : BIT(62);
}
