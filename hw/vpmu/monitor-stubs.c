/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For system emulators of other targets, which share the QAPI schema.
 */

#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qapi/qapi-commands-vpmu.h"

VpmuLedger *qmp_query_vpmu(Error **errp)
{
    error_setg(errp, "vpmu is available only for x86");
    return NULL;
}

void qmp_vpmu_reset_ledger(Error **errp)
{
    qmp_query_vpmu(errp);
}

void qmp_vpmu_inject(const char *faults, Error **errp)
{
    qmp_query_vpmu(errp);
}
