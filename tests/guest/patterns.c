/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * patterns NAME TURNS: good and bad ways to do the same work, and known calls.
 */

#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noipa))

/* The side is odd, so that a column does not fall into one set. */
enum { SIDE = 1031, NUMBERS = 100000 };

/* Initialised, as perf knows no symbols in memory that no file backs. */
static volatile int matrix[SIDE][SIDE] = { { 1 } }, small[64] = { 1 };
static volatile unsigned char numbers[NUMBERS];     /* no access may go */

static APART void inner(void)
{
    for (int i = 0; i < 4; i++) {
        small[i]++;
    }
}

static APART void middle(void)
{
    inner();
    small[0]++;
}

static APART void calls(void)
{
    middle();
    small[0]++;
}

static APART void rows(void)
{
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            matrix[i][j] += small[j % 64];
        }
    }
}

static APART void columns(void)
{
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            matrix[j][i] += small[j % 64];
        }
    }
}

static APART void count_large(void)
{
    for (int i = 0; i < NUMBERS; i++) {
        if (numbers[i] >= 128) {
            small[0]++;
        }
    }
}

static APART void sorted(void)
{
    for (int i = 0; i < NUMBERS; i++) {
        numbers[i] = i * 256 / NUMBERS;
    }
    count_large();
}

static APART void shuffled(void)
{
    static unsigned long seed;

    for (int i = 0; i < NUMBERS; i++) {
        seed = seed * 6364136223846793005 + 1;
        numbers[i] = seed >> 56;
    }
    count_large();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } patterns[] = {
        { "calls", calls }, { "rows", rows }, { "columns", columns },
        { "sorted", sorted }, { "shuffled", shuffled }, { }
    };

    for (int i = 0; argc == 3 && patterns[i].name; i++) {
        if (!strcmp(patterns[i].name, argv[1])) {
            for (int turns = atoi(argv[2]); turns > 0; turns--) {
                patterns[i].run();
            }
            return EXIT_SUCCESS;
        }
    }
    return EXIT_FAILURE;
}
