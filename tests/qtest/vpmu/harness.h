/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Starting QEMU, with or without the tiny guest, and reading what came of it.
 */

#ifndef TESTS_VPMU_HARNESS_H
#define TESTS_VPMU_HARNESS_H

#include "libqtest.h"
#include "mailbox.h"
#include "qobject/qdict.h"
#include "qobject/qlist.h"

#define GUEST_TIMEOUT_US (120 * G_USEC_PER_SEC)
#define MAILBOX(field) (MAILBOX_ADDRESS + offsetof(Mailbox, field))

/* Whether machines that start now are built without the overlay. */
extern bool use_stock_qemu;

/* A paused machine with the guest loaded. */
G_GNUC_PRINTF(1, 2) QTestState *start_machine(const char *format, ...);
void start_scenario(QTestState *qts, const char *scenario, unsigned skid);

void wait_for_guest(QTestState *qts, uint64_t address, uint32_t at_least);
void await_progress(QTestState *qts, uint64_t address, uint32_t by);

/* Let the guest finish, check each result, and return them all as text. */
char *finish_scenario(QTestState *qts);

/* Give a paused QEMU HMP @commands and then quit.  NULL if it ends well. */
char *error_from_qemu(const char *args, const char *commands);

/* The ledger, once its sum rules have been checked. */
QDict *query_ledger(QTestState *qts);
void check_ledger(QDict *ledger);
/* @path is like "total.pebs.written"; a number indexes a list. */
QObject *ledger_item(QDict *ledger, const char *path);
uint64_t ledger_figure(QDict *ledger, const char *path);

/* A file name that stays valid until the test case ends. */
const char *scratch_file(const char *name);
char *scratch_uri(void);

/* Save a machine and end it; start one from what was saved. */
void save_machine(QTestState *qts, const char *uri);
QTestState *load_machine(const char *args, const char *uri);
QTestState *start_loading(const char *args, const char *uri);
/* Returns whether it succeeded. */
bool wait_for_migration(QTestState *qts);

void add_device_tests(void);
void add_form_tests(void);
void add_life_tests(bool kvm);
void add_migration_tests(void);
void add_oracle_tests(void);
void add_sample_tests(bool kvm);

#endif
