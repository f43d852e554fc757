/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A set-associative cache that evicts the least recently used line.
 */

#ifndef HW_VPMU_MODEL_CACHE_H
#define HW_VPMU_MODEL_CACHE_H

#include <emmintrin.h>

#include "internal.h"

#define LINE_SHIFT 6
#define VECTOR_WAYS 4
#define MAX_WAYS 64

/*
 * Lines are known by linear address and address space, and the upper half is
 * the same in all spaces.  Sets then follow from the program alone, where
 * physical addresses would make every run different.
 */
static inline uint32_t cache_tag(uint64_t address, unsigned shift,
                                 uint32_t space)
{
    uint64_t line = address >> shift;

    return ~(line ^ line >> 29) ^ (space & ~((int64_t)address >> 63));
}

/*
 * Put @tag first, and return whether it was missing.  No host could predict in
 * which way it lies, so this has no such branch.  A vector may reach into the
 * next set, which it leaves as it is.
 */
static inline G_ALWAYS_INLINE bool move_to_front(uint32_t *set, unsigned ways,
                                                 uint32_t tag)
{
    __m128i_u *vectors = (__m128i_u *)set;
    __m128i before = _mm_set1_epi32(tag), places = _mm_setr_epi32(0, 1, 2, 3);
    __m128i last_moved;
    uint64_t hits = 0;

    g_assert(ways);
#pragma GCC unroll 2
    for (unsigned i = 0; i * VECTOR_WAYS < ways; i++) {
        __m128i equal = _mm_cmpeq_epi32(vectors[i], before);

        hits |= (uint64_t)_mm_movemask_ps((__m128)equal) << i * VECTOR_WAYS;
    }
    last_moved = _mm_set1_epi32(__builtin_ctzll(hits | VPMU_BIT(ways - 1)));
#pragma GCC unroll 2
    for (unsigned i = 0; i * VECTOR_WAYS < ways; i++) {
        __m128i old = vectors[i], stays = _mm_cmpgt_epi32(places, last_moved);
        __m128i moved = _mm_slli_si128(old, 4) | _mm_srli_si128(before, 12);

        vectors[i] = (old & stays) | (moved & ~stays);
        before = old;
        places = _mm_add_epi32(places, _mm_set1_epi32(VECTOR_WAYS));
    }
    return !(hits & VPMU_BITS(ways - 1, 0));
}

/* Returns whether it missed. */
static inline G_ALWAYS_INLINE bool
cache_touch(const VPMUCache *cache, uint64_t address, unsigned shift,
            uint32_t space)
{
    uint32_t tag = cache_tag(address, shift, space);
    uint32_t *set = cache->tags + (address >> shift & cache->set_mask) *
                                  cache->ways;

    if (G_LIKELY(set[0] == tag)) {
        return false;
    }
    /* Most L1 caches have eight ways, and a constant unrolls the loops. */
    return cache->ways == 8 ? move_to_front(set, 8, tag)
                            : move_to_front(set, cache->ways, tag);
}

#endif
