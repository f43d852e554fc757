/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A machine's life under either accelerator: reset, hot-plug, pauses and moves.
 */

#include "qemu/osdep.h"
#include "harness.h"
#include "qemu/timer.h"

#define CPU "-cpu Haswell,vendor=GenuineIntel,check=off"
#define UNIT_SHIFT 16           /* of the count that the guest shows */

static void run_scenario(const char *machine, const char *scenario)
{
    QTestState *qts = start_machine("%s -device vpmu",
                                    (const char *)machine);

    start_scenario(qts, scenario, 0);
    g_free(finish_scenario(qts));
    qobject_unref(query_ledger(qts));
    qtest_quit(qts);
}

static void test_registers(const void *machine)
{
    run_scenario(machine, "registers");
}

static void test_second_page(const void *machine)
{
    run_scenario(machine, "second-page");
}

static void test_masked_vector(const void *machine)
{
    run_scenario(machine, "masked-vector");
}

static void test_nested_interrupt(const void *machine)
{
    QTestState *qts = start_machine("%s,svm=on -device vpmu",
                                    (const char *)machine);

    start_scenario(qts, "injected-interrupt", 0);
    wait_for_guest(qts, MAILBOX(checkpoint), 1);
    qobject_unref(query_ledger(qts));
    qtest_writel(qts, MAILBOX(proceed), 1);
    g_free(finish_scenario(qts));
    qtest_quit(qts);
}

static void test_init(const void *machine)
{
    QTestState *qts = start_machine("%s -device vpmu -smp 2",
                                    (const char *)machine);

    start_scenario(qts, "init", 0);
    g_free(finish_scenario(qts));
    qtest_quit(qts);
}

static void plug_second_cpu(QTestState *qts)
{
    qtest_qmp_device_add(qts, "Haswell-x86_64-cpu", "second",
                         "{'socket-id': 0, 'core-id': 1, 'thread-id': 0}");
}

static void test_cpu_hotplug(const void *machine)
{
    /* The PIIX4's ACPI registers, through which a guest ejects a CPU. */
    enum { CPU_SELECT = 0xaf00, CPU_FLAGS = 0xaf04, CPU_EJECT = 8 };

    QTestState *qts = start_machine("%s -device vpmu -smp 1,maxcpus=2",
                                    (const char *)machine);
    g_autoptr(QDict) plugged = NULL;
    g_autoptr(QDict) unplugged = NULL;

    start_scenario(qts, "init", 0);
    wait_for_guest(qts, MAILBOX(checkpoint), 1);
    qtest_outl(qts, CPU_SELECT, 0);     /* leave the legacy interface */
    plug_second_cpu(qts);
    g_free(finish_scenario(qts));
    plugged = query_ledger(qts);
    g_assert_cmpuint(ledger_figure(plugged, "cpus.1.cpu"), ==, 1);

    qtest_qmp_device_del_send(qts, "second");
    qtest_outl(qts, CPU_SELECT, 1);
    qtest_outb(qts, CPU_FLAGS, CPU_EJECT);
    qtest_qmp_eventwait(qts, "DEVICE_DELETED");
    unplugged = query_ledger(qts);
    g_assert_null(ledger_item(unplugged, "cpus.1"));

    /* The third vCPU thread of two, which also gets a clear PMU. */
    qtest_writel(qts, MAILBOX(done), 0);
    plug_second_cpu(qts);
    qtest_system_reset(qts);
    g_free(finish_scenario(qts));
    qtest_quit(qts);
}

static void test_reset(const void *machine)
{
    QTestState *qts = start_machine("%s -device vpmu",
                                    (const char *)machine);
    g_autoptr(QDict) ledger = NULL;
    g_autoptr(QDict) first_boot = NULL;

    start_scenario(qts, "reset", 0);
    wait_for_guest(qts, MAILBOX(checkpoint), 1);
    first_boot = query_ledger(qts);
    qtest_system_reset(qts);
    wait_for_guest(qts, MAILBOX(checkpoint), 2);
    g_free(finish_scenario(qts));

    /* Each boot takes an interrupt, and the ledger outlives the reset. */
    ledger = query_ledger(qts);
    g_assert_cmpuint(ledger_figure(first_boot, "total.pmi.delivered"), >, 0);
    g_assert_cmpuint(ledger_figure(ledger, "total.pmi.delivered"), >,
                     ledger_figure(first_boot, "total.pmi.delivered"));
    qtest_quit(qts);
}

/* Cycles keep the pace of the TSC, which this process reads too. */
static void test_pause_and_halt(const void *machine)
{
    QTestState *qts = start_machine("%s -device vpmu,source=clock",
                                    (const char *)machine);
    int64_t start = cpu_get_host_ticks(), running;

    start_scenario(qts, "clock", 0);
    await_progress(qts, MAILBOX(measured), 100);
    qtest_qmp_assert_success(qts, "{'execute': 'stop'}");
    running = cpu_get_host_ticks() - start;
    g_usleep(2 * G_USEC_PER_SEC);
    start = cpu_get_host_ticks();
    qtest_qmp_assert_success(qts, "{'execute': 'cont'}");
    await_progress(qts, MAILBOX(measured), 100);
    g_assert_cmpint(qtest_readl(qts, MAILBOX(measured)), <,
                    (running + cpu_get_host_ticks() - start) >> UNIT_SHIFT);

    qtest_writel(qts, MAILBOX(proceed), 1);
    start = cpu_get_host_ticks();
    wait_for_guest(qts, MAILBOX(checkpoint), 1);
    g_usleep(G_USEC_PER_SEC);
    qtest_qmp_assert_success(qts, "{'execute': 'inject-nmi'}");
    g_free(finish_scenario(qts));
    g_assert_cmpint(qtest_readl(qts, MAILBOX(measured)), <,
                    (cpu_get_host_ticks() - start) / 2 >> UNIT_SHIFT);
    qtest_quit(qts);
}

/*
 * A write to the PIC from another thread asks the vCPU to poll its APIC.  That
 * must not delay an NMI, such as one raised by a serialized atomic instruction.
 */
static void test_apic_polls(const void *machine)
{
    enum { PIC_MASK_PORT = 0x21 };
    QTestState *qts = start_machine("%s -smp 2 -device vpmu",
                                    (const char *)machine);
    int64_t deadline = g_get_monotonic_time() + GUEST_TIMEOUT_US;

    start_scenario(qts, "atomic-interrupts", 0);
    while (!qtest_readl(qts, MAILBOX(done))) {
        qtest_outb(qts, PIC_MASK_PORT, 0xff);
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
    }
    g_free(finish_scenario(qts));
    qtest_quit(qts);
}

static void test_frequency_counters(const void *machine)
{
    g_autofree char *icount = g_strconcat(machine, " -icount shift=0", NULL);

    run_scenario(machine, "frequency-counters");
    run_scenario(icount, "frequency-counters");
}

static void test_reference_cycles(const void *machine)
{
    run_scenario(machine, "reference-cycles");
}

static uint32_t measure_handler_ticks(const char *machine, const char *device)
{
    QTestState *qts = start_machine("%s -device %s", machine, device);
    uint32_t ticks;

    start_scenario(qts, "handler-time", 0);
    g_free(finish_scenario(qts));
    ticks = qtest_readl(qts, MAILBOX(measured));
    qtest_quit(qts);
    return ticks;
}

/* The handler runs ten million iterations of a loop between two reads. */
static void test_handler_time(const void *machine)
{
    g_assert_cmpuint(measure_handler_ticks(machine, "vpmu"), ==, 128);
    g_assert_cmpuint(
        measure_handler_ticks(machine, "vpmu,hide-handler-time=off"), >,
        1000000);
}

static uint64_t main_thread_wakeups(QTestState *qts)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", qtest_pid(qts));
    g_autofree char *status = NULL;

    g_assert_true(g_file_get_contents(path, &status, NULL, NULL));
    return g_ascii_strtoull(strchr(strstr(status, "\nvoluntary"), ':') + 1,
                            NULL, 10);
}

static void check_storm(const char *machine, const char *device, unsigned rate)
{
    QTestState *qts = start_machine("%s -device %s", machine, device);
    int64_t start = g_get_monotonic_time();
    g_autoptr(QDict) ledger = NULL;
    uint64_t wakeups;

    start_scenario(qts, "storm", 0);
    await_progress(qts, MAILBOX(measured), 10);
    wakeups = main_thread_wakeups(qts);
    g_usleep(G_USEC_PER_SEC / 2);
    /* The PIT and the RTC account for a few dozen a second. */
    g_assert_cmpuint(main_thread_wakeups(qts) - wakeups, <, 200);
    await_progress(qts, MAILBOX(measured), 10);
    g_free(finish_scenario(qts));
    ledger = query_ledger(qts);
    g_assert_cmpuint(ledger_figure(ledger, "total.pmi.delivered"), <=, 1 +
                     (g_get_monotonic_time() - start) * rate / G_USEC_PER_SEC);
    qtest_quit(qts);
}

static void test_limited_storm(const void *machine)
{
    check_storm(machine, "vpmu,max-pmi-rate=50", 50);
}

static void test_default_storm(const void *machine)
{
    check_storm(machine, "vpmu", 10000);
}

static void test_held_halts(const void *machine)
{
    g_autofree char *args =
        g_strconcat(machine, " -global vpmu.max-pmi-rate=20", NULL);
    int64_t start = g_get_monotonic_time();

    run_scenario(args, "held-halts");
    g_assert_cmpint(g_get_monotonic_time() - start, >=, 4 * 50000);
}

/* The guest must drain every record that was written, wherever that was. */
static void test_moves(const void *machine)
{
    g_autofree char *args = g_strconcat(machine, " -device vpmu,skid=500000",
                                        NULL);
    QTestState *qts = start_machine("%s -global vpmu.faults=pebs-drop:every=7",
                                    args);
    g_autofree char *uri = scratch_uri();
    g_autoptr(QDict) ledger = NULL;
    uint64_t dropped;

    start_scenario(qts, "sampling", 0);
    for (unsigned i = 0; i < 5; i++) {
        await_progress(qts, MAILBOX(measured), 1);
        save_machine(qts, uri);
        qts = load_machine(args, uri);
        qtest_qmp_assert_success(qts, "{'execute': 'cont'}");
    }
    await_progress(qts, MAILBOX(measured), 1);
    g_free(finish_scenario(qts));
    ledger = query_ledger(qts);
    g_assert_cmpuint(ledger_figure(ledger, "total.pebs.written"), ==,
                     qtest_readl(qts, MAILBOX(measured)));
    dropped = ledger_figure(ledger, "total.pebs.lost-injected");
    g_assert_cmpuint(dropped, ==,
                     (qtest_readl(qts, MAILBOX(measured)) + dropped) / 7);
    qtest_quit(qts);
}

static void test_random_guest(const void *machine)
{
    static const char *const others[] = {
        "", "-cpu Icelake-Server-v4,check=off", "-cpu EPYC-Genoa,check=off",
        "-cpu ClearwaterForest,check=off",
    };
    bool kvm = strstr(machine, "kvm");

    for (unsigned i = 0; i < (kvm ? 1 : ARRAY_SIZE(others)); i++) {
        QTestState *qts = start_machine(
            "%s -smp 2 -device vpmu,faults=pebs-burst:count=9:prob=.01 %s",
            *others[i] ? "-accel tcg" : (const char *)machine, others[i]);
        g_autoptr(QDict) ledger = NULL;

        qtest_writel(qts, MAILBOX(operations), kvm ? 3000 : 30000);
        start_scenario(qts, "random", 1 + i);
        g_free(finish_scenario(qts));
        ledger = query_ledger(qts);
        if (!strstr(others[i], "EPYC")) {
            g_assert_cmpuint(ledger_figure(ledger, "total.pebs.lost-unmapped"),
                             >, 0);
        }
        qtest_quit(qts);
    }
}

void add_life_tests(bool kvm)
{
    static const struct {
        const char *path;
        GTestDataFunc run;
        bool not_tcg, not_kvm;
    } tests[] = {
        { "vpmu/life/registers", test_registers },
        { "vpmu/life/second-page", test_second_page },
        { "vpmu/life/masked-vector", test_masked_vector },
        { "vpmu/life/nested-interrupt", test_nested_interrupt,
          .not_kvm = true },
        { "vpmu/life/init", test_init },
        { "vpmu/life/cpu-hotplug", test_cpu_hotplug },
        { "vpmu/life/reset", test_reset },
        { "vpmu/life/pause-and-halt", test_pause_and_halt, .not_tcg = true },
        { "vpmu/life/apic-polls", test_apic_polls, .not_kvm = true },
        { "vpmu/life/frequency-counters", test_frequency_counters,
          .not_kvm = true },
        { "vpmu/life/reference-cycles", test_reference_cycles,
          .not_kvm = true },
        { "vpmu/life/handler-time", test_handler_time, .not_kvm = true },
        { "vpmu/life/limited-storm", test_limited_storm },
        { "vpmu/life/default-storm", test_default_storm, .not_tcg = true },
        { "vpmu/life/held-halts", test_held_halts, .not_kvm = true },
        { "vpmu/life/moves", test_moves },
        { "vpmu/life/random-guest", test_random_guest },
    };

    for (unsigned i = 0; i < ARRAY_SIZE(tests); i++) {
        if (!(kvm ? tests[i].not_kvm : tests[i].not_tcg)) {
            qtest_add_data_func(tests[i].path, kvm
                                ? "-accel kvm -sandbox on " CPU
                                : "-accel tcg " CPU, tests[i].run);
        }
    }
    if (kvm) {
        qtest_add_data_func("vpmu/life/split-irqchip",
                            "-accel kvm,kernel-irqchip=split " CPU,
                            test_masked_vector);
    }
}
