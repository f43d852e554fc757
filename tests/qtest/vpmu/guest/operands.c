/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The data addresses in PEBS records, and operands that cross a page boundary.
 */

#include "guest.h"

/* From the first record of @counter for the instruction at @ip; or -1. */
static int64_t find_data_offset(const void *ip, unsigned counter)
{
    for (unsigned i = 0; i < records_held(); i++) {
        const uint64_t *record = record_at(i);

        if (record[RECORD_EVENTING_IP] == (uintptr_t)ip &&
            (record[RECORD_STATUS] & BIT(counter))) {
            return record[RECORD_DATA_ADDRESS] - SCRATCH;
        }
    }
    return -1;
}

/* The second page is mapped to the first one's RAM. */
static void store_x87_across_pages(void)
{
    const uint8_t *start = (uint8_t *)WINDOW + 0x2000, *end = start + 4096;

    reset_machine();
    map_page_to((uintptr_t)end, window_ptes[2], 0);
    for (unsigned split = 1; split < 10; split++) {
        static const uint8_t value[10] = { 1, 2, 3, 4, 5, 6, 7, 0x88, 9, 10 };
        unsigned wrong_count = 0;

        memset((void *)start, 0, 4096);
        asm volatile("fninit; fldt (%0); fstpt (%1)"
                     : : "r"(value), "r"(end - split) : "memory");
        for (unsigned i = 0; i < sizeof(value); i++) {
            wrong_count += (end - split)[i] != value[i];
        }
        expect("x87 across pages", "wrong bytes", wrong_count, 0);
    }
}

void test_operands(void)
{
    for (const OperandCase *c = operand_cases; c < operand_cases_end; c++) {
        reset_pmu();
        /* A lower counter of another kind must not hide the addresses. */
        set_precise_counter(0, EVENT_INSNS | SELECT_USER, 1);
        set_precise_counter(1, EVENT_STORES | SELECT_USER, 1);
        set_precise_counter(2, EVENT_LOADS | SELECT_USER, 1);
        run_counted(c->code);
        expect(c->name, "traps", traps.count, 0);
        expect(c->name, "store", find_data_offset(c->ip, 1), c->store_offset);
        expect(c->name, "load", find_data_offset(c->ip, 2), c->load_offset);
    }
    store_x87_across_pages();
}
