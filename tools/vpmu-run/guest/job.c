/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Takes in what vpmu-run has to tell: the modules first, and later the job. */

#include <argz.h>
#include <fcntl.h>
#include <linux/random.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "guest.h"
#include "relay.h"

char **job_read_list(int fd)
{
    uint64_t size = 0;
    char **list;
    char *text;

    require(read_all(fd, &size, sizeof(size)), "read the size of a list");
    /* The strings follow the pointers; there is at most one for each byte. */
    list = calloc(size + 1, sizeof(*list) + 1);
    require(list, "hold a list");
    text = (char *)&list[size + 1];
    require(read_all(fd, text, size), "read a list");
    argz_extract(text, size, list);
    return list;
}

/*
 * Otherwise all runs from one saved boot would draw the same numbers, and
 * without RDRAND, getrandom() would block for a time that varies.
 */
static void reseed(const Job *job)
{
    union {
        struct rand_pool_info info;
        char room[sizeof(struct rand_pool_info) + sizeof(job->entropy)];
    } seed = { { sizeof(job->entropy) * CHAR_BIT, sizeof(job->entropy) } };
    int fd = open("/dev/random", O_WRONLY);

    memcpy(seed.info.buf, job->entropy, sizeof(job->entropy));
    require(fd >= 0 && !ioctl(fd, RNDADDENTROPY, &seed) &&
            !ioctl(fd, RNDRESEEDCRNG), "seed /dev/random");
    close(fd);
}

void job_receive(Guest *guest)
{
    int port = guest->ports[STDIN_FILENO];

    require(read_all(port, &guest->job, sizeof(guest->job)), "read the job");
    guest->argv = job_read_list(port);
    guest->environment = job_read_list(port);
    guest->groups = job_read_list(port);
    guest->mounts = job_read_list(port);
    reseed(&guest->job);
}
