/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_TASK_H
#define PMC_TASK_H

#include <linux/sched.h>
#include <linux/sched/task.h>

void *pmc_fork_alloc(size_t size);
void pmc_fork_alloc_prepare(size_t size);
void pmc_fork_alloc_exit(void);

int pmc_task_hooks_init(void);
void pmc_task_hooks_exit(void);

/*
 * In a search of tasks under rcu_read_lock(), let the scheduler in if it is waiting. Returns
 * false if the search cannot go on from @leader and @task, because one of them has gone.
 */
static inline bool pmc_rcu_break(struct task_struct *leader, struct task_struct *task)
	__must_hold(RCU)
{
	bool alive;

	if (!need_resched())
		return true;

	get_task_struct(leader);
	get_task_struct(task);
	rcu_read_unlock();
	cond_resched();
	rcu_read_lock();
	alive = pid_alive(leader) && pid_alive(task);
	put_task_struct(task);
	put_task_struct(leader);
	return alive;
}

#endif /* PMC_TASK_H */
