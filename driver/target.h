/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_TARGET_H
#define PMC_TARGET_H

#include "context.h"

void pmc_target_init(struct pmc_target *target, struct task_struct *task);

/* These need the target's lock, with interrupts off. */
void pmc_target_load(struct pmc_target *target);
void pmc_target_save(struct pmc_target *target);
void pmc_target_sync(struct pmc_target *target);
void pmc_target_add(struct pmc_target *target, struct pmc_context *context);
void pmc_target_remove(struct pmc_context *context);
struct pmc_context *pmc_target_find(const struct pmc_target *target,
				    const struct pmc_ledger *ledger);

/* These act on the targets that are loaded on this CPU, with interrupts off. */
void pmc_targets_sync(void);
void pmc_targets_pause(void);
void pmc_targets_resume(void);

/* This CPU's timer, from its hotplug callbacks. */
void pmc_timer_enable(void);
void pmc_timer_disable(void);
void pmc_timers_init(void);

#endif /* PMC_TARGET_H */
