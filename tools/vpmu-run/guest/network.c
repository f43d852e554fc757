/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loopback, and the fixed addresses of QEMU's user-mode network. */

#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <net/route.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "guest.h"

#define GUEST_ADDRESS "10.0.2.15"
#define GATEWAY "10.0.2.2"
#define NAME_SERVER "10.0.2.3"

static struct sockaddr address(const char *text)
{
    union {
        struct sockaddr_in in;
        struct sockaddr any;
    } result = { .in = { AF_INET, .sin_addr.s_addr = inet_addr(text) } };

    return result.any;
}

static bool configure(int fd, const char *name, int what, struct ifreq request)
{
    snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
    return !ioctl(fd, what, &request);
}

static bool bring_up(int fd, const char *name)
{
    return configure(fd, name, SIOCSIFFLAGS,
                     (struct ifreq) { .ifr_flags = IFF_UP });
}

static bool set_address(int fd, int what, const char *text)
{
    return configure(fd, "eth0", what,
                     (struct ifreq) { .ifr_addr = address(text) });
}

/* A resolver daemon's file is in /run, which starts empty. */
static void create_link_target(const char *link)
{
    char target[PATH_MAX] = "";
    char *in_run;

    if (readlink(link, target, sizeof(target) - 1) > 0) {
        in_run = strstr(target, "/run/");
        if (in_run) {
            *strrchr(in_run, '/') = '\0';
            make_directories(in_run);
            close(open(link, O_RDONLY | O_CREAT, 0644));
        }
    }
}

/* Mounted and not written, because /etc is the host's. */
static void set_name_server(void)
{
    const char *path = "/dev/.resolv.conf";
    int fd = creat(path, 0644);

    dprintf(fd, "nameserver " NAME_SERVER "\n");
    close(fd);
    create_link_target("/etc/resolv.conf");
    /* A host without the file has no name server to pass questions on to. */
    mount(path, "/etc/resolv.conf", NULL, MS_BIND, NULL);
}

void network_start(const Job *job)
{
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    struct rtentry route = {
        .rt_dst = address("0.0.0.0"),
        .rt_genmask = address("0.0.0.0"),
        .rt_gateway = address(GATEWAY),
        .rt_flags = RTF_UP | RTF_GATEWAY,
    };

    /* A kernel without IP can still run the command. */
    bring_up(fd, "lo");
    if (job->network) {
        require(set_address(fd, SIOCSIFADDR, GUEST_ADDRESS) &&
                set_address(fd, SIOCSIFNETMASK, "255.255.255.0") &&
                bring_up(fd, "eth0") && !ioctl(fd, SIOCADDRT, &route),
                "set up eth0, which takes CONFIG_VIRTIO_NET");
        set_name_server();
    }
    close(fd);
}
