/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Starting QEMU, with or without the tiny guest, and reading what came of it.
 */

#include "qemu/osdep.h"
#include "harness.h"
#include "qobject/qnum.h"

bool use_stock_qemu;

static char *firmware_option(void)
{
    g_autofree char *dir =
        g_build_filename(g_getenv("VPMU_BUILD"), "share", "vpmu", NULL);
    g_autofree char *quoted = g_shell_quote(dir);

    return g_strconcat("-L ", quoted, NULL);
}

QTestState *start_machine(const char *format, ...)
{
    g_autofree char *firmware = firmware_option();
    g_autofree char *args = NULL, *all = NULL;
    va_list ap;

    va_start(ap, format);
    args = g_strdup_vprintf(format, ap);
    va_end(ap);
    all = g_strdup_printf("-S -nodefaults -m 32 %s -kernel %s %s", firmware,
                          g_test_get_filename(G_TEST_BUILT, "guest.elf", NULL),
                          args);
    return qtest_init_ext(use_stock_qemu ? "QTEST_STOCK_BINARY" : NULL, all,
                          NULL, true);
}

void start_scenario(QTestState *qts, const char *scenario, unsigned skid)
{
    qtest_memwrite(qts, MAILBOX(scenario), scenario, strlen(scenario) + 1);
    qtest_writel(qts, MAILBOX(skid), skid);
    qtest_qmp_assert_success(qts, "{'execute': 'cont'}");
}

void wait_for_guest(QTestState *qts, uint64_t address, uint32_t at_least)
{
    int64_t deadline = g_get_monotonic_time() + GUEST_TIMEOUT_US;

    while (qtest_readl(qts, address) < at_least) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        g_usleep(1000);
    }
}

char *finish_scenario(QTestState *qts)
{
    GString *text = g_string_new(NULL);
    g_autofree Result *results = NULL;
    uint32_t count;

    qtest_writel(qts, MAILBOX(proceed), UINT32_MAX);
    wait_for_guest(qts, MAILBOX(done), 1);
    count = qtest_readl(qts, MAILBOX(result_count));
    g_assert_cmpuint(count, >, 0);
    g_assert_cmpuint(count, <=, MAILBOX_RESULTS);

    results = g_new(Result, count);
    qtest_bufread(qts, MAILBOX(results), results, count * sizeof(Result));
    for (const Result *r = results; r < results + count; r++) {
        if (r->got != r->want) {
            g_test_message("%s: %s: got 0x%" PRIx64 ", want 0x%" PRIx64,
                           r->subject, r->aspect, r->got, r->want);
            g_test_fail();
        }
        g_string_append_printf(text, "%s: %s: 0x%" PRIx64 "\n", r->subject,
                               r->aspect, r->got);
    }
    return g_string_free(text, false);
}

char *error_from_qemu(const char *args, const char *commands)
{
    g_autofree char *firmware = firmware_option();
    g_autofree char *command = g_strdup_printf(
        "echo '%s\nquit' | timeout -s KILL 120 %s -S -nodefaults "
        "-display none -monitor stdio %s %s",
        commands, g_getenv("QTEST_QEMU_BINARY"), firmware, args);
    const char *argv[] = { "/bin/sh", "-c", command, NULL };
    g_autofree char *errors = NULL;
    int status;

    g_assert_true(g_spawn_sync(NULL, (char **)argv, NULL,
                               G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                               &errors, &status, NULL));
    g_assert_true(WIFEXITED(status));
    g_assert_cmpint(WEXITSTATUS(status), <=, 1);
    return WEXITSTATUS(status) ? g_steal_pointer(&errors) : NULL;
}

QObject *ledger_item(QDict *ledger, const char *path)
{
    g_auto(GStrv) steps = g_strsplit(path, ".", -1);
    QObject *item = QOBJECT(ledger);

    for (char **step = steps; *step && item; step++) {
        QList *list = qobject_to(QList, item);
        const QListEntry *entry = list ? qlist_first(list) : NULL;

        if (!list) {
            item = qdict_get(qobject_to(QDict, item), *step);
            continue;
        }
        for (char digit = '0'; entry && digit < **step; digit++) {
            entry = qlist_next(entry);
        }
        item = entry ? qlist_entry_obj(entry) : NULL;
    }
    return item;
}

uint64_t ledger_figure(QDict *ledger, const char *path)
{
    QNum *number = qobject_to(QNum, ledger_item(ledger, path));

    g_assert_nonnull(number);
    return qnum_get_uint(number);
}

static uint64_t sum_over(QDict *ledger, const char *list, const char *path)
{
    const QListEntry *entry;
    uint64_t sum = 0;

    QLIST_FOREACH_ENTRY(qdict_get_qlist(ledger, list), entry) {
        sum += ledger_figure(qobject_to(QDict, qlist_entry_obj(entry)), path);
    }
    return sum;
}

void check_ledger(QDict *ledger)
{
    static const struct {
        const char *path;
        int side;               /* of the sum rule */
    } figures[] = {
        { "overflows" }, { "pmi.raised" }, { "pmi.delivered" },
        { "pebs.collisions" }, { "pebs.triggered", 1 }, { "pebs.injected", 1 },
        { "pebs.written", -1 }, { "pebs.merged", -1 },
        { "pebs.lost-buffer-full", -1 }, { "pebs.lost-unmapped", -1 },
        { "pebs.lost-injected", -1 }, { "pebs.lost-suppressed", -1 },
    };
    QDict *total = qdict_get_qdict(ledger, "total");
    int64_t balance = 0;

    g_assert_cmpuint(ledger_figure(ledger, "version"), ==, 1);
    for (unsigned i = 0; i < ARRAY_SIZE(figures); i++) {
        uint64_t figure = ledger_figure(total, figures[i].path);

        g_assert_cmpuint(sum_over(ledger, "cpus", figures[i].path), ==, figure);
        g_assert_cmpuint(sum_over(ledger, "events", figures[i].path), ==,
                         figure);
        balance += figures[i].side * figure;
    }
    g_assert_cmpint(balance, ==, 0);
}

QDict *query_ledger(QTestState *qts)
{
    QDict *ledger =
        qtest_qmp_assert_success_ref(qts, "{'execute': 'query-vpmu'}");

    check_ledger(ledger);
    return ledger;
}

static void remove_scratch_file(void *path)
{
    unlink(path);
    g_free(path);
}

const char *scratch_file(const char *name)
{
    g_autofree char *template = g_strconcat("vpmu-XXXXXX-", name, NULL);
    char *path;

    close(g_file_open_tmp(template, &path, NULL));
    g_test_queue_destroy(remove_scratch_file, path);
    return path;
}

bool wait_for_migration(QTestState *qts)
{
    int64_t deadline = g_get_monotonic_time() + GUEST_TIMEOUT_US;

    for (;;) {
        g_autoptr(QDict) reply =
            qtest_qmp_assert_success_ref(qts, "{'execute': 'query-migrate'}");
        const char *status = qdict_get_try_str(reply, "status");

        if (!g_strcmp0(status, "completed") || !g_strcmp0(status, "failed")) {
            return g_str_equal(status, "completed");
        }
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        g_usleep(1000);
    }
}

void save_machine(QTestState *qts, const char *uri)
{
    qtest_qmp_assert_success(qts, "{'execute': 'stop'}");
    qtest_qmp_assert_success(qts, "{'execute': 'migrate',"
                             " 'arguments': {'uri': %s}}", uri);
    g_assert_true(wait_for_migration(qts));
    qtest_quit(qts);
}

QTestState *start_loading(const char *args, const char *uri)
{
    QTestState *qts = start_machine("-incoming defer %s", args);

    qtest_qmp_assert_success(qts, "{'execute': 'migrate-incoming', 'arguments':"
                             " {'uri': %s, 'exit-on-error': false}}", uri);
    return qts;
}

QTestState *load_machine(const char *args, const char *uri)
{
    QTestState *qts = start_loading(args, uri);

    g_assert_true(wait_for_migration(qts));
    return qts;
}

void await_progress(QTestState *qts, uint64_t address, uint32_t by)
{
    wait_for_guest(qts, address, qtest_readl(qts, address) + by);
}

char *scratch_uri(void)
{
    return g_strconcat("file:", scratch_file("stream"), NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    /* Only the rig of tests/kvm sets this. */
    if (g_getenv("VPMU_TEST_KVM")) {
        add_life_tests(true);
        add_sample_tests(true);
    } else {
        add_oracle_tests();
        add_form_tests();
        add_device_tests();
        add_life_tests(false);
        add_migration_tests();
        add_sample_tests(false);
    }
    return g_test_run();
}
