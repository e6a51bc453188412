/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PARKING_H
#define PMC_PARKING_H

#include <linux/percpu.h>
#include <linux/sched.h>
#include <linux/user-return-notifier.h>

/**
 * struct pmc_parking - guards the counters that a switch has left running on one CPU
 * @notifier: clears them before any task returns to user mode
 * @registered: it is in this CPU's list
 * @heir: the task that directly followed the switch; only ever compared
 */
struct pmc_parking {
	struct user_return_notifier notifier;
	bool registered;
	const struct task_struct *heir;
};

DECLARE_PER_CPU(struct pmc_parking, pmc_parking);

void pmc_parking_init(void);

/*
 * These need interrupts off, and must not be called from an interrupt: the list of
 * notifiers has no lock, and KVM edits it with interrupts on.
 */
static inline void pmc_parking_begin(struct task_struct *next)
{
	struct pmc_parking *parking = this_cpu_ptr(&pmc_parking);

	parking->heir = next;
	if (!parking->registered)
		user_return_notifier_register(&parking->notifier);
	parking->registered = true;
	/* The switch would do this too, but on a slow path. */
	propagate_user_return_notify(current, next);
}

static inline void pmc_parking_end(void)
{
	if (!__this_cpu_read(pmc_parking.registered))
		return;

	__this_cpu_write(pmc_parking.registered, false);
	user_return_notifier_unregister(this_cpu_ptr(&pmc_parking.notifier));
}

/* At a switch in: whether nothing has run here since counters were parked. */
static inline bool pmc_parking_take_heir(void)
{
	const struct task_struct *heir = __this_cpu_read(pmc_parking.heir);

	__this_cpu_write(pmc_parking.heir, NULL);
	return heir == current;
}

/* Whether parking can pay: @next is a kernel thread, or may be counted in this address space. */
static inline bool pmc_parking_suits(const struct task_struct *next)
{
	return !next->mm || (next->mm == current->mm && !hlist_empty(&next->preempt_notifiers));
}

#endif /* PMC_PARKING_H */
