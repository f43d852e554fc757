/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's page tables.  KVM_TRANSLATE would not do: it calls every page
 * writable, and under SMAP it finds no user code.
 */

#include "hw/vpmu/kvm.h"

#define CR0_WP VPMU_BIT(16)
#define CR0_PG VPMU_BIT(31)
#define CR4_PSE VPMU_BIT(4)
#define CR4_PAE VPMU_BIT(5)
#define CR4_LA57 VPMU_BIT(12)
#define EFER_LMA VPMU_BIT(10)

#define PTE_PRESENT VPMU_BIT(0)
#define PTE_WRITABLE VPMU_BIT(1)
#define PTE_LARGE VPMU_BIT(7)
#define PTE_ADDRESS VPMU_BITS(51, PAGE_SHIFT)
#define PAGE_SHIFT 12

typedef struct Mode {
    unsigned levels;
    unsigned index_bits, entry_bytes;
    unsigned large_levels;      /* bitmaps, in which the page table is bit 0 */
    unsigned rights_levels;
    uint64_t root_bits;
} Mode;

static Mode mode_of(const struct kvm_sregs *sregs)
{
    if (sregs->efer & EFER_LMA) {
        return (Mode) {
            sregs->cr4 & CR4_LA57 ? 5 : 4, 9, 8, 0x6, 0x1f, PTE_ADDRESS
        };
    }
    if (sregs->cr4 & CR4_PAE) {
        return (Mode) { 3, 9, 8, 0x2, 0x3, VPMU_BITS(31, 5) };
    }
    return (Mode) {
        2, 10, 4, sregs->cr4 & CR4_PSE ? 0x2 : 0, 0x3, VPMU_BITS(31, PAGE_SHIFT)
    };
}

bool vpmu_translate(VPMUCore *core, VPMUReadPhysical *read,
                    const struct kvm_sregs *sregs, bool is_write,
                    uint64_t *addr)
{
    const Mode mode = mode_of(sregs);
    uint64_t linear = sregs->efer & EFER_LMA ? *addr : (uint32_t)*addr;
    uint64_t table = sregs->cr3 & mode.root_bits;
    unsigned level = mode.levels, shift = PAGE_SHIFT + level * mode.index_bits;
    int64_t top = (int64_t)linear >> (shift - 1);

    if (!(sregs->cr0 & CR0_PG)) {
        *addr = linear;
        return true;
    }
    if ((sregs->efer & EFER_LMA) && top != 0 && top != -1) {
        return false;
    }
    is_write &= (sregs->cr0 & CR0_WP) != 0;
    while (level--) {
        uint64_t entry = 0, index;

        shift -= mode.index_bits;
        index = linear >> shift & VPMU_BITS(mode.index_bits - 1, 0);
        if (!read(core, table + index * mode.entry_bytes, &entry,
                  mode.entry_bytes) || !(entry & PTE_PRESENT) ||
            (is_write && (mode.rights_levels >> level & 1) &&
             !(entry & PTE_WRITABLE))) {
            return false;
        }
        table = entry & PTE_ADDRESS;
        if ((mode.large_levels >> level & 1) && (entry & PTE_LARGE)) {
            break;
        }
    }
    *addr = (table >> shift << shift) | (linear & VPMU_BITS(shift - 1, 0));
    return true;
}
