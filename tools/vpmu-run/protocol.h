/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What vpmu-run and the guest's init agree on. Both are x86-64 Linux. */

#ifndef VPMU_RUN_PROTOCOL_H
#define VPMU_RUN_PROTOCOL_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <termios.h>

enum {
    STATUS_KERNEL_FAILED = 123,
    STATUS_TIME_LIMIT = 124,
    STATUS_NOT_STARTED = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

/*
 * One virtio-serial port for each standard stream, indexed by its descriptor,
 * so that a full stream holds up neither the others nor the messages.
 */
enum { STREAM_COUNT = 3, PORT_CONTROL = STREAM_COUNT, PORT_COUNT };

/* Number 0 is reserved for a console. */
#define PORT_NUMBER(port) ((port) + 1)

/* Two exports of the host's root: a read-only one, and a writable one. */
#define CACHED_TAG "cached"
#define SHARED_TAG "shared"
/* An export of QEMU's descriptors, each named by its number. */
#define STREAMS_TAG "streams"

/* A mount is one of these letters and a path. A parent comes first, from /. */
typedef enum MountMode {
    MOUNT_READ_ONLY = 'r',  /* for / only */
    MOUNT_SHARED = 's',
    MOUNT_PRIVATE = 'p',
} MountMode;

/* Starts the console line on which init says why it gave up. */
#define INIT_FAILURE "vpmu-init: "

/* A list is its size in a uint64_t, then strings that each end in a NUL. */
#define MODULE_LIST "modules"   /* in the initramfs */

/*
 * perf record looks at every file below /lib/modules/RELEASE, and Debian has
 * thousands there, each a trip to the host. So that folder is a view, from the
 * initramfs, of the true one: links to all but kernel/, and indexes that lead
 * modprobe there by a way that perf does not walk.
 */
#define MODULE_VIEW "view"
#define TRUE_MODULES ".all"     /* in /lib/modules */
#define KERNEL_MODULES ".ko"    /* there too: a link to .all/kernel */

/* An output stays at the end of its file, which other processes may move. */
enum { OFFSET_AT_END = -1 };

/* A stream that the guest opens as a regular file, without a relay. */
typedef struct StreamFile {
    int descriptor;     /* QEMU's, or 0 if the stream is relayed */
    int flags;          /* the access mode and O_APPEND */
    int64_t offset;     /* or OFFSET_AT_END */
} StreamFile;

typedef struct StreamLayout {
    bool is_terminal[STREAM_COUNT]; /* stdin only if it is stdout's terminal */
    bool is_null[STREAM_COUNT];     /* /dev/null */
    bool stderr_is_stdout;
    bool stdin_is_file;
    StreamFile files[STREAM_COUNT];
    int stdin_error;    /* EISDIR or EBADF, if every read would fail */
    struct termios termios;
} StreamLayout;

/*
 * All that differs between runs of one machine, so that a saved boot holds none
 * of it. It comes first on stdin's port, followed by four lists: the arguments,
 * the environment, the groups and the mounts.
 */
typedef struct Job {
    uint8_t entropy[32];
    char directory[PATH_MAX];
    char module_directory[PATH_MAX];
    char hostname[HOST_NAME_MAX + 1];
    uint32_t uid, gid, umask;
    uint32_t first_pid;
    struct rlimit limits[RLIM_NLIMITS];
    bool network;
    bool repeatable;
    bool is_coherent;   /* QEMU has the fsdev option "coherent" */
    StreamLayout streams;
} Job;

typedef enum MessageType {
    GUEST_BOOTED,       /* it has none of our files, and waits for the job */
    GUEST_READY,        /* value: the next PID */
    GUEST_EXITED,       /* value: the wait status */
    GUEST_FINISHED,     /* all is written back; value: the last PID */
    GUEST_FINISHING,    /* it still waits for processes to exit */
    HOST_START,         /* value: microseconds since the epoch */
    HOST_SIGNAL,        /* value: a signal for the command */
    HOST_RESIZE,        /* window */
    HOST_READER_GONE,   /* value: the stream that nobody reads any more */
    HOST_FINISH,        /* value: a FinishMode */
    GUEST_OFFSET,       /* plus a stream; value: its StreamFile's last offset */
} MessageType;

/* How the guest ends the processes that are left. */
typedef enum FinishMode {
    FINISH_AFTER_EXIT,  /* wait a moment, report them, and then as below */
    FINISH_BY_TERM,     /* SIGTERM, and later SIGKILL */
    FINISH_BY_KILL,
} FinishMode;

/* The longest time between those two signals. */
enum { TERMINATION_SECONDS = 60 };

typedef struct Message {
    uint64_t type;
    union {
        int64_t value;
        struct winsize window;
    };
} Message;

#endif
