/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "side-band.h"

#include "hw/vpmu/util.h"

enum {
    PAGE_SHIFT = 12,
    /* Pages are indexed modulo this, whichever process has them. */
    PAGE_BITS = 1 << 20,
    /* Above this many mapped pages, aliasing could hide a missing mapping. */
    MAX_MAPPED_PAGES = PAGE_BITS / 8,
    TASK_BITS = 1 << 22,    /* Linux's PID_MAX_LIMIT */
};

struct SideBand {
    guint64 mapped_pages[PAGE_BITS / 64], sampled_pages[PAGE_BITS / 64];
    guint64 tasks[TASK_RECORDS][TASK_BITS / 64];
    gint64 mapped_page_count;
    bool has_samples;
};

SideBand *side_band_new(void)
{
    return g_new0(SideBand, 1);
}

void side_band_add_task(SideBand *side_band, TaskRecord record, guint32 tid)
{
    /* The idle task has 0, and a task that has been reaped -1. */
    if (tid && tid < TASK_BITS) {
        side_band->tasks[record][tid / 64] |= VPMU_BIT(tid % 64);
    }
}

void side_band_add_mapping(SideBand *side_band, guint64 address, guint64 size)
{
    guint64 page = address >> PAGE_SHIFT;
    guint64 end = page + (size >> PAGE_SHIFT);

    while (page < end && side_band->mapped_page_count <= MAX_MAPPED_PAGES) {
        guint64 *word = &side_band->mapped_pages[page % PAGE_BITS / 64];
        guint64 last = MIN(page | 63, end - 1);
        guint64 bits = VPMU_BITS(last % 64, page % 64);

        side_band->mapped_page_count += __builtin_popcountll(bits & ~*word);
        *word |= bits;
        page = last + 1;
    }
}

void side_band_add_sample(SideBand *side_band, guint64 ip)
{
    guint64 page = (ip >> PAGE_SHIFT) % PAGE_BITS;

    side_band->sampled_pages[page / 64] |= VPMU_BIT(page % 64);
    side_band->has_samples = true;
}

bool side_band_has_task(const SideBand *side_band, guint64 first, guint64 last)
{
    last = MIN(last, TASK_BITS - 1);
    for (guint64 tid = first; tid <= last; tid = (tid | 63) + 1) {
        guint64 bits = VPMU_BITS(MIN(tid | 63, last) % 64, tid % 64);

        for (TaskRecord record = 0; record < TASK_RECORDS; record++) {
            if (side_band->tasks[record][tid / 64] & bits) {
                return true;
            }
        }
    }
    return false;
}

static gint64 count_difference(const guint64 *set, const guint64 *excluded,
                               size_t bit_count)
{
    gint64 count = 0;

    for (size_t i = 0; i < bit_count / 64; i++) {
        count += __builtin_popcountll(set[i] & ~excluded[i]);
    }
    return count;
}

bool side_band_is_consistent(const SideBand *side_band)
{
    const guint64 *started = side_band->tasks[TASK_STARTED];

    return side_band->has_samples &&
           side_band->mapped_page_count <= MAX_MAPPED_PAGES &&
           !count_difference(side_band->sampled_pages, side_band->mapped_pages,
                             PAGE_BITS) &&
           !count_difference(side_band->tasks[TASK_SAMPLED], started,
                             TASK_BITS) &&
           !count_difference(side_band->tasks[TASK_EXITED], started, TASK_BITS);
}

gint64 side_band_count_missing_exits(const SideBand *side_band)
{
    return count_difference(side_band->tasks[TASK_STARTED],
                            side_band->tasks[TASK_EXITED], TASK_BITS);
}
