// SPDX-License-Identifier: GPL-2.0-only
/* Gives a set its targets: all that were asked for, or none. */
#include <linux/capability.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "access.h"
#include "attach.h"
#include "hooks/cpu.h"
#include "refusal.h"
#include "hooks/reserve.h"
#include "hooks/thread.h"

#define ATTACH_FLAGS	(PMC_ATTACH_INHERIT | PMC_ATTACH_FROM_EXEC)

/* Spare room in a list of a process's threads, for those born while it is allocated. */
#define SPARE_TASKS	32

struct attachment {
	struct pmc_holder *holder;
	struct pmc_refusal *refusal;
	struct pmc_joining joining;
	bool added;
	bool passed_over;
};

/* What the events and the scope ask of a caller, whatever the target. */
int pmc_check_rights(const struct pmc_ledger *ledger, bool privileged, struct pmc_refusal *refusal)
{
	unsigned int i;

	if (privileged)
		return 0;
	if (ledger->on_cpus)
		return pmc_refuse(refusal, PMC_REASON_CPU_DENIED, -EACCES);

	for (i = 0; i < ledger->nr_lines; i++)
		if (ledger->lines[i].spec.kernel_mode)
			return pmc_refuse_event(refusal, i, PMC_REASON_KERNEL_MODE_DENIED, -EACCES);
	return 0;
}

/* A target that the set has already, or that is exiting, is no error unless all are. */
static int note_result(struct attachment *attachment, int err)
{
	attachment->added |= !err;
	attachment->passed_over |= err == -EEXIST;
	return err == -EEXIST || err == -ESRCH ? 0 : err;
}

static int join(struct attachment *attachment, struct pmc_target *target)
{
	return pmc_holder_join(attachment->holder, target, &attachment->joining,
			       attachment->refusal);
}

/* A new context keeps the reference to its thread. */
static int join_task(struct attachment *attachment, struct task_struct *task)
{
	struct pmc_thread *thread = pmc_thread_get(task);
	int err;

	if (IS_ERR(thread))
		return PTR_ERR(thread);

	err = join(attachment, &thread->target);
	if (err)
		pmc_thread_put(thread);
	return err;
}

static int attach_task(struct attachment *attachment, struct task_struct *task)
{
	int err = pmc_access_begin(task, attachment->joining.privileged);

	if (!err) {
		err = join_task(attachment, task);
		pmc_access_end(task);
	}
	return note_result(attachment, err);
}

/* List, with references, the live threads that the set lacks. Returns how many fitted. */
static unsigned int list_missing(struct attachment *attachment, struct task_struct *member,
				 struct task_struct **tasks, unsigned int room)
{
	struct task_struct *task;
	unsigned int count = 0;

	rcu_read_lock();
	for_each_thread(member, task) {
		if (count == room)
			break;
		if (pmc_thread_has(task, attachment->holder->ledger, false))
			attachment->passed_over = true;
		else if (!(READ_ONCE(task->flags) & PF_EXITING))
			tasks[count++] = get_task_struct(task);
	}
	rcu_read_unlock();
	return count;
}

/* Returns an error, or 1 if some thread may have been missed. */
static int attach_missing(struct attachment *attachment, struct task_struct *member)
{
	unsigned int i, count, room = get_nr_threads(member) + SPARE_TASKS;
	struct task_struct **tasks = kvmalloc_array(room, sizeof(*tasks), GFP_KERNEL_ACCOUNT);
	int err = 0;

	if (!tasks)
		return -ENOMEM;

	count = list_missing(attachment, member, tasks, room);
	for (i = 0; i < count; i++) {
		if (!err)
			err = fatal_signal_pending(current) ? -EINTR :
			      attach_task(attachment, tasks[i]);
		put_task_struct(tasks[i]);
		cond_resched();
	}
	kvfree(tasks);

	/*
	 * A thread that lacked a context may have had a child meanwhile. Once all have one,
	 * later children inherit theirs.
	 */
	return err ?: count == room || (count && attachment->joining.inherit);
}

static int attach_tasks(struct attachment *attachment, const struct pmc_attach *request)
{
	struct task_struct *task;
	int result;

	rcu_read_lock();
	task = get_pid_task(request->id ? find_vpid(request->id) : task_pid(current), PIDTYPE_PID);
	rcu_read_unlock();
	if (!task)
		return -ESRCH;

	if (request->flags & PMC_ATTACH_INHERIT) {
		pmc_reserve_prepare(sizeof(struct pmc_thread));
		pmc_reserve_prepare(pmc_context_size(attachment->holder->ledger));
	}

	if (request->target == PMC_TARGET_THREAD)
		result = attach_task(attachment, task);
	else
		do
			result = attach_missing(attachment, task);
		while (result > 0);

	put_task_struct(task);
	return result;
}

static int attach_cpus(struct attachment *attachment, const struct pmc_attach *request)
{
	const struct cpumask *cpus = cpu_possible_mask;
	int cpu, err;

	if (request->target == PMC_TARGET_CPU) {
		if (request->id >= nr_cpu_ids || !cpu_online(request->id))
			return -ENODEV;
		cpus = cpumask_of(request->id);
	}

	for_each_cpu(cpu, cpus) {
		attachment->joining.cpu = cpu;
		err = note_result(attachment, join(attachment, pmc_cpu_target(cpu)));
		if (err)
			return err;
	}

	if (attachment->added && attachment->holder->counters && !pmc_cpus_sweep(cpus))
		return pmc_refuse(attachment->refusal, PMC_REASON_CPU_STARVED, -EBUSY);
	return 0;
}

static int check_request(const struct pmc_ledger *ledger, struct pmc_attach *request)
{
	bool cpus = request->target == PMC_TARGET_CPU || request->target == PMC_TARGET_ALL_CPUS;

	if (request->flags & ~(cpus ? 0 : ATTACH_FLAGS) || request->id < 0)
		return -EINVAL;
	if (request->target < PMC_TARGET_THREAD || request->target > PMC_TARGET_ALL_CPUS)
		return -EINVAL;
	if (request->target == PMC_TARGET_ALL_CPUS && request->id)
		return -EINVAL;
	if (cpus != ledger->on_cpus)
		return pmc_refuse(&request->refusal, PMC_REASON_WRONG_SCOPE, -EINVAL);
	return 0;
}

static void evict(struct pmc_ledger *ledger)
{
	struct pmc_target *target;

	while ((target = pmc_member_evict(ledger))) {
		if (!ledger->on_cpus)
			pmc_thread_put(pmc_target_thread(target));
		cond_resched();
	}
}

int pmc_attach(struct pmc_holder *holder, struct pmc_attach *request)
{
	struct pmc_ledger *ledger = holder->ledger;
	u16 counters = holder->counters;
	struct attachment attachment = {
		.holder = holder,
		.refusal = &request->refusal,
		.joining = {
			.inherit = request->flags & PMC_ATTACH_INHERIT,
			.from_exec = request->flags & PMC_ATTACH_FROM_EXEC,
			.privileged = perfmon_capable(),
			.cpu = -1,
		},
	};
	int err;

	err = check_request(ledger, request) ?:
	      pmc_check_rights(ledger, attachment.joining.privileged, &request->refusal);
	if (err)
		return err;

	err = ledger->on_cpus ? attach_cpus(&attachment, request) :
				attach_tasks(&attachment, request);
	if (!err && attachment.added && pmc_members_commit(ledger))
		return 0;

	evict(ledger);
	/* The last thread that counts may have exited while provisional ones hid it. */
	wake_up_all(&ledger->wait);
	pmc_holder_shrink(holder, counters);
	if (!err && attachment.passed_over)
		return pmc_refuse(&request->refusal, PMC_REASON_ALREADY_ATTACHED, -EEXIST);
	return err ?: -ESRCH;
}

void pmc_detach_all(struct pmc_ledger *ledger)
{
	pmc_members_close(ledger);
	evict(ledger);
}
