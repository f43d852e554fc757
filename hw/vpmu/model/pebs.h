/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the files for PEBS and BTS share.
 */

#ifndef HW_VPMU_MODEL_PEBS_H
#define HW_VPMU_MODEL_PEBS_H

#include "intel.h"

/*
 * One reading of where the buffer is.  Another vCPU may edit the DS area at
 * any moment, so nothing in it is trusted or kept.
 */
typedef struct VPMUBuffer {
    uint64_t base;
    uint64_t index;
    uint64_t maximum;
    uint64_t threshold;
    uint64_t status_bit;        /* that tells of the threshold */
} VPMUBuffer;

static inline bool vpmu_buffer_is_sane(const VPMUBuffer *buffer)
{
    return buffer->base <= buffer->index && buffer->index <= buffer->maximum &&
           buffer->base < buffer->maximum;
}

/* SMM and nested guests have address spaces that the DS area is not in. */
static inline bool vpmu_buffer_is_closed(unsigned context)
{
    return context & (VPMU_CONTEXT_SMM | VPMU_CONTEXT_NESTED);
}

/* Words of the DS area.  A base is followed by index, maximum and threshold. */
enum { DS_BTS_BASE = 0, DS_PEBS_BASE = 4, DS_RESETS = 8 };

/* pebs-buffer.c.  Each returns false where the guest's memory fails it. */
bool vpmu_buffer_open(VPMUCore *core, VPMUBuffer *buffer);
/* The record must fit. */
bool vpmu_buffer_append(VPMUCore *core, VPMUBuffer *buffer, const void *record,
                        size_t size);
/* The same two, for either buffer of the DS area. */
bool vpmu_buffer_open_ds(VPMUCore *core, unsigned base, VPMUBuffer *buffer);
bool vpmu_buffer_append_ds(VPMUCore *core, unsigned base, VPMUBuffer *buffer,
                           const void *record, size_t size);
bool vpmu_buffer_reset_value(VPMUCore *core, unsigned counter, uint64_t *value);
void vpmu_buffer_mark_full(VPMUCore *core);
/* The register that leads to the buffer. */
uint64_t vpmu_buffer_origin(const VPMUCore *core);

/* pebs-record.c */
#define VPMU_PEBS_MAX_WORDS 172

typedef struct VPMURecord {
    size_t size;                /* in bytes */
    uint64_t words[VPMU_PEBS_MAX_WORDS];    /* in the guest's byte order */
} VPMURecord;

/* Those of @counters whose event is of @lane, the loads' or the stores'. */
uint64_t vpmu_pebs_filter_by_access(const VPMUCore *core, uint64_t counters,
                                    VPMULane lane);
void vpmu_pebs_build_record(VPMUCore *core, uint64_t counters, uint64_t status,
                            const VPMUInsn *insn, VPMURecord *record);

#endif
