// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lists threads, so that the caller can work on each outside RCU. The search lets the
 * scheduler in, however many threads there are.
 */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "tasklist.h"

/* Spare room in a list, for threads that are born while it is allocated. */
#define SPARE_TASKS	32

struct search {
	struct pmc_task_list *list;
	pmc_task_filter_t *filter;
	void *data;
	unsigned int room;
	unsigned int found;	/* may exceed room */
};

/*
 * In a search of tasks under rcu_read_lock(), let the scheduler in if it is waiting. Returns
 * false if the search cannot go on from @leader and @task, because one of them has gone.
 */
bool pmc_rcu_break(struct task_struct *leader, struct task_struct *task)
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

static void visit(struct search *search, struct task_struct *task)
{
	struct pmc_task_list *list = search->list;

	if (search->filter && !search->filter(task, search->data))
		return;
	if (search->found++ < search->room)
		list->tasks[list->count++] = get_task_struct(task);
}

/* These two return false if they must start again. */
static bool search_process(struct search *search, struct task_struct *process)
	__must_hold(RCU)
{
	struct task_struct *task;

	for_each_thread(process, task) {
		visit(search, task);
		if (!pmc_rcu_break(task, task))
			return false;
	}
	return true;
}

static bool search_system(struct search *search)
	__must_hold(RCU)
{
	struct task_struct *leader, *task;

	for_each_process_thread(leader, task) {
		visit(search, task);
		if (!pmc_rcu_break(leader, task))
			return false;
	}
	return true;
}

/*
 * List the threads that @filter accepts, of @process or, if that is NULL, of the whole
 * system. Without a @filter, list them all. With @for_ioctl, the caller's memory cgroup
 * pays for the list, and a fatal signal ends the search. On success, end with
 * pmc_task_list_free().
 */
int pmc_list_tasks(struct pmc_task_list *list, struct task_struct *process,
		   pmc_task_filter_t *filter, void *data, bool for_ioctl)
{
	struct search search = { .list = list, .filter = filter, .data = data };
	gfp_t gfp = for_ioctl ? GFP_KERNEL_ACCOUNT : GFP_KERNEL;
	bool whole;

	search.found = process ? get_nr_threads(process) : 0;
	do {
		search.room = max(search.room, search.found + search.found / 8 + SPARE_TASKS);
		search.found = 0;
		list->count = 0;
		list->tasks = kvmalloc_array(search.room, sizeof(*list->tasks), gfp);
		if (!list->tasks)
			return -ENOMEM;

		rcu_read_lock();
		whole = process ? search_process(&search, process) : search_system(&search);
		rcu_read_unlock();
		if (whole && search.found == list->count)
			return 0;
		pmc_task_list_free(list);
	} while (!for_ioctl || !fatal_signal_pending(current));
	return -EINTR;
}

void pmc_task_list_free(struct pmc_task_list *list)
{
	unsigned int i;

	for (i = 0; i < list->count; i++) {
		put_task_struct(list->tasks[i]);
		cond_resched();
	}
	kvfree(list->tasks);
}
