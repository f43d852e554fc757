/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads a ledger's JSON, within limits that JSON-GLib does not have. */

#include <fcntl.h>
#include <unistd.h>

#include "audit.h"
#include "hw/vpmu/util.h"

/* docs/audit.md states these. */
enum {
    MAX_LEDGER_SIZE = 8 << 20,
    MAX_DEPTH = 16,
    MAX_VALUES = 500000,
    MAX_MEMBERS = 256,
};

static bool read_text(const char *path, GString *text, GError **error)
{
    /* A pipe is valid input, but a FIFO with no writer must not block. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    ssize_t count = fd < 0 ? -1 : fcntl(fd, F_SETFL, 0);
    char block[4096];
    bool ok;

    while (count >= 0 && text->len <= MAX_LEDGER_SIZE &&
           (count = read(fd, block, sizeof(block))) > 0) {
        g_string_append_len(text, block, count);
    }
    ok = count >= 0 || VPMU_FAIL(error, "%m");
    if (fd >= 0) {
        close(fd);
    }
    return ok && (text->len <= MAX_LEDGER_SIZE ||
                  VPMU_FAIL(error, "it exceeds the limit of %d MiB",
                            MAX_LEDGER_SIZE >> 20));
}

/* JSON-GLib aborts on some surrogates, and no ledger has any. */
static bool is_valid_escape(const char *text)
{
    if (*text != 'u') {
        return *text && strchr("\"\\/bfnrt", *text);
    }
    for (unsigned i = 1; i <= 4; i++) {
        if (!g_ascii_isxdigit(text[i])) {
            return false;
        }
    }
    return g_ascii_tolower(text[1]) != 'd' || text[2] < '8';
}

/*
 * JSON-GLib recurses for each level, and is quadratic in an object's members.
 * Its comments and single quotes could hide both from this scan, so they fail.
 */
static bool check_limits(const GString *text, GError **error)
{
    unsigned member_counts[MAX_DEPTH + 1] = { };
    unsigned depth = 0, value_count = 0;
    bool in_string = false;

    for (size_t i = 0; i < text->len; i++) {
        char c = text->str[i];

        if (!c || (in_string ? c == '\\' && !is_valid_escape(&text->str[++i])
                             : !!strchr("'/#", c))) {
            return VPMU_FAIL(error, "invalid character at offset %zu", i);
        }
        in_string ^= c == '"';
        if (in_string) {
            continue;
        }
        if (c == '[' || c == '{') {
            if (depth == MAX_DEPTH) {
                return VPMU_FAIL(error, "it exceeds the limit of %d levels of "
                                 "nesting", MAX_DEPTH);
            }
            member_counts[++depth] = 0;
        } else if ((c == ']' || c == '}') && depth) {
            depth--;
        } else if (c == ':' && ++member_counts[depth] > MAX_MEMBERS) {
            return VPMU_FAIL(error, "an object exceeds the limit of %d members",
                             MAX_MEMBERS);
        }
        if (strchr("[{,", c) && ++value_count > MAX_VALUES) {
            return VPMU_FAIL(error, "it exceeds the limit of %d values",
                             MAX_VALUES);
        }
    }
    return true;
}

static bool parse_text(JsonParser *parser, const GString *text, GError **error)
{
    return check_limits(text, error) &&
           json_parser_load_from_data(parser, text->str, text->len, error) &&
           (json_parser_get_root(parser) || VPMU_FAIL(error, "it is empty"));
}

JsonNode *audit_load_ledger(const char *path, GError **error)
{
    g_autoptr(JsonParser) parser = json_parser_new();
    g_autoptr(GString) text = g_string_new(NULL);

    if (!read_text(path, text, error) || !parse_text(parser, text, error)) {
        g_prefix_error(error, "cannot read '%s' as JSON: ", path);
        return NULL;
    }
    return json_node_copy(json_parser_get_root(parser));
}
