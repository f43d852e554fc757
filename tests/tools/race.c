/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Threads that race for one word while a timer's signals interrupt them. They
 * make no system calls, so only a branch count can say where each was stopped.
 */

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/time.h>

enum { THREADS = 3, SIGNALS = 6, TURNS = 20000 };

static _Atomic uint64_t hash;
static _Atomic int signals;

static void mix(uint64_t value)
{
    hash = hash * 1099511628211 + value;
}

static void on_alarm(int number)
{
    mix(number);
    if (++signals == SIGNALS) {
        setitimer(ITIMER_REAL, &(struct itimerval) { }, NULL);
    }
}

static void *race(void *id)
{
    for (int turn = 0; turn < TURNS || signals < SIGNALS; turn++) {
        mix((uintptr_t)id);
        /*
         * A replay stops at every turn within the last 10000 branches before
         * a signal, on AMD, so each turn has many.
         */
        asm volatile(".rept 500\n jz 1f\n 1:\n .endr");
    }
    return NULL;
}

int main(void)
{
    const struct timeval period = { .tv_usec = 50000 };
    pthread_t threads[THREADS];
    sigset_t blocked;

    sigaction(SIGALRM, &(struct sigaction) { .sa_handler = on_alarm }, NULL);
    for (uintptr_t i = 0; i < THREADS; i++) {
        pthread_create(&threads[i], NULL, race, (void *)i);
    }
    /* Only the racing threads take signals. */
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &blocked, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval) { period, period }, NULL);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }
    printf("%016jx\n", (uintmax_t)hash);
    return 0;
}
