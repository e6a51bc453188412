/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_LEDGER_H
#define PMC_LEDGER_H

#include "context.h"

struct pmc_ledger *pmc_ledger_create(const struct pmc_config *config,
				     const struct pmc_event *events, struct pmc_quota *quota,
				     struct pmc_refusal *refusal);
void pmc_ledger_destroy(struct pmc_ledger *ledger);
void pmc_ledger_start(struct pmc_ledger *ledger);
void pmc_ledger_stop(struct pmc_ledger *ledger);

/* The set's mutex serialises these. */
void pmc_ledger_reset(struct pmc_ledger *ledger);
void pmc_ledger_read(struct pmc_ledger *ledger);
void pmc_ledger_drop_exits(struct pmc_ledger *ledger, u32 count);

void pmc_ledger_sync(struct pmc_ledger *ledger);

/* A context's memory is charged to its ledger's quota. */
bool pmc_ledger_charge_context(struct pmc_ledger *ledger);
void pmc_ledger_free_context(struct pmc_context *context);

#endif /* PMC_LEDGER_H */
