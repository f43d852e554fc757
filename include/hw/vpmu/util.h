/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Bitmaps and errors, for the code that is built without QEMU too.
 */

#ifndef HW_VPMU_UTIL_H
#define HW_VPMU_UTIL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define VPMU_BIT(n) (1ull << (n))
/* Bits @high down to @low, as the manuals write them. */
#define VPMU_BITS(high, low) ((~0ull >> (63 - (high))) & (~0ull << (low)))

/* Declare @bit and run it over the set bits of @mask, lowest first. */
#define VPMU_FOR_EACH_BIT(bit, mask)                                        \
    for (uint64_t bit##_left = (mask), bit;                                 \
         bit##_left && (bit = __builtin_ctzll(bit##_left), true);           \
         bit##_left &= bit##_left - 1)

#define VPMU_FAIL(error, ...) \
    (g_set_error(error, G_OPTION_ERROR, G_OPTION_ERROR_BAD_VALUE, \
                 __VA_ARGS__), false)

#endif
