/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reports the trouble that the device's ledger tells of. */

#ifndef VPMU_RUN_LEDGER_H
#define VPMU_RUN_LEDGER_H

#include <json-glib/json-glib.h>
#include <stdbool.h>

/* Each returns whether there were any. */
bool ledger_report_warnings(JsonNode *ledger);
bool ledger_report_absent_events(JsonNode *ledger);
bool ledger_report_unfired(JsonNode *ledger);

#endif
