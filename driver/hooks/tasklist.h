/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_TASKLIST_H
#define PMC_TASKLIST_H

#include <linux/sched.h>

/* Threads, with a reference to each. */
struct pmc_task_list {
	struct task_struct **tasks;
	unsigned int count;
};

/* This runs under rcu_read_lock(), and may see a thread more than once. */
typedef bool pmc_task_filter_t(struct task_struct *task, void *data);

int pmc_list_tasks(struct pmc_task_list *list, struct task_struct *process,
		   pmc_task_filter_t *filter, void *data, bool for_ioctl);
void pmc_task_list_free(struct pmc_task_list *list);

bool pmc_rcu_break(struct task_struct *leader, struct task_struct *task) __must_hold(RCU);

#endif /* PMC_TASKLIST_H */
