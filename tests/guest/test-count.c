/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Counts are exact, whatever interrupts or restarts the instructions.
 */

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cases.h"
#include "counting.h"
#include "ledger.h"
#include "system.h"

#define SA_RESTORER 0x04000000

typedef struct Loop {
    const char *name;
    const char *workload;
    uint64_t turns;
    Cost turn;          /* with its signal handler and the restorer */
    unsigned faults;    /* in each turn, on fresh memory */
} Loop;

static const Loop loops[] = {
    { "mixed", mixed, 100000, MIXED_TURN },
    { "system-calls", call_kernel, 1000, CALL_KERNEL_TURN },
    { "page-faults", touch_pages, 200, { 5, 1, 1, 1, 1 }, 2 },
    { "rep", copy_pages, 200, { 8, 2, 2, 1, 1 }, 1 },
    { "signals", raise_signals, 200, { 11, 1, 0, 5, 1 } },
    /* UD2 never retires. */
    { "exceptions", fault_and_skip, 200, { 7, 2, 1, 3, 1 } },
    { "self-modifying-code", patch_self, 500, { 5, 1, 1, 1, 1 } },
};

/* The C library would bring a restorer of unknown cost. */
static void set_handler(int number, const char *handler)
{
    struct {
        const char *handler;
        uint64_t flags;
        const char *restorer;
        uint64_t mask;
    } action = { handler, SA_SIGINFO | SA_RESTORER, signal_restorer };

    must(syscall(SYS_rt_sigaction, number, &action, NULL, sizeof(action.mask)),
         "rt_sigaction");
}

static void test_loop(const void *data)
{
    const Loop *loop = data;
    size_t size = (loop->turns + 1) * PAGE_BYTES;
    void *memory = must_map(size, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_autoptr(Event) faults =
        event_open(software_attr(PERF_COUNT_SW_PAGE_FAULTS), NULL);

    /* One huge page would spare the loop its faults. */
    madvise(memory, size, MADV_NOHUGEPAGE);
    must(mprotect((void *)patch_self, PAGE_BYTES,
                  PROT_READ | PROT_WRITE | PROT_EXEC), "mprotect");
    set_handler(SIGUSR1, handler_return);
    set_handler(SIGILL, handler_skip);
    for (unsigned batch = 0; batch < batch_count(); batch++) {
        must(madvise(memory, size, MADV_DONTNEED), "madvise");
        check_batch(batch, loop->workload, loop->turn, loop->turns, memory);
    }
    signal(SIGILL, SIG_DFL);
    munmap(memory, size);
    if (loop->faults) {
        g_assert_cmpuint(event_read(faults).count, >=,
                         batch_count() * loop->faults * loop->turns);
    }
    ledger_expect((Tallies) { });
}

/* Each turn polls until a timer's signal arrives, and tallies its polls. */
static void test_timer_interrupts(const void *unused)
{
    enum { TURNS = 50, MICROSECONDS = 1000 };
    static const Cost turn = { 12, 1, 2, 4, 1 }, poll = { 3, 2, 1, 1, 1 };

    set_handler(SIGALRM, handler_flag);
    for (unsigned number = 0; number < batch_count(); number++) {
        g_autoptr(Batch) batch = batch_open(number);
        Alarms alarms = { .itimerval[3] = MICROSECONDS };

        measure(await_alarms, TURNS, &alarms);
        expect_counts(batch, cost_add(cost_add(MEASURE_COST, TURNS, turn),
                                      alarms.polls, poll));
    }
}

static void check_rings(Quantity quantity)
{
    enum { TURNS = 1000 };
    static const Cost turn = CALL_KERNEL_TURN;
    Attr attr = counting_attr(quantity);
    g_autoptr(Event) user = event_open(attr, NULL);
    g_autoptr(Event) kernel = NULL;
    g_autoptr(Event) both = NULL;

    attr.exclude_kernel = false;
    both = event_open(attr, user);
    attr.exclude_user = true;
    kernel = event_open(attr, user);
    measure(call_kernel, TURNS, NULL);
    g_assert_cmpuint(event_read(user).count, ==,
                     quantity_of(cost_add(MEASURE_COST, TURNS, turn),
                                 quantity));
    g_assert_cmpuint(event_read(kernel).count, >=, TURNS);
    if (facts.global_control) {
        g_assert_cmpuint(event_read(user).count + event_read(kernel).count, ==,
                         event_read(both).count);
    }
}

static void test_rings(const void *unused)
{
    for (Quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        int counters = facts.counters + quantity_has_fixed_counter(quantity);

        /* It takes three, and Linux has only one for reference cycles. */
        if (quantity_is_modelled(quantity) && counters >= 3 &&
            quantity != REF_CYCLES) {
            check_rings(quantity);
        }
    }
}

static void test_rdpmc(const void *unused)
{
    for (Quantity quantity = 0; quantity < QUANTITIES; quantity++) {
        if (quantity_is_modelled(quantity)) {
            g_autoptr(Event) event = event_open(counting_attr(quantity), NULL);

            event_map(event, 1);
            check_rdpmc(event, quantity, 1000);
        }
    }
}

static bool all_have_counted(const GPtrArray *events)
{
    for (unsigned i = 0; i < events->len; i++) {
        if (!event_read(events->pdata[i]).count) {
            return false;
        }
    }
    return true;
}

/* However the events share them, every counter sees every branch. */
static void test_multiplexing(const void *unused)
{
    enum { TURNS = 1000000 };
    g_autoptr(GPtrArray) events = events_new();
    uint64_t branches = 0, sum = 0;

    for (int i = 0; i < 2 * facts.counters; i++) {
        g_ptr_array_add(events, event_open(counting_attr(BRANCHES), NULL));
    }
    do {
        measure(spin, TURNS, NULL);
        branches += MEASURE_COST.branches + TURNS;
    } while (!all_have_counted(events));
    for (unsigned i = 0; i < events->len; i++) {
        sum += event_read(events->pdata[i]).count;
    }
    g_assert_cmpuint(sum, ==, facts.counters * branches);
}

void add_count_cases(void)
{
    ADD_CASES("count", loops, test_loop);
    add_case("count", "timer-interrupts", test_timer_interrupts, NULL);
    add_case("count", "rings", test_rings, NULL);
    add_case("count", "rdpmc", test_rdpmc, NULL);
    add_case("count", "multiplexing", test_multiplexing, NULL);
}
