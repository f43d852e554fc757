/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "tsc.h"

#include <glib.h>
#include <time.h>
#include <x86intrin.h>

/* Readings are good to about 20 ns, so the result is to about 10 ppm. */
enum { INTERVAL_US = 4000, ATTEMPT_COUNT = 16 };

typedef struct Reading {
    uint64_t ticks;
    int64_t nanoseconds;
} Reading;

/* Keeps the attempt that took the fewest ticks, which was not preempted. */
static Reading read_clocks(void)
{
    uint64_t shortest = UINT64_MAX;
    Reading best = {};

    for (int attempt = 0; attempt < ATTEMPT_COUNT; attempt++) {
        uint64_t start = __rdtsc(), duration;
        struct timespec time;

        /* QEMU's emulated timers follow this clock. */
        clock_gettime(CLOCK_MONOTONIC, &time);
        duration = __rdtsc() - start;
        if (duration <= shortest) {
            shortest = duration;
            best.ticks = start + duration / 2;
            best.nanoseconds = time.tv_sec * 1000000000 + time.tv_nsec;
        }
    }
    return best;
}

uint32_t tsc_measure_khz(void)
{
    Reading first = read_clocks(), last;

    g_usleep(INTERVAL_US);
    last = read_clocks();
    return 1e6 * (last.ticks - first.ticks) /
           (last.nanoseconds - first.nanoseconds);
}
