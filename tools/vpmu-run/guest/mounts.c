/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Builds the guest's view of the host's files, and makes it the root. */

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "guest.h"

#define NEW_ROOT "/root-view"
#define MODULES "/lib/modules/"
#define NINEP_OPTIONS "trans=virtio,version=9p2000.L,msize=512000,access=any"

typedef struct KernelMount {
    const char *type, *path, *options;
    bool optional; /* a small kernel may lack it */
} KernelMount;

static const KernelMount kernel_mounts[] = {
    { "proc", "/proc" },
    { "sysfs", "/sys" },
    { "devtmpfs", "/dev" },
    { "devpts", "/dev/pts", "ptmxmode=666" },
    { "tmpfs", "/dev/shm" },
    { "tmpfs", "/run", "mode=755" },
    { "tracefs", "/sys/kernel/tracing", .optional = true },
    { "debugfs", "/sys/kernel/debug", .optional = true },
    { "cgroup2", "/sys/fs/cgroup", .optional = true },
    { NULL },
};

static const char *const device_links[][2] = {
    { "/dev/fd", "/proc/self/fd" },
    { "/dev/stdin", "/proc/self/fd/0" },
    { "/dev/stdout", "/proc/self/fd/1" },
    { "/dev/stderr", "/proc/self/fd/2" },
    { NULL },
};

void make_directories(const char *path)
{
    char prefix[PATH_MAX];

    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(prefix, sizeof(prefix), "%.*s", (int)(end - path), path);
        mkdir(prefix, 0755);
    }
}

static bool mount_at(const char *path, const char *type, const char *source,
                     unsigned long flags, const char *options)
{
    make_directories(path);
    return !mount(source, path, type, flags, options);
}

static void mount_host(const char *path, const char *tag, unsigned long flags,
                       const char *options)
{
    char all[256];

    /* aname tells QEMU that each write() ends with a Tfsync. */
    snprintf(all, sizeof(all), NINEP_OPTIONS ",%s%s", options,
             flags & MS_SYNCHRONOUS ? ",aname=sync" : "");
    require(mount_at(path, "9p", tag, flags, all),
            "mount the host's files, which takes CONFIG_9P_FS, "
            "CONFIG_NET_9P_VIRTIO and CONFIG_VIRTIO_PCI");
}

/* From Linux 6.4 on, cache=mmap sends write() through the page cache. */
static bool has_write_back_cache(void)
{
    struct utsname kernel;

    uname(&kernel);
    return strverscmp(kernel.release, "6.4") >= 0;
}

/*
 * Before Linux 6.4, a shared writable mapping needs a fid of user 0, which for
 * a deleted file must be an open one. A fid inherits its user from the root's,
 * and under access=any that is user 0 only after the first such mapping. The
 * access=0 before it makes fstat() look for that user's fids as well.
 */
static void attach_as_root(void)
{
    int fd = open("/shared/proc/self/comm", O_RDWR);

    if (fd >= 0) {
        munmap(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0), 1);
        close(fd);
    }
}

/*
 * Returns a descriptor of the host's root, on which write() returns once the
 * host has the data. Under directio, perf record could not write from its ring
 * buffer, whose pages recent kernels cannot pin.
 */
static int mount_shared_root(const Job *job)
{
    bool is_synchronous = job->is_coherent && has_write_back_cache();

    mount_host("/shared", SHARED_TAG, is_synchronous ? MS_SYNCHRONOUS : 0,
               "cache=mmap,locktimeout=1,access=0,access=any");
    if (!has_write_back_cache()) {
        attach_as_root();
    }
    return open("/shared", O_PATH);
}

/*
 * Returns a descriptor of a view that reads the host's files once, and keeps
 * writes in memory. It has no extended attributes, which the overlay would ask
 * the host for at every lookup.
 */
static int mount_private_root(void)
{
    mount_host("/cached", CACHED_TAG, 0, "cache=loose,noxattr");
    require(mount_at("/changes", "tmpfs", "tmpfs", 0, NULL),
            "mount a tmpfs, which takes CONFIG_TMPFS");
    make_directories("/changes/upper");
    make_directories("/changes/work");
    require(mount_at("/private", "overlay", "overlay", 0,
                     "lowerdir=/cached,upperdir=/changes/upper,"
                     "workdir=/changes/work"),
            "mount an overlay, which takes CONFIG_OVERLAY_FS");
    return open("/private", O_PATH);
}

/* Mount @path, which is below the descriptor @root, at the same path. */
static void bind_path(int root, const char *path)
{
    char source[PATH_MAX + 32];

    snprintf(source, sizeof(source), "/proc/self/fd/%d%s", root, path);
    /* Only /run and /dev/shm lack the mount point. */
    require(!mount(source, path, NULL, MS_BIND, NULL) ||
            mount_at(path, NULL, source, MS_BIND, NULL), "mount %s", path);
}

static void make_read_only(const char *path)
{
    require(!mount(NULL, path, NULL, MS_BIND | MS_REMOUNT | MS_RDONLY, NULL),
            "make %s read-only", path);
}

static void mount_kernel_files(void)
{
    for (const KernelMount *m = kernel_mounts; m->type; m++) {
        require(mount_at(m->path, m->type, m->type, 0, m->options) ||
                m->optional, "mount %s", m->path);
    }
    for (int i = 0; device_links[i][0]; i++) {
        require(!symlink(device_links[i][1], device_links[i][0]),
                "make %s", device_links[i][0]);
    }
}

/* @view is a descriptor, as the initramfs is out of reach by now. */
static void mount_modules(const char *directory, int view)
{
    struct utsname kernel;
    char path[PATH_MAX], source[32];

    uname(&kernel);
    snprintf(path, sizeof(path), MODULES "%s", kernel.release);
    snprintf(source, sizeof(source), "/proc/self/fd/%d", view);
    /* The host has one already if it is itself such a guest. */
    unlink(MODULES KERNEL_MODULES);
    require(mount_at(MODULES TRUE_MODULES, NULL, directory, MS_BIND, NULL) &&
            mount_at(path, NULL, source, MS_BIND, NULL) &&
            !symlink(TRUE_MODULES "/kernel", MODULES KERNEL_MODULES),
            "mount %s", directory);
    make_read_only(MODULES TRUE_MODULES);
    make_read_only(path);
    close(view);
}

void mounts_add_devices(void)
{
    require(mount_at("/dev", "devtmpfs", "devtmpfs", 0, NULL),
            "mount /dev, which takes CONFIG_DEVTMPFS");
}

int mounts_open_stream(const StreamFile *file)
{
    bool is_at_end = file->offset == OFFSET_AT_END;
    char path[32];
    int fd;

    /* msize sets st_blksize, and so how much output stdio holds back. */
    if (access("/streams", F_OK)) {
        mount_host("/streams", STREAMS_TAG, MS_SYNCHRONOUS,
                   "cache=loose,noxattr,msize=32768");
    }
    snprintf(path, sizeof(path), "/streams/%d", file->descriptor);
    fd = open(path, file->flags);
    require(fd >= 0 && lseek(fd, is_at_end ? 0 : file->offset,
                             is_at_end ? SEEK_END : SEEK_SET) >= 0,
            "open a standard stream");
    return fd;
}

void mounts_enter_host_root(const Guest *guest)
{
    const Job *job = &guest->job;
    MountMode root_mode = guest->mounts[0][0];
    int view = open(MODULE_VIEW, O_PATH);
    int private_root = mount_private_root();
    int shared_root = mount_shared_root(job);

    require(mount_at(NEW_ROOT, NULL,
                     root_mode == MOUNT_SHARED ? "/shared" : "/private",
                     MS_BIND, NULL) &&
            !chdir(NEW_ROOT) && !mount(".", "/", NULL, MS_MOVE, NULL) &&
            !chroot(".") && !chdir("/"), "change the root");
    mount_kernel_files();
    /* The host must not gain a mount point for the modules. */
    if (root_mode == MOUNT_SHARED) {
        bind_path(private_root, "/lib");
    }
    if (*job->module_directory) {
        mount_modules(job->module_directory, view);
    }
    if (root_mode != MOUNT_PRIVATE) {
        make_read_only(root_mode == MOUNT_SHARED ? "/lib" : "/");
    }
    for (char **entry = guest->mounts + 1; *entry; entry++) {
        bind_path(**entry == MOUNT_SHARED ? shared_root : private_root,
                  *entry + 1);
    }
    close(private_root);
    close(shared_root);
}
