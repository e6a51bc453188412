/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_TARGET_H
#define PMC_TARGET_H

#include <linux/hrtimer.h>

#include "context.h"

/**
 * struct pmc_cpu_targets - what one CPU has loaded; only it looks, with interrupts off
 * @loaded: a thread ([false]) and the CPU itself ([true]). Trust this and not
 *	current, which changes before the thread's counters do.
 * @urgency: for which @timer is armed, or TIMER_DISABLED
 * @timer: syncs the targets; it is armed when one counts, and left to run out
 */
struct pmc_cpu_targets {
	struct pmc_target *loaded[2];
	u8 urgency;
	struct hrtimer timer;
};

DECLARE_PER_CPU(struct pmc_cpu_targets, pmc_cpu_targets);

static inline struct pmc_target *pmc_loaded_thread(void)
{
	return __this_cpu_read(pmc_cpu_targets.loaded[false]);
}

void pmc_target_init(struct pmc_target *target, struct task_struct *task);

/* These need the target's lock, with interrupts off. */
void pmc_target_load(struct pmc_target *target);
void pmc_target_save(struct pmc_target *target);
void pmc_target_sync(struct pmc_target *target);
void pmc_target_proceed(struct pmc_target *target);
void pmc_target_halt(struct pmc_target *target);
void pmc_target_fold(struct pmc_target *target);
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
