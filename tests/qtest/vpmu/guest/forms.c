/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Run each form of the test's table alone, and measure it.
 */

#include "guest.h"

#include "../form-table.h"

#define table ((FormTable *)FORM_TABLE_ADDRESS)

#define MSR_SYSENTER_CS  0x174
#define MSR_SYSENTER_EIP 0x176
#define MSR_BNDCFGS      0xd90
#define MSR_LSTAR        0xc0000082

#define CR4_FSGSBASE     BIT(16)
#define CR4_PKE          BIT(22)
#define XCR0_AVX_AND_MPX 0x1f
#define TSS_BUSY         BIT(41)
#define VECTOR_UD        6
#define BOTH_RINGS       (SELECT_USER | SELECT_KERNEL)
#define LARGEST_OPERAND  1024
/* An IRET to a 16-bit stack keeps the upper bits of RSP, so they are zero. */
#define FRAME_ADDRESS    (FORM_IP - 64)

/* The general counters; the first two are the kinds of access. */
enum { BRANCHES = ACCESS_KINDS, CONDS, INSNS, COUNTERS };

static const uint64_t events[] = {
    EVENT_LOADS, EVENT_STORES, EVENT_BRANCHES, EVENT_CONDS
};

static uint64_t descriptors[FIRST_SEGMENT_INDEX + SEGMENT_COUNT];

static void install_exits(void)
{
    for (unsigned vector = 0; vector < 256; vector++) {
        set_trap_handler(vector, vector == VECTOR_UD ? leave_undefined_form
                                                     : leave_form);
    }
    wrmsr(MSR_LSTAR, (uintptr_t)leave_form);
    wrmsr(MSR_SYSENTER_CS, KERNEL_CS);
    wrmsr(MSR_SYSENTER_EIP, (uintptr_t)leave_form);
}

static void prepare_machine(SystemRegisters *system)
{
    struct __attribute__((packed)) {
        uint16_t limit;
        void *base;
    } pointer = { sizeof(descriptors) - 1, descriptors };
    uint64_t *control = system->control;

    install_exits();
    memset((void *)FORM_IP, 0xff, 4096);
    memcpy(descriptors, gdt, TSS + 16);
    asm volatile("lgdt %0" : : "m"(pointer) : "memory");
    asm volatile("mov %%cr0, %0; mov %%cr3, %1; mov %%cr4, %2"
                 : "=r"(control[0]), "=r"(control[3]), "=r"(control[4]));
    control[4] |= CR4_FSGSBASE | CR4_PKE;
    asm volatile("mov %0, %%cr4; xsetbv"
                 : : "r"(control[4]), "a"(XCR0_AVX_AND_MPX), "c"(0), "d"(0));
    /* MPX is on in ring 0.  In ring 3 its instructions are NOPs. */
    wrmsr(MSR_BNDCFGS, 1);
    asm volatile("sgdt %0; sidt %1; str %2" : "=m"(system->gdtr),
                 "=m"(system->idtr), "=m"(system->task));
}

static uint64_t make_descriptor(const Form *form, unsigned segment)
{
    uint64_t type = segment == SEG_CS ? 0x9b : 0x93;
    uint64_t ring = segment == SEG_CS || segment == SEG_SS ? form->ring : 3;
    uint64_t size = form->code_bits == 16 ? 0 :
                    form->code_bits == 64 && segment == SEG_CS ? BIT(53)
                                                               : BIT(54);
    /* TCG's far returns would use the base of SS even in 64-bit code. */
    uint64_t base = form->code_bits == 64 && segment == SEG_SS
                    ? 0 : SEGMENT_BASE(segment);

    return 0x008f00000000ffff | base << 16 | type << 40 | ring << 45 | size;
}

#define LOAD_SEGMENT(name, segment) \
    asm volatile("mov %0, %%" name : : "r"(SEGMENT_SELECTOR(segment, 3)) \
                 : "memory")

/* Returns whether it ended in #UD. */
static bool run_form(const Form *form)
{
    char *source = (char *)(uintptr_t)form->load_address;
    const uint64_t frame[] = {
        FORM_IP, SEGMENT_SELECTOR(SEG_CS, form->ring), 0x3002 /* IOPL 3 */,
        form->registers[REG_SP], SEGMENT_SELECTOR(SEG_SS, form->ring)
    };

    for (unsigned segment = 0; segment < SEGMENT_COUNT; segment++) {
        descriptors[FIRST_SEGMENT_INDEX + segment] =
            make_descriptor(form, segment);
    }
    descriptors[TSS / 8] &= ~TSS_BUSY;
    LOAD_SEGMENT("es", SEG_ES);
    LOAD_SEGMENT("ds", SEG_DS);
    LOAD_SEGMENT("fs", SEG_FS);
    LOAD_SEGMENT("gs", SEG_GS);
    if (source) {
        memset(source, 0, LARGEST_OPERAND);
        memcpy(source, form->operand, sizeof(form->operand));
    }
    *(uint64_t *)FORM_IP = *(const uint64_t *)form->code;
    *(uint64_t *)(FORM_IP + 8) = *(const uint64_t *)(form->code + 8);
    return enter_form(form->registers,
                      memcpy((void *)FRAME_ADDRESS, frame, sizeof(frame)),
                      VECTOR_INDEX);
}

/* @counts has the counters' last values, and gets the new ones. */
static void count_form(const Form *form, uint64_t counts[COUNTERS],
                       const uint64_t overhead[COUNTERS], Measurement *result)
{
    uint8_t *const fields[COUNTERS] = {
        &result->accesses[ACCESS_LOAD], &result->accesses[ACCESS_STORE],
        &result->branches, &result->conds, &result->insns
    };

    result->is_undefined = run_form(form);
    for (unsigned i = 0; i < COUNTERS; i++) {
        uint64_t count = rdmsr(i == INSNS ? MSR_FIXED0 : MSR_PMC0 + i);

        *fields[i] = count - counts[i] - overhead[i];
        counts[i] = count;
    }
}

static void count_forms(void)
{
    /* From the first WRMSR of forms.S to the second, which does not count. */
    static const uint64_t overhead[COUNTERS] = {
        [ACCESS_LOAD] = 5, [BRANCHES] = 2, [INSNS] = 11
    };
    uint64_t counts[COUNTERS] = { };

    reset_pmu();
    wrmsr(MSR_FIXED_CTRL, 3);
    for (unsigned i = 0; i < ARRAY_SIZE(events); i++) {
        set_counter(i, events[i] | BOTH_RINGS, 0);
    }
    for (unsigned i = 0; i < table->form_count; i++) {
        count_form(&table->forms[i], counts, overhead, &table->measurements[i]);
    }
}

static void sample_form(const Form *form, Measurement *result)
{
    unsigned record_count;

    ds.index = ds.base;
    run_form(form);
    record_count = records_held();
    for (unsigned i = 0; i < record_count; i++) {
        const uint64_t *record = record_at(i);

        for (unsigned kind = 0; kind < ACCESS_KINDS; kind++) {
            if (record[RECORD_EVENTING_IP] == FORM_IP &&
                (record[RECORD_STATUS] & BIT(kind))) {
                result->record_counts[kind]++;
                result->addresses[kind] = record[RECORD_DATA_ADDRESS];
            }
        }
    }
}

static void sample_forms(void)
{
    reset_pmu();
    for (unsigned kind = 0; kind < ACCESS_KINDS; kind++) {
        set_precise_counter(kind, events[kind] | BOTH_RINGS, 1);
    }
    for (unsigned i = 0; i < table->form_count; i++) {
        Measurement *result = &table->measurements[i];

        if (result->accesses[ACCESS_LOAD] || result->accesses[ACCESS_STORE]) {
            sample_form(&table->forms[i], result);
        }
    }
}

void test_forms(void)
{
    prepare_machine(&table->system);
    checkpoint(1);
    count_forms();
    sample_forms();
}
