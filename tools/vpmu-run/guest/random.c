/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The command's random bytes. Each thread has a stream of its own, so that the
 * order in which threads run does not matter.
 */

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer.h"

enum { AT_RANDOM_SIZE = 16 };

/* SplitMix64. The generators of libc have too few bits of state or output. */
static uint64_t draw(Task *task)
{
    uint64_t x = ((uint64_t)task->id << 40) + task->random_words++;

    x *= 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static void fill(Task *task, uint64_t address, long size)
{
    uint64_t words[512];

    for (long done = 0; done < size; done += sizeof(words)) {
        size_t part = MIN((size_t)(size - done), sizeof(words));

        for (size_t i = 0; i < howmany(part, sizeof(*words)); i++) {
            words[i] = draw(task);
        }
        task_write(task, address + done, words, part);
    }
}

void random_replace_auxv(Task *task)
{
    Elf64_auxv_t entry;
    char path[32];
    int fd;

    snprintf(path, sizeof(path), "/proc/%d/auxv", task->id);
    fd = open(path, O_RDONLY);
    while (read(fd, &entry, sizeof(entry)) == sizeof(entry)) {
        if (entry.a_type == AT_RANDOM) {
            fill(task, entry.a_un.a_val, AT_RANDOM_SIZE);
        }
    }
    close(fd);
}

static void leave_getrandom(Task *task, long result)
{
    fill(task, task->args[0], result);
}

/* By its name, as stat() on a shared file is a trip to the host. */
static bool reads_random_device(Task *task)
{
    char link[48], path[32] = "";

    snprintf(link, sizeof(link), "/proc/%d/fd/%d", task->id,
             (int)task->args[0]);
    return readlink(link, path, sizeof(path) - 1) > 0 &&
           (!strcmp(path, "/dev/urandom") || !strcmp(path, "/dev/random"));
}

static void leave_read(Task *task, long result)
{
    fill(task, task->args[1], result);
}

const Hook random_hooks[] = {
    { SYS_getrandom, .leave = leave_getrandom },
    { SYS_read, reads_random_device, leave_read },
    { 0 },
};
