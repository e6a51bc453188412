/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Shortcuts for a thread that measures itself, where the driver's own cost
 * matters most. They apply while a ledger of plain hardware events is alone on
 * the calling thread and has never had another target. Otherwise they change
 * nothing and return false, and the general path does the same work.
 */
#ifndef PMC_SOLO_H
#define PMC_SOLO_H

#include "context.h"

bool pmc_solo_start(struct pmc_ledger *ledger);
bool pmc_solo_stop(struct pmc_ledger *ledger);
bool pmc_solo_read(struct pmc_ledger *ledger);

#endif /* PMC_SOLO_H */
