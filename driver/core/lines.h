/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_LINES_H
#define PMC_LINES_H

#include "context.h"

int pmc_lines_compile(struct pmc_ledger *ledger, const struct pmc_event *events, bool allow_absent,
		      struct pmc_refusal *refusal);

#endif /* PMC_LINES_H */
