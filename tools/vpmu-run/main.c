/* SPDX-License-Identifier: GPL-2.0-or-later */
/* vpmu-run: run one command in a guest with a PMU. See docs/vpmu-run.md. */

#include <fcntl.h>
#include <signal.h>

#include "cache.h"
#include "initramfs.h"
#include "job.h"
#include "output.h"
#include "stream-files.h"
#include "terminal.h"
#include "util.h"
#include "verdict.h"

/* Otherwise one of our own files would become a stream of the command. */
static void fill_closed_streams(void)
{
    int fd;

    do {
        fd = open("/dev/null", O_RDWR);
    } while (fd >= 0 && fd < STREAM_COUNT);
    close(fd);
}

/* A shell stops its script on Ctrl-C only if the child died of it. */
static void die_of(int number)
{
    signal(number, SIG_DFL);
    raise(number);
    unblock_signals();
}

int main(int argc, char **argv)
{
    /* The threads that copy the streams may outlive this function. */
    static Options options;
    static Kernel kernel;
    static Run run = { .options = &options };
    int initramfs, status;

    fill_closed_streams();
    /* A write then fails with EFBIG, in QEMU too, which inherits this. */
    signal(SIGXFSZ, SIG_IGN);
    options_parse(&options, g_strdupv(argv));
    kernel_open(&kernel, options.kernel, options.network);
    terminal_survey(&run.layout);
    if (options.has_own_qemu) {
        stream_files_export(&run.layout);
    }
    run.job = job_pack(&options, &kernel, &run.layout);
    initramfs = initramfs_build(&kernel, options.network);
    machine_describe(&run.machine, &options, kernel.image, initramfs);
    machine_pass_stream_files(&run.machine, &run.layout);
    if (!options.fresh_boot) {
        snapshot_open(&run.snapshot, &run.machine, &kernel, initramfs);
    }
    /* Only now, as the measurement would change a saved boot's key. */
    if (run.snapshot.state != SNAPSHOT_FOUND) {
        machine_pass_tsc_frequency(&run.machine, &options);
    }
    output_check_paths(&options);
    run_guest(&run);
    /* Nothing has been read or written yet, so start again without it. */
    if (run.snapshot.refused && !unlink(run.snapshot.path)) {
        execv("/proc/self/exe", argv);
    }
    /* A saved boot that is damaged may also hang, until any timeout. */
    if (run.qemu.built && !run.started && !run.interrupted &&
        (!run.timed_out || run.snapshot.state == SNAPSHOT_FOUND)) {
        cache_remove_used_entries();
    }
    status = verdict_give(&run);
    /* SIGQUIT would leave a core file. */
    if (status == STATUS_SIGNAL_BASE + run.signal && run.signal &&
        run.signal != SIGQUIT) {
        die_of(run.signal);
    }
    return status;
}
