/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_ATTACH_H
#define PMC_ATTACH_H

#include "sharing.h"

int pmc_check_rights(const struct pmc_ledger *ledger, bool privileged, struct pmc_refusal *refusal);
int pmc_attach(struct pmc_holder *holder, struct pmc_attach *request);
void pmc_detach_all(struct pmc_ledger *ledger);

#endif /* PMC_ATTACH_H */
