// SPDX-License-Identifier: GPL-2.0-only
/*
 * Work that a task does before it next returns to user mode, or as it exits. It cannot be
 * cancelled, and can outlive every descriptor, so unloading waits for it.
 */
#include <linux/rcupdate.h>
#include <linux/wait_bit.h>

#include "work.h"

static atomic_t nr_pending;
static bool ever_pending;

/* Call this for each piece of work before it can run, and pmc_work_end() as its last step. */
void pmc_work_begin(void)
{
	atomic_inc(&nr_pending);
	WRITE_ONCE(ever_pending, true);
}

void pmc_work_end(void)
{
	if (atomic_dec_and_test(&nr_pending))
		wake_up_var(&nr_pending);
}

/*
 * Have @task call @function. It is the caller, which is not exiting, or the caller's child
 * that has yet to run.
 *
 * Linux does not export task_work_add(). The list is a lock-free stack, to which
 * anyone pushes with cmpxchg(), and which only an exiting task closes, after it
 * has set PF_EXITING. For these two tasks that flag cannot change meanwhile.
 */
void pmc_task_work_add(struct task_struct *task, struct callback_head *work,
		       void (*function)(struct callback_head *))
{
	struct callback_head *first;

	work->func = function;
	do {
		first = READ_ONCE(task->task_works);
		work->next = first;
	} while (cmpxchg(&task->task_works, first, work) != first);

	set_tsk_thread_flag(task, TIF_NOTIFY_RESUME);
}

/* Nothing adds work any more. */
void pmc_work_exit(void)
{
	wait_var_event(&nr_pending, !atomic_read(&nr_pending));

	/* The last work may have been preempted on its way out of this module's code. */
	if (ever_pending)
		synchronize_rcu_tasks();
}
