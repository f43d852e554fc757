/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Messages that a terminal shows as they are, whatever bytes they quote.
 */

#ifndef TOOLS_ONE_LINE_H
#define TOOLS_ONE_LINE_H

#include <ctype.h>
#include <string.h>

/* Changes @text, and returns it. */
static inline char *as_one_line(char *text)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1])) {
        text[--length] = '\0';
    }
    for (char *c = text; *c; c++) {
        if (iscntrl((unsigned char)*c)) {
            *c = ' ';
        }
    }
    return text;
}

#endif
