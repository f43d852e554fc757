/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The guest's RAM by physical address.  No access here can reach a device.
 */

#include "qemu/osdep.h"
#include "hw/vpmu/vpmu.h"
#include "system/address-spaces.h"
#include "system/memory_cached.h"

/* With no @buf, only look. */
static bool access_ram(uint64_t addr, void *buf, size_t len, bool is_write)
{
    MemoryRegionCache cache;
    /* Only RAM that allows the access gets a pointer. */
    bool is_ram = address_space_cache_init(&cache, &address_space_memory, addr,
                                           len, is_write) == len && cache.ptr;

    if (is_ram && buf && is_write) {
        /* Other vCPUs must see a record before the index that covers it. */
        smp_wmb();
        memcpy(cache.ptr, buf, len);
        address_space_cache_invalidate(&cache, 0, len);
    } else if (is_ram && buf) {
        memcpy(buf, cache.ptr, len);
    }
    address_space_cache_destroy(&cache);
    return is_ram;
}

bool vpmu_read_ram(VPMUCore *core, uint64_t addr, void *buf, size_t len)
{
    return access_ram(addr, buf, len, false);
}

bool vpmu_write_ram(VPMUCore *core, uint64_t addr, const void *buf, size_t len)
{
    return access_ram(addr, (void *)buf, len, true);
}

bool vpmu_is_writable_ram(VPMUCore *core, uint64_t addr, size_t len)
{
    return access_ram(addr, NULL, len, true);
}
