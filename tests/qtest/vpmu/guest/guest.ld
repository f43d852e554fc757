/* SPDX-License-Identifier: GPL-2.0-or-later */
ENTRY(entry)
SECTIONS
{
    . = 0x100000;
    .note : { *(.note.pvh) }
    .text : { *(.text*) }
    .data : { *(.rodata*) *(.data*) }
    .cases ALIGN(8) : { cases_begin = .; *(.cases) cases_end = .; }
    .bss : { *(.bss*) *(COMMON) }
    /* Released samples contain these addresses. */
    .pinned 0x800000 : {
        *(.pinned.code)
        . = 0x1000; *(.pinned.pml4)
        . = 0x2000; *(.pinned.ds)
        . = 0x3000; *(.pinned.pebs)
        . = 0x4000;
    }
    /DISCARD/ : { *(.note*) *(.eh_frame) }
}
