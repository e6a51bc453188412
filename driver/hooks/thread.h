/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_THREAD_H
#define PMC_THREAD_H

#include <linux/preempt.h>
#include <linux/refcount.h>

#include "core/context.h"

/**
 * struct pmc_thread - a task that some set counts
 * @notifier: in the task's list while linked
 * @state: whether it is yet to be linked, linked, or unlinked; under the target's lock
 * @refcount: one for each context, and one for each caller that is using it
 * @target: holds a reference to the task
 * @node: in the table of threads
 * @rcu: for that table, and for a scheduler that is walking the task's list
 */
struct pmc_thread {
	struct preempt_notifier notifier;
	enum { PMC_THREAD_PENDING, PMC_THREAD_LINKED, PMC_THREAD_GONE } state;
	refcount_t refcount;
	struct pmc_target target;
	struct hlist_node node;
	struct rcu_head rcu;
};

static inline struct pmc_thread *pmc_target_thread(struct pmc_target *target)
{
	return container_of(target, struct pmc_thread, target);
}

/* These two may sleep. */
struct pmc_thread *pmc_thread_get(struct task_struct *task);
void pmc_thread_put(struct pmc_thread *thread);

/* For probes, with preemption off: @thread is the caller, or its child that has yet to run. */
struct pmc_thread *pmc_thread_get_child(struct task_struct *child);
void pmc_thread_put_own(struct pmc_thread *thread);

/* These two need rcu_read_lock(). */
struct pmc_thread *pmc_thread_find(const struct task_struct *task);
bool pmc_thread_has(const struct task_struct *task, const struct pmc_set *set, bool counting);

void pmc_threads_init(void);
void pmc_threads_exit(void);

#endif /* PMC_THREAD_H */
