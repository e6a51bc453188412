// SPDX-License-Identifier: GPL-2.0-only
/* Decides whom a caller may count, and gives a set all the targets that it asks for, or none. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "attach.h"
#include "compat.h"
#include "hooks/cpu.h"
#include "hooks/task.h"
#include "hooks/tasklist.h"
#include "hooks/thread.h"
#include "refusal.h"
#include "sample/snapshot.h"
#include "sharing.h"

#define ATTACH_FLAGS	(PMC_ATTACH_INHERIT | PMC_ATTACH_FROM_EXEC)

struct attachment {
	struct pmc_set *set;
	struct pmc_refusal *refusal;
	struct pmc_context_request request;
	bool added;
	bool already_attached;
};

/* Check the rights that the set's events and scope require, whatever the target. */
int pmc_check_rights(const struct pmc_set *set, bool privileged, struct pmc_refusal *refusal)
{
	unsigned int i;

	if (privileged)
		return 0;
	if (set->scope == PMC_SCOPE_CPUS)
		return pmc_refuse(refusal, PMC_REASON_CPU_DENIED, -EACCES);
	if (set->follows_cgroup)
		return pmc_refuse(refusal, PMC_REASON_CGROUP_DENIED, -EACCES);

	for (i = 0; i < set->nr_events; i++)
		if (set->events[i].kernel_mode)
			return pmc_refuse_event(refusal, i, PMC_REASON_KERNEL_MODE_DENIED, -EACCES);
	return 0;
}

static bool same_ids(const struct cred *caller, const struct cred *other)
{
	return uid_eq(caller->uid, other->uid) && uid_eq(caller->uid, other->euid) &&
	       uid_eq(caller->uid, other->suid) && gid_eq(caller->gid, other->gid) &&
	       gid_eq(caller->gid, other->egid) && gid_eq(caller->gid, other->sgid);
}

/* Whom a caller without CAP_PERFMON may count: ptrace_may_access(), less its LSM hook. */
static bool may_count(struct task_struct *task)
{
	const struct cred *caller = current_cred();
	const struct cred *other;
	bool peer;

	lockdep_assert_held(&task->signal->exec_update_lock);
	if (same_thread_group(task, current))
		return true;

	rcu_read_lock();
	other = __task_cred(task);
	peer = same_ids(caller, other) && caller->user_ns == other->user_ns &&
	       cap_issubset(other->cap_permitted, caller->cap_permitted);
	rcu_read_unlock();

	/* commit_creds() clears dumpability before it shows the new credentials. */
	smp_rmb();
	return peer && pmc_task_dumpable(task);
}

static int check_access(struct task_struct *task, bool privileged)
{
	if (privileged || may_count(task))
		return 0;

	/* An exiting task may have no mm left, and then looks undumpable whatever it was. */
	return READ_ONCE(task->flags) & PF_EXITING ? -ESRCH : -EACCES;
}

/*
 * Whether the caller may count the program that @task runs. This never waits: an exec
 * holds its lock only once that program is gone, but can then stall for any time.
 */
int pmc_access_check(struct task_struct *task, bool privileged)
{
	int err;

	if (!down_read_trylock(&task->signal->exec_update_lock))
		return -ESRCH;

	err = check_access(task, privileged);
	pmc_access_end(task);
	return err;
}

/* Check that the caller may count @task. No exec can change that until pmc_access_end(). */
int pmc_access_begin(struct task_struct *task, bool privileged)
{
	int err = down_read_killable(&task->signal->exec_update_lock);

	if (err)
		return err;

	err = check_access(task, privileged);
	if (err)
		pmc_access_end(task);
	return err;
}

void pmc_access_end(struct task_struct *task)
{
	up_read(&task->signal->exec_update_lock);
}

/* A target that the set has already, or that is exiting, is no error unless all are. */
static int note_result(struct attachment *attachment, int err)
{
	attachment->added |= !err;
	attachment->already_attached |= err == -EEXIST;
	return err == -EEXIST || err == -ESRCH ? 0 : err;
}

static int add_context(struct attachment *attachment, struct pmc_target *target)
{
	return pmc_sharing_add_context(attachment->set, target, &attachment->request,
				       attachment->refusal);
}

/* On success the new context owns the reference to the thread. */
static int add_thread_context(struct attachment *attachment, struct task_struct *task)
{
	struct pmc_thread *thread;
	int err;

	if (!attachment->request.privileged && !pmc_snapshots_allowed(attachment->set, task))
		return READ_ONCE(task->flags) & PF_EXITING ? -ESRCH :
		       pmc_refuse(attachment->refusal, PMC_REASON_STACK_DENIED, -EACCES);

	thread = pmc_thread_get(task);
	if (IS_ERR(thread))
		return PTR_ERR(thread);

	err = add_context(attachment, &thread->target);
	if (err)
		pmc_thread_put(thread);
	return err;
}

static int attach_task(struct attachment *attachment, struct task_struct *task)
{
	int err = pmc_access_begin(task, attachment->request.privileged);

	if (!err) {
		err = add_thread_context(attachment, task);
		pmc_access_end(task);
	}
	return note_result(attachment, err);
}

/* Whether @task is a live thread that the set lacks. */
static bool is_missing(struct task_struct *task, void *data)
{
	struct attachment *attachment = data;

	if (pmc_thread_has(task, attachment->set, false)) {
		attachment->already_attached |= !attachment->added;
		return false;
	}
	return !(READ_ONCE(task->flags) & PF_EXITING);
}

/* Returns an error, or 1 if some thread may have been missed. */
static int attach_missing(struct attachment *attachment, struct task_struct *process)
{
	struct pmc_task_list list;
	unsigned int i;
	int err;

	err = pmc_list_tasks(&list, process, is_missing, attachment, true);
	if (err)
		return err;

	for (i = 0; i < list.count && !err; i++) {
		err = fatal_signal_pending(current) ? -EINTR :
		      attach_task(attachment, list.tasks[i]);
		cond_resched();
	}
	pmc_task_list_free(&list);

	/*
	 * A thread that lacked a context may have had a child meanwhile. Once all have one,
	 * later children inherit theirs.
	 */
	return err ?: list.count && attachment->request.inherit;
}

static int attach_tasks(struct attachment *attachment, const struct pmc_attach *attach)
{
	struct task_struct *task;
	int result;

	rcu_read_lock();
	task = get_pid_task(attach->id ? find_vpid(attach->id) : task_pid(current), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return -ESRCH;

	if (attach->flags & PMC_ATTACH_INHERIT) {
		pmc_fork_alloc_prepare(sizeof(struct pmc_thread));
		pmc_fork_alloc_prepare(pmc_context_size(attachment->set));
	}

	if (attach->target == PMC_TARGET_THREAD)
		result = attach_task(attachment, task);
	else
		do
			result = attach_missing(attachment, task);
		while (result > 0);

	put_task_struct(task);
	return result;
}

static int attach_cpus(struct attachment *attachment, const struct pmc_attach *attach)
{
	const struct cpumask *cpus = cpu_possible_mask;
	int cpu, err;

	if (attach->target == PMC_TARGET_CPU) {
		if (attach->id >= nr_cpu_ids || !cpu_online(attach->id))
			return -ENODEV;
		cpus = cpumask_of(attach->id);
	}

	for_each_cpu(cpu, cpus) {
		attachment->request.cpu = cpu;
		err = note_result(attachment, add_context(attachment, pmc_cpu_target(cpu)));
		if (err)
			return err;
	}

	if (attachment->added && attachment->set->sharing.counters &&
	    !pmc_cpus_clear_dirty(cpus))
		return pmc_refuse(attachment->refusal, PMC_REASON_CPU_STARVED, -EBUSY);
	return 0;
}

/* Check all that does not depend on which target it is. */
int pmc_attach_check(const struct pmc_set *set, struct pmc_attach *attach)
{
	bool cpus = attach->target == PMC_TARGET_CPU || attach->target == PMC_TARGET_ALL_CPUS;
	bool cgroup = attach->target == PMC_TARGET_CGROUP;

	if (attach->flags & ~(cpus || cgroup ? 0 : ATTACH_FLAGS) || attach->id < 0)
		return -EINVAL;
	if (attach->target < PMC_TARGET_THREAD || attach->target > PMC_TARGET_CGROUP)
		return -EINVAL;
	if (attach->target == PMC_TARGET_ALL_CPUS && attach->id)
		return -EINVAL;
	if (set->scope != (cpus ? PMC_SCOPE_CPUS : PMC_SCOPE_THREADS) ||
	    set->follows_cgroup != cgroup)
		return pmc_refuse(&attach->refusal, PMC_REASON_WRONG_SCOPE, -EINVAL);
	if (READ_ONCE(set->seal))
		return pmc_refuse(&attach->refusal, PMC_REASON_SEALED, -EBADFD);
	return pmc_check_rights(set, perfmon_capable(), &attach->refusal);
}

/* Take the provisional contexts off their targets, or all contexts if the set is closed. */
void pmc_set_detach(struct pmc_set *set)
{
	struct pmc_target *target;

	while ((target = pmc_context_evict(set))) {
		if (set->scope == PMC_SCOPE_THREADS)
			pmc_thread_put(pmc_target_thread(target));
		cond_resched();
	}
}

int pmc_set_attach(struct pmc_set *set, struct pmc_attach *attach)
{
	pmc_counters_t counters = set->sharing.counters;
	struct attachment attachment = {
		.set = set,
		.refusal = &attach->refusal,
		.request = {
			.inherit = attach->flags & PMC_ATTACH_INHERIT,
			.from_exec = attach->flags & PMC_ATTACH_FROM_EXEC,
			.privileged = perfmon_capable(),
			.cpu = -1,
		},
	};
	int err;

	lockdep_assert_held(&set->mutex);

	err = pmc_attach_check(set, attach);
	if (err)
		return err;

	err = set->scope == PMC_SCOPE_CPUS ? attach_cpus(&attachment, attach) :
					     attach_tasks(&attachment, attach);
	if (!err && attachment.added && pmc_contexts_commit(set))
		return 0;

	pmc_set_detach(set);
	WRITE_ONCE(set->attach_incomplete, PMC_REASON_NONE);
	/* If the last counted thread exited meanwhile, provisional contexts held POLLHUP back. */
	wake_up_all(set->wait);
	pmc_sharing_shrink(set, counters);
	if (!err && attachment.already_attached)
		return pmc_refuse(&attach->refusal, PMC_REASON_ALREADY_ATTACHED, -EEXIST);
	return err ?: -ESRCH;
}
