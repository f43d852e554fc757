/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each instruction form that TCG executes must count as Zydis describes it.
 */

#include "qemu/osdep.h"
#include "forms.h"
#include "harness.h"
#include "qemu/cutils.h"

#define TABLE(field) (FORM_TABLE_ADDRESS + offsetof(FormTable, field))

/* The qtest protocol takes quadratic time for a long line. */
#define FORMS_PER_WRITE 256

typedef struct CodeSize {
    unsigned bits;
    unsigned min_form_count, min_mnemonic_count;
} CodeSize;

static const CodeSize code_sizes[] = {
    { 64, 65000, 975 }, { 32, 42000, 965 }, { 16, 42000, 955 },
};

static Measurement *measure_forms(GArray *forms)
{
    /* Every instruction that TCG has, and a PMU with PEBS. */
    QTestState *qts = start_machine(
        "-accel tcg -m 128 -cpu max,vendor=GenuineIntel,svm=off "
        "-device vpmu,profile=skylake");
    Measurement *measurements = g_new(Measurement, forms->len);
    SystemRegisters system;

    start_scenario(qts, "forms", 0);
    wait_for_guest(qts, MAILBOX(checkpoint), 1);
    qtest_bufread(qts, TABLE(system), &system, sizeof(system));
    g_assert_cmpuint(forms->len, <=, MAX_FORMS);
    for (unsigned i = 0; i < forms->len; i++) {
        set_up_form(&g_array_index(forms, Form, i), &system);
    }
    for (unsigned i = 0; i < forms->len; i += FORMS_PER_WRITE) {
        qtest_bufwrite(qts, TABLE(forms) + i * sizeof(Form),
                       &g_array_index(forms, Form, i),
                       MIN(forms->len - i, FORMS_PER_WRITE) * sizeof(Form));
    }
    qtest_writel(qts, TABLE(form_count), forms->len);
    qtest_writel(qts, MAILBOX(proceed), 1);
    wait_for_guest(qts, MAILBOX(done), 1);
    qtest_bufread(qts, TABLE(measurements), measurements,
                  forms->len * sizeof(Measurement));
    qtest_quit(qts);
    return measurements;
}

static void compare_value(const Form *form, const Decoded *decoded,
                          const char *name, uint64_t actual, uint64_t expected)
{
    g_autoptr(GString) bytes = NULL;

    if (actual == expected) {
        return;
    }
    bytes = qemu_hexdump_line(NULL, form->code, form->length, 1, 0);
    g_test_message("%s: %s is 0x%" PRIx64 ", expected 0x%" PRIx64 " (%s)",
                   ZydisMnemonicGetString(decoded->insn.mnemonic), name, actual,
                   expected, bytes->str);
    g_test_fail();
}

static void compare_form(const Form *form, const Decoded *decoded,
                         const Measurement *actual)
{
    static const char *const names[ACCESS_KINDS][3] = {
        { "loads", "load records", "load address" },
        { "stores", "store records", "store address" },
    };
    Expectation expected = get_expectation(form, decoded);

    compare_value(form, decoded, "instructions", actual->insns, 1);
    if (actual->insns != 1) {
        return;
    }
    compare_value(form, decoded, "branches", actual->branches,
                  expected.is_branch);
    compare_value(form, decoded, "conditional branches", actual->conds,
                  expected.is_conditional);
    for (unsigned kind = 0; kind < ACCESS_KINDS; kind++) {
        compare_value(form, decoded, names[kind][0], actual->accesses[kind],
                      expected.accesses[kind]);
        compare_value(form, decoded, names[kind][1],
                      actual->record_counts[kind], expected.accesses[kind]);
        compare_value(form, decoded, names[kind][2], actual->addresses[kind],
                      expected.addresses[kind]);
    }
}

static void test_forms(const void *data)
{
    const CodeSize *size = data;
    g_autoptr(GArray) forms = g_array_new(false, false, sizeof(Form));
    g_autoptr(GHashTable) mnemonics = g_hash_table_new(NULL, NULL);
    g_autofree Measurement *measurements = NULL;
    unsigned compared_count = 0;

    enumerate_forms(forms, size->bits, 3);
    enumerate_forms(forms, size->bits, 0);
    measurements = measure_forms(forms);
    for (unsigned i = 0; i < forms->len; i++) {
        const Form *form = &g_array_index(forms, Form, i);
        Decoded decoded;

        /* TCG lacks it.  Any other fault is a failure. */
        if (measurements[i].is_undefined && !measurements[i].insns) {
            continue;
        }
        g_assert_true(decode_form(form, &decoded));
        compare_form(form, &decoded, &measurements[i]);
        g_hash_table_add(mnemonics, GUINT_TO_POINTER(decoded.insn.mnemonic));
        compared_count++;
    }
    g_test_message("compared %u of %u forms, with %u mnemonics", compared_count,
                   forms->len, g_hash_table_size(mnemonics));
    g_assert_cmpuint(compared_count, >=, size->min_form_count);
    g_assert_cmpuint(g_hash_table_size(mnemonics), >=,
                     size->min_mnemonic_count);
}

void add_form_tests(void)
{
    for (unsigned i = 0; i < ARRAY_SIZE(code_sizes); i++) {
        g_autofree char *path =
            g_strdup_printf("vpmu/forms/%u-bit", code_sizes[i].bits);

        qtest_add_data_func(path, &code_sizes[i], test_forms);
    }
}
