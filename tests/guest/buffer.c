/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "buffer.h"

#include "facts.h"
#include "system.h"

enum { BUFFER_BYTES = 64 * 1024, ARCHITECTURAL_THRESHOLD = 60 * 1024 };

typedef struct GroupSizes {
    unsigned memory, registers;
} GroupSizes;

static uint64_t record_size(const Attr *attr)
{
    static const GroupSizes adaptive = { 32, 144 };
    static const GroupSizes architectural = { 64, 160 };
    const GroupSizes *groups =
        has_pebs_format(FORMAT_ARCHITECTURAL) ? &architectural : &adaptive;
    bool registers = attr->sample_regs_intr || attr->precise_ip < 2;

    if (!has_pebs_format(FORMAT_ADAPTIVE)) {
        return facts.record_size;
    }
    return facts.record_size + (registers ? groups->registers : 0) +
           (attr->sample_type & PERF_SAMPLE_ADDR ? groups->memory : 0);
}

uint64_t buffer_capacity(const Attr *attr)
{
    return (facts.pebs_format ? BUFFER_BYTES : PAGE_BYTES) / record_size(attr);
}

static uint64_t records_to_reach(uint64_t bytes, const Attr *attr)
{
    return (bytes - 1) / record_size(attr) + 1;
}

/* In a DS buffer Linux keeps a record spare for each counter. */
uint64_t buffer_threshold(const Attr *attr)
{
    if (has_pebs_format(FORMAT_ARCHITECTURAL)) {
        return records_to_reach(ARCHITECTURAL_THRESHOLD, attr);
    }
    if (has_pebs_format(FORMAT_ADAPTIVE)) {
        return records_to_reach(BUFFER_BYTES, attr) - facts.counters -
               facts.fixed_counters;
    }
    return buffer_capacity(attr) - facts.counters;
}
