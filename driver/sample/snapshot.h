/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SNAPSHOT_H
#define PMC_SNAPSHOT_H

#include "core/context.h"

struct pmc_record_snapshot;

bool pmc_snapshots_allowed(const struct pmc_set *set, struct task_struct *task);
unsigned int pmc_snapshot_take(struct pmc_record_snapshot *snapshot, struct pmc_context *context,
			       struct pt_regs *regs);

#endif /* PMC_SNAPSHOT_H */
