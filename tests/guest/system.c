/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "system.h"

#include <fcntl.h>
#include <glib.h>
#include <sched.h>
#include <sys/klog.h>
#include <sys/mman.h>
#include <unistd.h>

#define APIC_BASE 0xfee00000
#define APIC_TPR 0x80
#define SAMPLE_RATE "/proc/sys/kernel/perf_event_max_sample_rate"
#define TIME_PERCENT "/proc/sys/kernel/perf_cpu_time_max_percent"

enum { SYSLOG_ACTION_READ_ALL = 3, SYSLOG_ACTION_SIZE_BUFFER = 10 };

long must(long result, const char *what)
{
    if (result == -1) {
        g_error("%s: %s", what, g_strerror(errno));
    }
    return result;
}

void *must_map(uint64_t size, int protection, int flags, int fd, uint64_t at)
{
    return (void *)must((long)mmap(NULL, size, protection, flags, fd, at),
                        "mmap");
}

char *read_file(const char *path)
{
    g_autoptr(GError) error = NULL;
    char *text;

    if (!g_file_get_contents(path, &text, NULL, &error)) {
        g_error("%s", error->message);
    }
    return g_strchomp(text);
}

void write_file(const char *path, const char *text)
{
    int fd = must(open(path, O_WRONLY), path);

    must(write(fd, text, strlen(text)), path);
    close(fd);
}

unsigned times_logged(const char *text)
{
    int size = must(klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0), "syslog");
    g_autofree char *log = g_malloc0(size + 1);
    unsigned times = 0;

    must(klogctl(SYSLOG_ACTION_READ_ALL, log, size), "syslog");
    for (char *at = strstr(log, text); at; at = strstr(at + 1, text)) {
        times++;
    }
    return times;
}

void force_throttling(bool on)
{
    static char *usual_rate;

    usual_rate = usual_rate ?: read_file(SAMPLE_RATE);
    /* Linux takes no new rate while it may not adjust the rate itself. */
    write_file(TIME_PERCENT, "25");
    write_file(SAMPLE_RATE, on ? "1" : usual_rate);
    write_file(TIME_PERCENT, "0");
}

void move_to_cpu(int cpu)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    must(sched_setaffinity(0, sizeof(set), &set), "sched_setaffinity");
}

/* Needs iomem=relaxed and nox2apic. Each CPU finds its own APIC there. */
static void set_task_priority(uint32_t priority)
{
    static char *apic;

    if (!apic) {
        int fd = must(open("/dev/mem", O_RDWR | O_SYNC), "/dev/mem");

        apic = must_map(PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                        APIC_BASE);
        close(fd);
    }
    __atomic_store_n((uint32_t *)(apic + APIC_TPR), priority, __ATOMIC_RELAXED);
}

static void set_policy(int policy)
{
    struct sched_param param = { sched_get_priority_max(policy) };

    must(sched_setscheduler(0, policy, &param), "sched_setscheduler");
}

void hold_interrupts(void)
{
    set_policy(SCHED_FIFO);
    set_task_priority(0xff);
}

void release_interrupts(void)
{
    /* Linux blocks only the vectors of exceptions. */
    set_task_priority(0x10);
    set_policy(SCHED_OTHER);
}

void measure_undisturbed(Workload workload, uint64_t turns, void *memory)
{
    hold_interrupts();
    measure(workload, turns, memory);
    release_interrupts();
}
