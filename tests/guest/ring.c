/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The records in an event's ring.
 */

#include "event.h"
#include "system.h"

typedef struct Cursor {
    const Event *event;
    uint64_t position;
} Cursor;

/* Records consist of whole words, so only a record can wrap, never a word. */
static uint64_t next_word(Cursor *cursor)
{
    const char *ring = (char *)cursor->event->header_page + PAGE_BYTES;
    uint64_t offset = cursor->position % cursor->event->ring_size;

    cursor->position += sizeof(uint64_t);
    return *(const uint64_t *)(ring + offset);
}

static uint64_t next_field(Cursor *cursor, uint64_t field)
{
    return cursor->event->attr.sample_type & field ? next_word(cursor) : 0;
}

static Sample parse_sample(Cursor *cursor, unsigned misc)
{
    Sample sample = {
        .exact = misc & PERF_RECORD_MISC_EXACT_IP,
        .user = (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER,
    };

    sample.ip = next_field(cursor, PERF_SAMPLE_IP);
    next_field(cursor, PERF_SAMPLE_TIME);
    sample.address = next_field(cursor, PERF_SAMPLE_ADDR);
    sample.period = next_field(cursor, PERF_SAMPLE_PERIOD);
    sample.weight = next_field(cursor, PERF_SAMPLE_WEIGHT);
    if (next_field(cursor, PERF_SAMPLE_REGS_INTR)) {
        sample.regs_mask = cursor->event->attr.sample_regs_intr;
        for (unsigned reg = 0; reg < PERF_REG_X86_XMM_MAX; reg++) {
            if (sample.regs_mask >> reg & 1) {
                sample.regs[reg] = next_word(cursor);
            }
        }
    }
    return sample;
}

/* Returns the record's size. */
static unsigned parse_record(Cursor cursor, Records *records)
{
    union {
        uint64_t word;
        struct perf_event_header fields;
    } header = { next_word(&cursor) };
    Sample sample;

    g_assert(header.fields.size && header.fields.type < PERF_RECORD_MAX);
    records->of_type[header.fields.type]++;
    records->total++;
    switch (header.fields.type) {
    case PERF_RECORD_SAMPLE:
        sample = parse_sample(&cursor, header.fields.misc);
        g_array_append_val(records->samples, sample);
        break;
    case PERF_RECORD_LOST:
        next_word(&cursor); /* the id of the next writer */
        records->lost += next_word(&cursor);
        break;
    case PERF_RECORD_LOST_SAMPLES:
        records->lost_samples += next_word(&cursor);
        break;
    }
    return header.fields.size;
}

Records *event_take_records(Event *event)
{
    struct perf_event_mmap_page *page = event->header_page;
    uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
    Cursor cursor = { event, page->data_tail };
    Records *records = g_new0(Records, 1);

    records->samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    while (cursor.position < head) {
        cursor.position += parse_record(cursor, records);
    }
    __atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
    return records;
}

void records_free(Records *records)
{
    g_array_unref(records->samples);
    g_free(records);
}
