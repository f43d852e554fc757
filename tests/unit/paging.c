/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The KVM back end's walk of a guest's page tables.
 */

#include "hw/vpmu/kvm.h"
#include "machine.h"

#define PAGING (BIT(31) | BIT(16))
#define PSE BIT(4)
#define PAE BIT(5)
#define LA57 BIT(12)
#define LONG BIT(10)
#define W 2
#define PAGE 0x40000001
#define LARGE (PAGE | 0x80)
#define TABLE(n) (RAM_START + 0x1000 * (n) + 1)
#define FAILS UINT64_MAX

typedef struct Walk {
    uint64_t cr0, cr4, efer, linear;
    /* The entries on the way; each is in the next table. */
    struct {
        unsigned index;
        uint64_t entry;
    } steps[5];
    uint64_t read_from, written_to;
} Walk;

static const Walk walks[] = {
    { 0, 0, 0, 0x100001234, { }, 0x1234, 0x1234 },
    { PAGING, 0, 0, 0xc0402345,
      { { 0x301, TABLE(1) | W | 0x80 }, { 2, PAGE | W } },
      0x40000345, 0x40000345 },
    { PAGING, PSE, 0, 0xc0402345, { { 0x301, LARGE } }, 0x40002345, FAILS },
    { PAGING, PAE, 0, 0xc0202345, { { 3, TABLE(1) }, { 1, LARGE | W } },
      0x40002345, 0x40002345 },
    { PAGING, PAE, LONG, 0xffff808080604321,
      { { 0x101, TABLE(1) | W }, { 2, TABLE(2) }, { 3, TABLE(3) | W },
        { 4, PAGE | W | BIT(63) } }, 0x40000321, FAILS },
    { BIT(31), PAE, LONG, 0x7654321, { { 0, TABLE(1) }, { 0, LARGE } },
      0x47654321, 0x47654321 },
    { PAGING, PAE | LA57, LONG, 0x1000000000010,
      { { 1, TABLE(1) | W }, { 0, TABLE(2) | W }, { 0, LARGE | W } },
      0x40000010, 0x40000010 },
    /* Not canonical, not present, and a table that is not RAM. */
    { PAGING, PAE, LONG, BIT(48), { { 0, TABLE(1) | W }, { 0, LARGE | W } },
      FAILS, FAILS },
    { PAGING, PAE, LONG, 0, { { 0, TABLE(1) | W }, { 0, LARGE - 1 + W } },
      FAILS, FAILS },
    { PAGING, PAE, LONG, 0, { { 0, 0xfee00003 } }, FAILS, FAILS },
};

static uint64_t translate(Machine *m, const Walk *walk, bool is_write)
{
    struct kvm_sregs sregs = {
        .cr0 = walk->cr0, .cr3 = RAM_START | 0x18, .cr4 = walk->cr4,
        .efer = walk->efer,
    };
    uint64_t addr = walk->linear;

    return vpmu_translate(&m->core, m->core.host->read, &sregs, is_write, &addr)
           ? addr : FAILS;
}

static void test_walks(void)
{
    Machine *m = new_machine(vpmu_profile_by_name("generic"));

    for (const Walk *w = walks; w < walks + G_N_ELEMENTS(walks); w++) {
        size_t size = w->cr4 & PAE ? 8 : 4;

        memset(m->ram, 0, sizeof(m->ram));
        for (unsigned i = 0; i < G_N_ELEMENTS(w->steps); i++) {
            memcpy(m->ram + 0x1000 * i + w->steps[i].index * size,
                   &w->steps[i].entry, size);
        }
        g_assert_cmphex(translate(m, w, false), ==, w->read_from);
        g_assert_cmphex(translate(m, w, true), ==, w->written_to);
    }
}

void add_paging_tests(void)
{
    g_test_add_func("/kvm/page-walks", test_walks);
}
