/* SPDX-License-Identifier: GPL-2.0-or-later */

#include "bzimage.h"

#include <asm/bootparam.h>
#include <elf.h>

#include "util.h"

enum { SECTOR = 512 };

/* See Documentation/arch/x86/boot.rst in Linux. */
static const struct setup_header *setup_header(GBytes *image)
{
    const struct boot_params *params =
        g_bytes_get_region(image, sizeof(*params), 0, 1);

    return params && !memcmp(&params->hdr.header, "HdrS", 4) ? &params->hdr
                                                             : NULL;
}

bool bzimage_is_one(GBytes *image)
{
    return setup_header(image);
}

char *bzimage_release(GBytes *image)
{
    enum { LONGEST = 65 };
    const char *version = g_bytes_get_region(
        image, 1, SECTOR + setup_header(image)->kernel_version, LONGEST);

    return g_strdelimit(g_strndup(version ?: "", LONGEST), " ", '\0');
}

GBytes *bzimage_payload(GBytes *image)
{
    const struct setup_header *header = setup_header(image);
    gsize start = (header->setup_sects + 1ul) * SECTOR + header->payload_offset;
    gsize size = header->payload_length;
    const char *data = g_bytes_get_region(image, 1, start, size);

    if (!data || size < sizeof(guint32)) {
        return NULL;
    }
    /* The build appends the unpacked size, which only gzip has by itself. */
    if (memcmp(data, "\x1f\x8b", 2)) {
        size -= sizeof(guint32);
    }
    return g_bytes_new_from_bytes(image, start, size);
}

bool bzimage_payload_has_pvh(int fd)
{
    /* The type and owner of the note XEN_ELFNOTE_PHYS32_ENTRY. */
    static const char note[] = "\x12\0\0\0Xen";
    g_autofree char *path = descriptor_path(fd);
    g_autoptr(GBytes) file = map_file(path);
    const Elf64_Ehdr *elf = g_bytes_get_region(file, sizeof(*elf), 0, 1);
    const Elf64_Phdr *segments = NULL;

    if (elf && !memcmp(elf->e_ident, ELFMAG, SELFMAG)) {
        segments = g_bytes_get_region(file, sizeof(*segments), elf->e_phoff,
                                      elf->e_phnum);
    }
    for (int i = 0; segments && i < elf->e_phnum; i++) {
        const void *data = g_bytes_get_region(file, 1, segments[i].p_offset,
                                              segments[i].p_filesz);

        if (segments[i].p_type == PT_NOTE && data &&
            memmem(data, segments[i].p_filesz, note, sizeof(note))) {
            return true;
        }
    }
    return false;
}

bool bzimage_payload_has_kasan(int fd)
{
    static const char message[] = "KernelAddressSanitizer initialized";
    g_autofree char *path = descriptor_path(fd);
    g_autoptr(GBytes) file = map_file(path);

    return memmem(g_bytes_get_data(file, NULL), g_bytes_get_size(file), message,
                  strlen(message));
}
