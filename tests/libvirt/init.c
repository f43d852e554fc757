/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The whole user space of the tests' domains. It counts a known loop, and then,
 * if its argument names an event, samples the loop round after round.
 */

#include <inttypes.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../guest/workloads.h"

enum { TURNS = 4000000, PAGE = 4096, RING_PAGES = 64 };

typedef struct Kind {
    const char *name;
    uint64_t config, period;
    unsigned precise;
} Kind;

static const Kind kinds[] = {
    { "instructions", PERF_COUNT_HW_INSTRUCTIONS, 50021, 2 },
    { "branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, 50021 },
    { "cycles", PERF_COUNT_HW_CPU_CYCLES, 20000003 },
};

static int open_event(const Kind *kind)
{
    struct perf_event_attr attr = {
        .size = sizeof(attr), .config = kind->config, .disabled = 1,
        .exclude_kernel = 1, .sample_type = PERF_SAMPLE_IP,
        .sample_period = kind->period, .precise_ip = kind->precise,
    };

    return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
}

/* An event that Linux refuses counts nothing. */
static uint64_t count_loop(int event)
{
    uint64_t count;

    measure(ladder, TURNS, NULL);
    return read(event, &count, sizeof(count)) > 0 ? count : 0;
}

static void sample_loop(const Kind *kind)
{
    size_t size = (1 + RING_PAGES) * PAGE;
    int event = open_event(kind);
    struct perf_event_mmap_page *ring =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
    uint64_t samples = 0, digest = 0;
    const struct {
        struct perf_event_header header;
        uint64_t ip;
    } *record;

    if (ring == MAP_FAILED) {
        printf("cannot sample %s: %m\n", kind->name);
        pause();
    }
    count_loop(event);
    for (uint64_t at = 0; at < ring->data_head; at += record->header.size) {
        record = (void *)((char *)ring + PAGE + at);
        if (record->header.type == PERF_RECORD_SAMPLE) {
            samples++;
            digest = 31 * digest + record->ip;
        }
    }
    printf("round %" PRIu64 " %" PRIx64 "\n", samples, digest);
    munmap(ring, size);
    close(event);
}

int main(int argc, char **argv)
{
    const Kind *sampled = NULL;

    for (unsigned i = 0; i < sizeof(kinds) / sizeof(*kinds); i++) {
        int event = open_event(&(Kind) { .config = kinds[i].config });

        printf("%s %" PRIu64 "\n", kinds[i].name, count_loop(event));
        close(event);
        if (argc > 1 && strcmp(argv[argc - 1], kinds[i].name) == 0) {
            sampled = &kinds[i];
        }
    }
    puts("counted");
    /* After a context switch Linux stretches a period that is nearly over. */
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param) { 1 });
    while (sampled) {
        sample_loop(sampled);
    }
    pause();
}
