/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The libFuzzer target for the audit.  An input that starts with a brace is a
 * ledger, and any other a perf.data file; the other file is a valid one.
 */

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "audit.h"
#include "fuzz.h"

static int input_fd;
static char *input_path, *valid_recording;
static JsonNode *valid_ledger;

/* VPMU_FUZZ_SEEDS is the output directory of tests/audit/formats.py. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *seeds = getenv("VPMU_FUZZ_SEEDS");
    g_autofree char *ledger_path = g_build_filename(seeds, "ledger", NULL);

    input_fd = memfd_create("input", 0);
    input_path = g_strdup_printf("/proc/self/fd/%d", input_fd);
    valid_recording = g_build_filename(seeds, "recording-0", NULL);
    valid_ledger = audit_load_ledger(ledger_path, NULL);
    g_assert_nonnull(valid_ledger);
    return 0;
}

static void check_audit(const char *recording, JsonNode *ledger)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Audit) audit = audit_new(recording, ledger, 0, &error);

    g_assert_true(!audit != !error);
    if (audit) {
        g_autofree char *tables = audit_to_tables(audit);

        g_assert_true(g_utf8_validate(tables, -1, NULL));
        g_assert_null(strchr(tables, '\033'));
        json_node_unref(audit_to_json(audit));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_assert_true(!ftruncate(input_fd, size));
    g_assert_true(pwrite(input_fd, data, size, 0) == (ssize_t)size);
    if (size && *data == '{') {
        g_autoptr(GError) error = NULL;
        g_autoptr(JsonNode) ledger = audit_load_ledger(input_path, &error);

        g_assert_true(!ledger != !error);
        check_audit(valid_recording, ledger);
    } else {
        check_audit(input_path, size % 3 ? valid_ledger : NULL);
    }
    return 0;
}
