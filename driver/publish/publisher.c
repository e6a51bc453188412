// SPDX-License-Identifier: GPL-2.0-only
/* The counters that a process declares and updates itself. */
#include <linux/capability.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "compat.h"
#include "core/attach.h"
#include "core/quota.h"
#include "core/refusal.h"
#include "publisher.h"
#include "subscriber.h"

/* The publisher, its pages and its directory in sysfs. */
#define PUBLISHER_CHARGE	SZ_32K

static const char * const standard_names[] = {
	[PMC_APP_BYTECODES]		= "bytecodes",
	[PMC_APP_THREAD_SWITCHES]	= "thread-switches",
	[PMC_APP_OBJECTS_ALLOCATED]	= "objects-allocated",
	[PMC_APP_BYTES_ALLOCATED]	= "bytes-allocated",
	[PMC_APP_BYTES_FREED]		= "bytes-freed",
	[PMC_APP_GC_RUNS]		= "gc-runs",
	[PMC_APP_GC_DEFERRALS]		= "gc-deferrals",
	[PMC_APP_GC_DEFERRALS_MAX]	= "gc-deferrals-max",
	[PMC_APP_GC_RESCANS]		= "gc-rescans",
};

static_assert((PMC_APP_FIRST_CUSTOM + PMC_MAX_APP_COUNTERS) * sizeof(u64) <= PAGE_SIZE);

/* Inside set->read_mutex and exec_update_lock, and outside target->lock. */
DEFINE_MUTEX(pmc_publish_mutex);
LIST_HEAD(pmc_publishers);

static bool publishes_for(const struct pmc_publisher *publisher, struct task_struct *task)
{
	return publisher->process == task_tgid(task) &&
	       publisher->exec_id == READ_ONCE(task->self_exec_id);
}

bool pmc_publisher_is_caller(const struct pmc_publisher *publisher)
{
	return publishes_for(publisher, current);
}

/*
 * The publisher's process, under RCU. A child can keep the descriptor open after
 * that process has exited or run another program; this then gives NULL.
 */
struct task_struct *pmc_publisher_task(const struct pmc_publisher *publisher)
{
	struct task_struct *task = pid_task(publisher->process, PIDTYPE_TGID);

	return task && publishes_for(publisher, task) ? task : NULL;
}

/* The caller holds pmc_publish_mutex, or the mutex of the publisher's descriptor. */
const struct pmc_app_value *pmc_publisher_find(const struct pmc_publisher *publisher,
					       const char *name)
{
	unsigned int i;

	for (i = 0; i < publisher->count; i++)
		if (!strcasecmp(publisher->counters[i].name, name))
			return &publisher->counters[i];
	return NULL;
}

static struct pmc_publisher *find_publisher(struct task_struct *task)
{
	struct pmc_publisher *publisher;

	lockdep_assert_held(&pmc_publish_mutex);

	list_for_each_entry(publisher, &pmc_publishers, node)
		if (publishes_for(publisher, task))
			return publisher;
	return NULL;
}

static void free_publisher(struct pmc_publisher *publisher)
{
	put_pid(publisher->process);
	free_page((unsigned long)publisher->values);
	free_page((unsigned long)publisher->loss);
	pmc_quota_put(publisher->quota, PUBLISHER_CHARGE);
	kfree(publisher);
}

static struct pmc_publisher *alloc_publisher(void)
{
	struct pmc_quota *quota = pmc_quota_get(PUBLISHER_CHARGE);
	struct pmc_publisher *publisher;

	if (IS_ERR(quota))
		return ERR_CAST(quota);

	publisher = kzalloc(sizeof(*publisher), GFP_KERNEL_ACCOUNT);
	if (!publisher) {
		pmc_quota_put(quota, PUBLISHER_CHARGE);
		return ERR_PTR(-ENOMEM);
	}

	publisher->quota = quota;
	publisher->process = get_pid(task_tgid(current));
	publisher->exec_id = current->self_exec_id;
	publisher->values = (u64 *)get_zeroed_page(PMC_GFP_MAPPED);
	publisher->loss = (u64 *)get_zeroed_page(PMC_GFP_MAPPED);
	if (!publisher->values || !publisher->loss) {
		free_publisher(publisher);
		return ERR_PTR(-ENOMEM);
	}
	return publisher;
}

/* For the calling process. */
struct pmc_publisher *pmc_publisher_create(struct pmc_refusal *refusal)
{
	struct pmc_publisher *publisher = alloc_publisher();
	bool taken;

	if (IS_ERR(publisher))
		return publisher;

	mutex_lock(&pmc_publish_mutex);
	taken = find_publisher(current);
	if (!taken)
		list_add(&publisher->node, &pmc_publishers);
	mutex_unlock(&pmc_publish_mutex);

	if (taken) {
		free_publisher(publisher);
		return ERR_PTR(pmc_refuse(refusal, PMC_REASON_ALREADY_ATTACHED, -EEXIST));
	}
	return publisher;
}

void pmc_publisher_destroy(struct pmc_publisher *publisher)
{
	mutex_lock(&pmc_publish_mutex);
	list_del(&publisher->node);
	pmc_subscribers_drop(publisher);
	mutex_unlock(&pmc_publish_mutex);
	free_publisher(publisher);
}

static int standard_number(const char *name)
{
	int number;

	for (number = 0; number < ARRAY_SIZE(standard_names); number++)
		if (!strcasecmp(name, standard_names[number]))
			return number;
	return -1;
}

static u32 standard_kind(int number)
{
	return number == PMC_APP_GC_DEFERRALS_MAX ? PMC_APP_MARK : PMC_APP_SUM;
}

/* Check a declaration, and write it past the last counter, where nobody sees it yet. */
int pmc_publisher_prepare(struct pmc_publisher *publisher, struct pmc_declare *declare)
{
	struct pmc_refusal *refusal = &declare->refusal;
	struct pmc_app_value *counter;
	int standard;

	if (declare->flags || declare->kind < PMC_APP_SUM || declare->kind > PMC_APP_MARK)
		return -EINVAL;
	if (!pmc_name_valid(declare->name, sizeof(declare->name)))
		return pmc_refuse(refusal, PMC_REASON_BAD_NAME, -EINVAL);

	standard = standard_number(declare->name);
	if (standard >= 0 && declare->kind != standard_kind(standard))
		return -EINVAL;
	if (!pmc_publisher_is_caller(publisher))
		return pmc_refuse(refusal, PMC_REASON_TASK_DENIED, -EACCES);
	if (pmc_publisher_find(publisher, declare->name))
		return pmc_refuse(refusal, PMC_REASON_NAME_TAKEN, -EEXIST);
	if (publisher->count == PMC_MAX_APP_COUNTERS)
		return pmc_refuse(refusal, PMC_REASON_LIMIT, -E2BIG);

	counter = &publisher->counters[publisher->count];
	counter->kind = declare->kind;
	counter->number = standard >= 0 ? standard : PMC_APP_FIRST_CUSTOM + publisher->nr_custom;
	strscpy_pad(counter->name, standard >= 0 ? standard_names[standard] : declare->name,
		    sizeof(counter->name));
	declare->number = counter->number;
	return 0;
}

void pmc_publisher_commit(struct pmc_publisher *publisher)
{
	if (publisher->counters[publisher->count].number >= PMC_APP_FIRST_CUSTOM)
		publisher->nr_custom++;

	mutex_lock(&pmc_publish_mutex);
	publisher->count++;
	pmc_subscribers_match(publisher);
	mutex_unlock(&pmc_publish_mutex);
}

/* Credentials belong to threads, and the leader may have exited, so find one that is alive. */
static struct task_struct *get_live_thread(struct task_struct *process)
{
	struct task_struct *task;

	if (!process)
		return NULL;

	for_each_thread(process, task)
		if (!(READ_ONCE(task->flags) & PF_EXITING))
			return get_task_struct(task);
	return NULL;
}

/* Whether the caller could attach to the publisher. It waits for nothing that a user can stall. */
int pmc_publisher_check_access(const struct pmc_publisher *publisher)
{
	struct task_struct *task;
	int err;

	rcu_read_lock();
	task = get_live_thread(pmc_publisher_task(publisher));
	rcu_read_unlock();
	if (!task)
		return -ESRCH;

	err = pmc_access_check(task, perfmon_capable());
	/* An exec just before the check may have given the process other credentials. */
	if (!err && !publishes_for(publisher, task))
		err = -ESRCH;
	put_task_struct(task);
	return err;
}

/* Copy the counter of @task's process that has @number, or all. Returns how many that is. */
static int copy_values(struct task_struct *task, u32 number, struct pmc_app_value *values)
{
	const struct pmc_publisher *publisher;
	unsigned int i, declared;
	int count = 0;

	mutex_lock(&pmc_publish_mutex);
	publisher = find_publisher(task);
	declared = publisher ? publisher->count : 0;
	for (i = 0; i < declared; i++) {
		const struct pmc_app_value *counter = &publisher->counters[i];

		if (number == PMC_APP_ALL || number == counter->number) {
			values[count] = *counter;
			values[count++].value = READ_ONCE(publisher->values[counter->number]);
		}
	}
	mutex_unlock(&pmc_publish_mutex);
	return count;
}

/* @values has room for PMC_MAX_APP_COUNTERS. Returns how many it got, at least 1, or an error. */
int pmc_published_read(struct pmc_app_query *query, struct pmc_app_value *values)
{
	struct task_struct *task;
	int result;

	rcu_read_lock();
	task = get_live_thread(query->pid ? pid_task(find_vpid(query->pid), PIDTYPE_PID) : current);
	rcu_read_unlock();
	if (!task)
		return -ESRCH;

	result = pmc_access_begin(task, perfmon_capable());
	if (!result) {
		result = copy_values(task, query->number, values) ?:
			 pmc_refuse(&query->refusal, PMC_REASON_UNDECLARED, -ENOENT);
		pmc_access_end(task);
	}
	put_task_struct(task);
	return result;
}
