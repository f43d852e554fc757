/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Two threads that switch to each other deep in the call stack, and then near
 * its top.  Under "perf record --call-graph lbr", every sample in spin() must
 * have the caller run_thread(), and no descend() in its call stack.
 */

#include <pthread.h>

enum { THREAD_COUNT = 2, ITERATIONS = 200000 };

static pthread_barrier_t barrier;

static __attribute__((noipa)) int descend(int depth)
{
    volatile int result = 0;        /* prevents a tail call */

    if (depth > 1) {
        result = descend(depth - 1);
    } else {
        /* Each thread blocks at least once. */
        for (int i = 0; i < 4; i++) {
            pthread_barrier_wait(&barrier);
        }
    }
    return result;
}

static __attribute__((noipa)) void spin(void)
{
    for (int i = 0; i < ITERATIONS; i++) {
        asm volatile("");
    }
}

static __attribute__((noipa)) void *run_thread(void *unused)
{
    descend(8);
    descend(1);
    spin();
    return NULL;
}

int main(void)
{
    pthread_t threads[THREAD_COUNT];

    pthread_barrier_init(&barrier, NULL, THREAD_COUNT);
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_create(&threads[i], NULL, run_thread, NULL);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        pthread_join(threads[i], NULL);
    }
    return 0;
}
