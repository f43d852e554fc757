/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The device's section of a stream, as each release wrote it, and damaged.
 * With VPMU_WRITE_SAMPLES set, a test first writes its sample if it is missing.
 */

#include "qemu/osdep.h"
#include <zlib.h>
#include "harness.h"

#define MACHINE "-accel tcg -cpu Skylake-Client,check=off -device vpmu"
#define NAME "\4vpmu"

enum { SECTION_FOOTER = 0x7e, SECTION_HEAD = 5, LAST_VERSION = 3 };

typedef struct Continuation {
    const char *name, *scenario, *machine;
    struct {
        const char *path;
        uint64_t value;
    } figures[3];
    bool kvm;
} Continuation;

static const Continuation continuations[] = {
    { "models", "continue-models", "-cpu Icelake-Server-v4" },
    { "architectural", "continue-architectural", "-cpu ClearwaterForest",
      { { "total.pebs.written", 3 } } },
    { "bts", "continue-bts", "-cpu Skylake-Client",
      { { "total.bts.written", 30 }, { "total.bts.lost-buffer-full", 12 } } },
    { "topdown", "continue-topdown", "-cpu SapphireRapids" },
    { "ibs", "continue-ibs", "-cpu EPYC-Genoa",
      { { "total.pmi.delivered", 2 } } },
    { "kvm-profile", "continue-pebs", "-cpu Haswell -global vpmu.profile=kvm",
      { { "total.pebs.written", 3 } } },
    { "kvm-clock", "continue-clock",
      "-cpu Haswell,vendor=GenuineIntel -global vpmu.source=clock",
      { { "total.pebs.written", 6 } }, .kvm = true },
};

/* The file may be compressed with gzip. */
static GString *read_file(const char *path)
{
    GString *data = g_string_new(NULL);
    gzFile file = gzopen(path, "rb");
    char block[65536];
    int len;

    g_assert_nonnull(file);
    while ((len = gzread(file, block, sizeof(block))) > 0) {
        g_string_append_len(data, block, len);
    }
    g_assert_cmpint(gzclose(file), ==, Z_OK);
    return data;
}

static char *get_sample_path(unsigned profile_version, const char *name)
{
    return g_strdup_printf("%s/version-%u-%s.state.gz",
                           g_getenv("VPMU_SAMPLES"), profile_version, name);
}

static void write_missing_sample(const char *path, const char *data, size_t len)
{
    gzFile file = g_getenv("VPMU_WRITE_SAMPLES") ? gzopen(path, "wbx9") : NULL;

    if (file) {
        g_assert_cmpint(gzwrite(file, data, len), ==, len);
        g_assert_cmpint(gzclose(file), ==, Z_OK);
    }
}

static GString *stream_of(QTestState *qts)
{
    g_autofree char *uri = scratch_uri();

    save_machine(qts, uri);
    return read_file(uri + strlen("file:"));
}

/* A section starts with its type and number, which its footer repeats. */
static char *find_section(const GString *stream, size_t *len)
{
    char *start =
        memmem(stream->str, stream->len, NAME, strlen(NAME)) - SECTION_HEAD;
    char footer[SECTION_HEAD];

    memcpy(footer, start, sizeof(footer));
    footer[0] = SECTION_FOOTER;
    *len = (char *)memmem(start, stream->str + stream->len - start, footer,
                          sizeof(footer)) + sizeof(footer) - start;
    return start;
}

static GString *make_sample(void)
{
    QTestState *qts = start_machine(MACHINE ",faults=pebs-drop:every=10");
    g_autoptr(GString) stream = NULL;
    const char *section;
    size_t len;

    start_scenario(qts, "leave-state", 0);
    g_free(finish_scenario(qts));
    stream = stream_of(qts);
    section = find_section(stream, &len);
    return g_string_new_len(section, len);
}

/* Returns the URI of a copy of @original whose section is @sample. */
static char *replace_section(const GString *original, const GString *sample)
{
    g_autoptr(GString) stream = g_string_new_len(original->str, original->len);
    size_t len, at = find_section(stream, &len) - stream->str;
    char *uri = scratch_uri();

    g_string_insert_len(g_string_erase(stream, at, len), at, sample->str,
                        sample->len);
    g_assert_true(g_file_set_contents_full(uri + strlen("file:"), stream->str,
                                           stream->len, 0, 0600, NULL));
    return uri;
}

/* The stream of a machine that has yet to boot, with @sample in it. */
static char *uri_of(const GString *sample)
{
    static GString *unbooted;

    unbooted = unbooted ?: stream_of(start_machine(MACHINE));
    return replace_section(unbooted, sample);
}

static void check_sample(const GString *sample, unsigned profile_version)
{
    g_autofree char *uri = uri_of(sample);
    QTestState *qts = load_machine(MACHINE, uri);
    g_autoptr(QDict) ledger = query_ledger(qts);

    g_assert_cmpuint(ledger_figure(ledger, "profile-version"), ==,
                     profile_version);
    g_assert_cmpuint(ledger_figure(ledger, "total.pebs.triggered"), ==, 57);
    g_assert_cmpuint(ledger_figure(ledger, "total.pebs.written"), ==, 52);
    g_assert_cmpuint(ledger_figure(ledger, "faults.0.fired"), ==, 5);
    g_assert_cmpuint(ledger_figure(ledger, "warnings.0.count"), ==, 1);
    qtest_writel(qts, MAILBOX(profile_version), profile_version);
    start_scenario(qts, "find-state", 0);
    g_free(finish_scenario(qts));
    qtest_quit(qts);
}

static void test_released(void)
{
    for (unsigned version = 1; version <= LAST_VERSION; version++) {
        g_autofree char *path = get_sample_path(version, "registers");
        g_autoptr(GString) sample = NULL;

        if (version == LAST_VERSION) {
            g_autoptr(GString) current = make_sample();

            write_missing_sample(path, current->str, current->len);
        }
        sample = read_file(path);
        check_sample(sample, version);
    }
}

static void wait_for_halt(QTestState *qts)
{
    int64_t deadline = g_get_monotonic_time() + GUEST_TIMEOUT_US;

    wait_for_guest(qts, MAILBOX(checkpoint), 1);
    for (;;) {
        g_autofree char *registers = qtest_hmp(qts, "info registers");

        if (strstr(registers, "HLT=1")) {
            return;
        }
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        g_usleep(1000);
    }
}

/* The guest's RAM is from this run, and all of the PMU from the sample. */
static void test_continuation(const void *data)
{
    const Continuation *test = data;
    g_autofree char *path = get_sample_path(2, test->name);
    g_autofree char *machine = g_strdup_printf(
        "-machine pc-i440fx-10.0 -accel %s -global x86_64-cpu.check=off "
        "-device vpmu %s", test->kvm ? "kvm" : "tcg", test->machine);
    QTestState *qts =
        start_machine("%s -global vpmu.profile-version=2", machine);
    g_autoptr(GString) stream = NULL, sample = NULL;
    g_autoptr(QDict) ledger = NULL;
    g_autofree char *uri = NULL;
    const char *section;
    size_t len;

    start_scenario(qts, test->scenario, 0);
    wait_for_halt(qts);
    stream = stream_of(qts);
    section = find_section(stream, &len);
    write_missing_sample(path, section, len);

    sample = read_file(path);
    uri = replace_section(stream, sample);
    qts = load_machine(machine, uri);
    qtest_qmp_assert_success(qts, "{'execute': 'cont'}");
    qtest_qmp_assert_success(qts, "{'execute': 'inject-nmi'}");
    g_free(finish_scenario(qts));
    ledger = query_ledger(qts);
    for (unsigned i = 0; test->figures[i].path; i++) {
        g_assert_cmpuint(ledger_figure(ledger, test->figures[i].path), ==,
                         test->figures[i].value);
    }
    qtest_quit(qts);
}

/* QEMU must refuse each, or else run on. */
static void test_damaged(void)
{
    g_autoptr(GString) sample = make_sample();
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    unsigned outcomes[2] = { };

    for (unsigned i = 0; i < 100; i++) {
        g_autoptr(GString) damaged = g_string_new_len(sample->str, sample->len);
        size_t at = g_rand_int_range(rand, 0, sample->len);
        g_autofree char *uri = NULL;
        QTestState *qts;
        bool loaded;

        /* Most of it is padding, so every other time go on to some data. */
        while (i % 2 && at < sample->len - 1 && !sample->str[at]) {
            at++;
        }
        damaged->str[at] ^= g_rand_int_range(rand, 1, 256);
        uri = uri_of(damaged);
        qts = start_loading(MACHINE " 2>/dev/null", uri);
        loaded = wait_for_migration(qts);
        outcomes[loaded]++;
        if (loaded) {
            start_scenario(qts, "plain", 0);
            await_progress(qts, MAILBOX(measured), 1);
        }
        qtest_qmp_assert_success(qts, "{'execute': 'query-vpmu'}");
        qtest_quit(qts);
    }
    g_assert_cmpuint(outcomes[false], >, 0);
    g_assert_cmpuint(outcomes[true], >, 0);
}

/* A stream must not reach the terminal of whoever loads it. */
static void test_hostile_text(void)
{
    g_autoptr(GString) sample = make_sample();
    g_autofree char *log_uri = scratch_uri();
    const char *log = log_uri + strlen("file:");
    g_autofree char *quoted = g_shell_quote(log);
    g_autofree char *machine = g_strconcat(MACHINE " 2>", quoted, NULL);
    g_autoptr(GString) said = NULL;
    g_autofree char *uri = NULL;
    QTestState *qts;

    *(char *)memmem(sample->str, sample->len, "pebs-drop", 9) = '\033';
    uri = uri_of(sample);
    qts = start_loading(machine, uri);
    g_assert_false(wait_for_migration(qts));
    qtest_quit(qts);
    said = read_file(log);
    g_assert_nonnull(strstr(said->str, "\\033ebs-drop"));
    g_assert_null(strchr(said->str, '\033'));
}

void add_sample_tests(bool kvm)
{
    for (unsigned i = 0; i < ARRAY_SIZE(continuations); i++) {
        g_autofree char *path =
            g_strconcat("vpmu/samples/", continuations[i].name, NULL);

        if (continuations[i].kvm == kvm) {
            qtest_add_data_func(path, &continuations[i], test_continuation);
        }
    }
    if (kvm) {
        return;
    }
    qtest_add_func("vpmu/samples/damaged", test_damaged);
    qtest_add_func("vpmu/samples/hostile-text", test_hostile_text);
    qtest_add_func("vpmu/samples/released", test_released);
}
