// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps a context on each thread that is in a set's cgroup or below it. These are
 * ordinary contexts, which children inherit, so other threads pay nothing at a switch.
 *
 * A move, or a birth that does not follow the parent's contexts, is seen in a probe
 * that cannot sleep. So the probe leaves task work to the mover or to the child,
 * which does it before it runs another instruction in user mode. Moves and forks
 * race with each other, so that work goes by where the threads are at the time, and
 * not by what the probe saw. It is serialised, and the last to run has the last word.
 */
#include <linux/cgroup.h>
#include <linux/rculist.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/workqueue.h>
#include <trace/events/cgroup.h>

#include "attach.h"
#include "cgroup.h"
#include "compat.h"
#include "hooks/task.h"
#include "hooks/tasklist.h"
#include "hooks/thread.h"
#include "hooks/tracepoint.h"
#include "hooks/work.h"
#include "refusal.h"
#include "sharing.h"

/**
 * struct pmc_cgroup - the cgroup of one set
 * @node: in the list that the probes walk under RCU; changed under cgroups_mutex
 * @set: owns this
 * @cgroup: holds a reference
 * @listener: is told after threads have joined or left
 */
struct pmc_cgroup {
	struct list_head node;
	struct pmc_set *set;
	struct cgroup *cgroup;
	struct pmc_listener listener;
};

/**
 * struct move - a task whose contexts may not match its cgroup
 * @task_work: for a caller that will return to user mode
 * @work: for any other
 * @task: holds a reference
 * @whole_process: the same goes for the other threads of its process
 */
struct move {
	union {
		struct callback_head task_work;
		struct work_struct work;
	};
	struct task_struct *task;
	bool whole_process;
};

static DEFINE_MUTEX(cgroups_mutex);
static LIST_HEAD(cgroups);

static bool is_member(const struct pmc_cgroup *group, struct task_struct *task)
{
	bool member;

	rcu_read_lock();
	member = task_under_cgroup_hierarchy(task, group->cgroup);
	rcu_read_unlock();
	return member;
}

/* Whether @task is a member that lacks a context, or with !@member a stranger that has one. */
static bool is_misplaced(const struct pmc_cgroup *group, struct task_struct *task, bool member)
{
	bool misplaced;

	rcu_read_lock();
	misplaced = is_member(group, task) == member &&
		    pmc_thread_has(task, group->set, false) != member;
	rcu_read_unlock();
	return misplaced;
}

static void note_lost_thread(struct pmc_set *set, u32 reason)
{
	/* Only a failed attach clears this, after a grace period, so one store needs no lock. */
	WRITE_ONCE(set->incomplete, reason);
}

static int add_context(struct pmc_set *set, struct pmc_target *target, struct pmc_refusal *refusal)
{
	struct pmc_context_request request = { .inherit = true, .privileged = true, .cpu = -1 };

	return pmc_sharing_add_context(set, target, &request, refusal);
}

/* Give @task a provisional context, unless it has one or is exiting. */
static int join(struct pmc_set *set, struct task_struct *task, struct pmc_refusal *refusal)
{
	struct pmc_thread *thread = pmc_thread_get(task);
	int err;

	if (IS_ERR(thread))
		return PTR_ERR(thread);

	err = add_context(set, &thread->target, refusal);
	if (err)
		pmc_thread_put(thread);
	return err == -EEXIST || err == -ESRCH ? 0 : err;
}

static void join_or_label(struct pmc_set *set, struct task_struct *task)
{
	struct pmc_refusal refusal = {};

	if (join(set, task, &refusal))
		note_lost_thread(set, refusal.reason ?: PMC_REASON_NO_MEMORY);
}

static void leave(struct pmc_set *set, struct task_struct *task)
{
	struct pmc_target *target = pmc_context_leave(set, task);

	if (target)
		pmc_thread_put(pmc_target_thread(target));
}

/* Let the members among @list join the set, or with !@members make the others leave it. */
static void update_set(struct pmc_cgroup *group, const struct pmc_task_list *list, bool members)
{
	struct pmc_set *set = group->set;
	unsigned int i = 0;

	lockdep_assert_held(&cgroups_mutex);

	/* A mover must not wait for the readers of a set that it has nothing to do with. */
	while (i < list->count && !is_misplaced(group, list->tasks[i], members)) {
		i++;
		cond_resched();
	}
	if (i == list->count)
		return;

	mutex_lock(&set->mutex);
	for (; i < list->count; i++) {
		cond_resched();
		if (!is_misplaced(group, list->tasks[i], members))
			continue;
		if (members)
			join_or_label(set, list->tasks[i]);
		else
			leave(set, list->tasks[i]);
	}
	if (members)
		pmc_contexts_commit(set);
	group->listener.notify(group->listener.data);
	mutex_unlock(&set->mutex);
}

static void update_sets(const struct pmc_task_list *list)
{
	struct pmc_cgroup *group;
	unsigned int i;

	/* A new task can be moved before the fork probes have given it its contexts. */
	for (i = 0; i < list->count; i++)
		while (pmc_task_state(list->tasks[i]) == TASK_NEW)
			schedule_timeout_uninterruptible(1);

	/* The threads leave first, because the sets that they join may need those counters. */
	mutex_lock(&cgroups_mutex);
	list_for_each_entry(group, &cgroups, node)
		update_set(group, list, false);
	list_for_each_entry(group, &cgroups, node)
		update_set(group, list, true);
	mutex_unlock(&cgroups_mutex);
}

/* There is no memory to follow @task, so label the sets that it has entered or left. */
static void give_up(struct task_struct *task)
{
	struct pmc_cgroup *group;

	rcu_read_lock();
	list_for_each_entry_rcu(group, &cgroups, node)
		if (is_member(group, task) || pmc_thread_find(task))
			note_lost_thread(group->set, PMC_REASON_NO_MEMORY);
	rcu_read_unlock();
}

static void follow_move(struct move *move)
{
	struct pmc_task_list list = { .tasks = &move->task, .count = 1 };

	if (!move->whole_process) {
		update_sets(&list);
	} else if (pmc_list_tasks(&list, move->task, NULL, NULL, false)) {
		give_up(move->task);
	} else {
		update_sets(&list);
		pmc_task_list_free(&list);
	}

	put_task_struct(move->task);
	kfree(move);
	pmc_work_end();
}

static void follow_in_task(struct callback_head *task_work)
{
	follow_move(container_of(task_work, struct move, task_work));
}

static void follow_in_worker(struct work_struct *work)
{
	follow_move(container_of(work, struct move, work));
}

/* Have @runner, which is the caller or its child that has yet to run, follow @task. */
static void defer_move(struct task_struct *runner, struct task_struct *task, bool whole_process)
{
	struct move *move = pmc_fork_alloc(sizeof(*move));

	if (!move) {
		give_up(task);
		return;
	}

	move->task = get_task_struct(task);
	move->whole_process = whole_process;
	pmc_work_begin();

	if (runner->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER | PF_EXITING)) {
		INIT_WORK(&move->work, follow_in_worker);
		schedule_work(&move->work);
	} else {
		pmc_task_work_add(runner, &move->task_work, follow_in_task);
	}
}

/* This runs in the mover, after the move, with interrupts off. */
static void on_move(void *data, struct cgroup *to, const char *path, struct task_struct *task,
		    bool whole_process)
{
	defer_move(current, task, whole_process);
}

/* Probes run in the order of their registration, so the child has inherited its contexts. */
static void on_fork(void *data, struct task_struct *child, pmc_clone_flags_t flags)
{
	struct pmc_cgroup *group;

	/* Pairs with add_to_list(): this sees the new set, or its search finds the child. */
	smp_mb();

	rcu_read_lock();
	list_for_each_entry_rcu(group, &cgroups, node) {
		if (is_member(group, child) != pmc_thread_has(child, group->set, false)) {
			defer_move(child, child, false);
			break;
		}
	}
	rcu_read_unlock();
}

static void on_rmdir(void *data, struct cgroup *cgroup, const char *path)
{
	struct pmc_cgroup *group;

	rcu_read_lock();
	list_for_each_entry_rcu(group, &cgroups, node)
		if (group->cgroup == cgroup)
			irq_work_queue(&group->set->wake);
	rcu_read_unlock();
}

static struct pmc_probe probes[] = {
	PMC_PROBE(cgroup_attach_task, on_move),
	PMC_PROBE(task_newtask, on_fork),
	PMC_PROBE(cgroup_rmdir, on_rmdir),
};

static int add_to_list(struct pmc_cgroup *group)
{
	int err;

	lockdep_assert_held(&cgroups_mutex);

	pmc_fork_alloc_prepare(sizeof(struct move));
	pmc_fork_alloc_prepare(sizeof(struct pmc_thread));
	pmc_fork_alloc_prepare(pmc_context_size(group->set));

	err = list_empty(&cgroups) ? pmc_probes_register(probes, ARRAY_SIZE(probes)) : 0;
	if (err)
		return err;

	list_add_tail_rcu(&group->node, &cgroups);
	/* Pairs with on_fork(). */
	smp_mb();
	return 0;
}

/* A probe can still reach @group until a grace period has passed. */
static void remove_from_list(struct pmc_cgroup *group)
{
	lockdep_assert_held(&cgroups_mutex);

	list_del_rcu(&group->node);
	if (list_empty(&cgroups))
		pmc_probes_unregister(probes, ARRAY_SIZE(probes));
}

/*
 * Hold counters even if the cgroup is empty, or sets of CPUs could take them all before its
 * first task came. A set keeps the counters of any context that it has had, so one on a
 * blank target will do.
 */
static int hold_counters(struct pmc_set *set, struct pmc_refusal *refusal)
{
	struct pmc_target *blank = kzalloc(sizeof(*blank), GFP_KERNEL);
	int err;

	if (!blank)
		return -ENOMEM;

	pmc_target_init(blank, current);
	err = add_context(set, blank, refusal);
	if (!err)
		pmc_context_evict(set);
	kfree(blank);
	return err;
}

static bool filter_members(struct task_struct *task, void *group)
{
	return is_member(group, task);
}

/* One search is enough: the probes see to every thread that it may miss. */
static int join_members(struct pmc_cgroup *group, struct pmc_refusal *refusal)
{
	struct pmc_task_list list;
	unsigned int i;
	int err;

	err = pmc_list_tasks(&list, NULL, filter_members, group, true);
	if (err)
		return err;

	for (i = 0; i < list.count && !err; i++) {
		err = fatal_signal_pending(current) ? -EINTR :
		      join(group->set, list.tasks[i], refusal);
		cond_resched();
	}
	pmc_task_list_free(&list);
	return err;
}

static void commit(struct pmc_cgroup *group)
{
	struct pmc_set *set = group->set;

	/* The cgroup is the set's first target, so an empty one reads 0 and not "no target". */
	pmc_set_lock(set);
	WRITE_ONCE(set->serials, 1);
	/* Pairs with cgroup_of(). */
	smp_store_release(&set->cgroup, group);
	pmc_set_unlock(set);

	pmc_contexts_commit(set);
	group->listener.notify(group->listener.data);
}

static int follow_cgroup(struct pmc_cgroup *group, struct pmc_attach *attach)
{
	struct pmc_set *set = group->set;
	int err;

	err = pmc_attach_check(set, attach);
	if (err)
		return err;
	if (set->cgroup && set->cgroup->cgroup == group->cgroup)
		return pmc_refuse(&attach->refusal, PMC_REASON_ALREADY_ATTACHED, -EEXIST);
	if (set->cgroup)
		return pmc_refuse(&attach->refusal, PMC_REASON_WRONG_SCOPE, -EINVAL);

	err = hold_counters(set, &attach->refusal) ?: add_to_list(group);
	if (err)
		goto release_counters;

	err = join_members(group, &attach->refusal);
	if (err)
		goto unlist;

	commit(group);
	/* The cgroup may have been removed before the probes were there to see it. */
	wake_up_all(set->wait);
	return 0;

unlist:
	remove_from_list(group);
	synchronize_rcu();
	pmc_set_detach(set);
	WRITE_ONCE(set->incomplete, PMC_REASON_NONE);
	WRITE_ONCE(set->attach_incomplete, PMC_REASON_NONE);
release_counters:
	pmc_sharing_shrink(set, 0);
	return err;
}

static int lock_and_follow(struct pmc_cgroup *group, struct pmc_attach *attach)
{
	int err = -EINTR;

	if (mutex_lock_killable(&cgroups_mutex))
		return err;

	if (!mutex_lock_killable(&group->set->mutex)) {
		err = follow_cgroup(group, attach);
		mutex_unlock(&group->set->mutex);
	}
	mutex_unlock(&cgroups_mutex);
	return err;
}

int pmc_cgroup_attach(struct pmc_set *set, struct pmc_attach *attach, struct pmc_listener listener)
{
	struct pmc_cgroup *group;
	struct cgroup *cgroup;
	int err;

	/* Check once without the locks, so that no caller without the right can hold up moves. */
	err = pmc_attach_check(set, attach);
	if (err)
		return err;

	cgroup = cgroup_get_from_fd(attach->id);
	if (IS_ERR(cgroup))
		return pmc_refuse(&attach->refusal, PMC_REASON_NOT_A_CGROUP, -EBADF);

	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (group)
		*group = (struct pmc_cgroup) { .set = set, .cgroup = cgroup, .listener = listener };

	err = group ? lock_and_follow(group, attach) : -ENOMEM;
	if (err) {
		kfree(group);
		cgroup_put(cgroup);
	}
	return err;
}

/* The set is closing. Its contexts stay until pmc_set_detach(). */
void pmc_cgroup_detach(struct pmc_set *set)
{
	struct pmc_cgroup *group = set->cgroup;

	if (!group)
		return;

	mutex_lock(&cgroups_mutex);
	remove_from_list(group);
	mutex_unlock(&cgroups_mutex);
	synchronize_rcu();

	set->cgroup = NULL;
	cgroup_put(group->cgroup);
	kfree(group);
}

static struct cgroup *cgroup_of(const struct pmc_set *set)
{
	/* Pairs with commit(). */
	const struct pmc_cgroup *group = smp_load_acquire(&set->cgroup);

	return group ? group->cgroup : NULL;
}

bool pmc_cgroup_exists(const struct pmc_set *set)
{
	const struct cgroup *cgroup = cgroup_of(set);

	return cgroup && READ_ONCE(cgroup->self.flags) & CSS_ONLINE;
}

/* For sysfs: a line with the path, which a removed cgroup keeps; or an empty one. */
ssize_t pmc_cgroup_emit_path(const struct pmc_set *set, char *buffer)
{
	struct cgroup *cgroup = cgroup_of(set);
	int length = cgroup ? cgroup_path(cgroup, buffer, PAGE_SIZE) : 0;

	if (length < 0 || length >= PAGE_SIZE - 1)
		return -ENAMETOOLONG;
	return length + sysfs_emit_at(buffer, length, "\n");
}
