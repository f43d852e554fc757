/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Each verb gets the arguments that follow its name, ended by NULL.
 */

#ifndef VPMU_CTL_VERBS_H
#define VPMU_CTL_VERBS_H

#include <glib.h>
#include <stdbool.h>

/* main.c: the argument of --connect, or NULL for libvirt's default. */
extern const char *connect_uri;

/* main.c: said on stderr at the end, on the error's line if there is one. */
extern const char *closing_remark;

/* What a verb needs, in words for the error: NEEDS("a domain", "a spec"). */
#define NEEDS(...) ((const char *const[]) { __VA_ARGS__, NULL })
#define NEEDS_NOTHING NEEDS(NULL)

/*
 * main.c: take the verb's @options, which may be NULL, out of @args. Returns
 * the operands: one for each of @needs, and up to @optional more.
 */
char **parse_verb(char **args, const GOptionEntry *options,
                  const char *const *needs, unsigned optional, GError **error);

/* audit-verb.c */
bool audit_file(char **args, GError **error);

/* catalog.c */
bool list_profiles(char **args, GError **error);
bool list_events(char **args, GError **error);

/* check-host.c */
bool check_host(char **args, GError **error);

/* edit-verbs.c */
bool enable_domain(char **args, GError **error);
bool disable_domain(char **args, GError **error);

/* monitor-verbs.c */
bool print_ledger(char **args, GError **error);
bool inject_faults(char **args, GError **error);

/* shape-verbs.c */
bool show_domain(char **args, GError **error);
bool compare_domains(char **args, GError **error);

#endif
