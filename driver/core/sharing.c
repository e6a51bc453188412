// SPDX-License-Identifier: GPL-2.0-only
/*
 * Shares the counters and the names out among sets, and tells a set that is
 * refused which other set has them.
 *
 * Any thread may run on any CPU, so a counter that some set holds on threads is
 * lost to every set of CPUs, and the reverse. Within a scope, sets compete only
 * on a target that they have in common. Extra registers go as counters do.
 */
#include <linux/hashtable.h>
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/smp.h>
#include <linux/string.h>
#include <linux/stringhash.h>

#include "plan.h"
#include "refusal.h"
#include "sharing.h"

/**
 * struct scope_usage - what the sets of one scope hold
 * @users: for each counter, how many sets hold it
 * @rotating: how many of the sets that hold any counter rotate
 * @counters: those that have a user
 */
struct scope_usage {
	unsigned int users[PMC_MAX_REGISTERS];
	unsigned int rotating;
	pmc_counters_t counters;
};

static DEFINE_MUTEX(sets_mutex);
static LIST_HEAD(sets);
static DEFINE_HASHTABLE(named_sets, 10);
static struct scope_usage usage[PMC_NR_SCOPES];

static pmc_counters_t left_for(enum pmc_scope scope)
{
	enum pmc_scope other = scope == PMC_SCOPE_CPUS ? PMC_SCOPE_THREADS : PMC_SCOPE_CPUS;

	return pmc_plan_everything() & ~usage[other].counters;
}

static void sync_cpu(void *unused)
{
	pmc_targets_sync();
}

/*
 * Decide which scope's rotating sets may borrow the counters that nobody holds:
 * those of CPUs if there are any. A scope that loses a counter must have stopped
 * using it on every CPU before the other scope is told that it may.
 */
static void update_rotation_counters(void)
{
	pmc_counters_t counters[PMC_NR_SCOPES];
	bool withdrawn = false;
	int scope;

	lockdep_assert_held(&sets_mutex);

	counters[PMC_SCOPE_CPUS] = usage[PMC_SCOPE_CPUS].rotating ? left_for(PMC_SCOPE_CPUS) : 0;
	counters[PMC_SCOPE_THREADS] = left_for(PMC_SCOPE_THREADS) & ~counters[PMC_SCOPE_CPUS];

	for (scope = 0; scope < PMC_NR_SCOPES; scope++) {
		pmc_counters_t old = pmc_rotation_counters[scope];

		withdrawn |= usage[scope].rotating && old & ~counters[scope];
		WRITE_ONCE(pmc_rotation_counters[scope], old & counters[scope]);
	}
	if (withdrawn)
		on_each_cpu(sync_cpu, NULL, true);
	for (scope = 0; scope < PMC_NR_SCOPES; scope++)
		WRITE_ONCE(pmc_rotation_counters[scope], counters[scope]);
}

/* Make @counters the ones that @set holds. */
static void hold(struct pmc_set *set, pmc_counters_t counters)
{
	struct scope_usage *scope = &usage[set->scope];
	unsigned int counter;

	lockdep_assert_held(&sets_mutex);

	if (counters == set->sharing.counters)
		return;

	pmc_for_each_counter(counter, counters & ~set->sharing.counters)
		if (!scope->users[counter]++)
			scope->counters |= BIT(counter);
	pmc_for_each_counter(counter, set->sharing.counters & ~counters)
		if (!--scope->users[counter])
			scope->counters &= ~BIT(counter);

	if (set->rotates)
		scope->rotating += !!counters - !!set->sharing.counters;
	set->sharing.counters = counters;
	update_rotation_counters();
}

static void name_holder(struct pmc_refusal *refusal, const struct pmc_set *set)
{
	refusal->holder_pid = pid_vnr(set->sharing.pid);
	memcpy(refusal->holder_comm, set->sharing.comm, sizeof(set->sharing.comm));
	memcpy(refusal->holder_name, set->name, sizeof(set->name));
}

static unsigned int hash_name(const char *name)
{
	return full_name_hash(NULL, name, strlen(name));
}

static const struct pmc_set *find_name(const char *name)
{
	const struct pmc_set *set;

	lockdep_assert_held(&sets_mutex);

	hash_for_each_possible(named_sets, set, sharing.name_node, hash_name(name))
		if (!strcmp(set->name, name))
			return set;
	return NULL;
}

/* Enter a new set in the list, unless its name is taken. */
int pmc_sharing_add(struct pmc_set *set, struct pmc_refusal *refusal)
{
	const struct pmc_set *other;

	strscpy(set->sharing.comm, current->group_leader->comm, sizeof(set->sharing.comm));

	mutex_lock(&sets_mutex);
	other = set->name[0] ? find_name(set->name) : NULL;
	if (other) {
		name_holder(refusal, other);
	} else {
		set->sharing.pid = get_pid(task_tgid(current));
		list_add_tail(&set->sharing.node, &sets);
		if (set->name[0])
			hash_add(named_sets, &set->sharing.name_node, hash_name(set->name));
	}
	mutex_unlock(&sets_mutex);

	return other ? pmc_refuse(refusal, PMC_REASON_NAME_TAKEN, -EEXIST) : 0;
}

/* The set has no context left. */
void pmc_sharing_remove(struct pmc_set *set)
{
	mutex_lock(&sets_mutex);
	hold(set, 0);
	list_del(&set->sharing.node);
	hash_del(&set->sharing.name_node);
	mutex_unlock(&sets_mutex);
	put_pid(set->sharing.pid);
}

/* The counters that @set keeps from a new context on @target. */
static pmc_counters_t conflicting_counters(const struct pmc_set *set, struct pmc_target *target)
{
	const struct pmc_context *context;
	pmc_counters_t counters;

	if (set->scope != target->scope)
		return set->sharing.counters;

	raw_spin_lock_irq(&target->lock);
	context = pmc_target_find(target, set);
	counters = context ? context->reserved : 0;
	raw_spin_unlock_irq(&target->lock);
	return counters;
}

/*
 * Name the oldest set that has an extra register or, if it needs none, a counter which
 * @encoding could use. Failing that, name one that has any counter.
 */
static void name_conflict(struct pmc_refusal *refusal, struct pmc_target *target,
			  const struct pmc_encoding *encoding)
{
	pmc_counters_t usable = encoding->terms[0].extras ?:
				encoding->terms[0].counters |
				encoding->terms[encoding->nr_terms - 1].counters;
	const struct pmc_set *set, *holder = NULL;

	lockdep_assert_held(&sets_mutex);

	list_for_each_entry(set, &sets, sharing.node) {
		pmc_counters_t counters = conflicting_counters(set, target);

		if (counters & usable) {
			holder = set;
			break;
		}
		if (counters && !holder)
			holder = set;
	}
	if (holder)
		name_holder(refusal, holder);
}

/* Add a provisional context on @target, if there are counters for it. */
int pmc_sharing_add_context(struct pmc_set *set, struct pmc_target *target,
			    struct pmc_context_request *request, struct pmc_refusal *refusal)
{
	int err;

	mutex_lock(&sets_mutex);
	request->available = left_for(set->scope);
	err = pmc_context_add(set, target, request);
	if (!err) {
		hold(set, set->sharing.counters | request->reserved);
	} else if (err == -EBUSY) {
		name_conflict(refusal, target, &set->events[request->unplaced].encoding);
		pmc_refuse_event(refusal, request->unplaced, PMC_REASON_COUNTERS_HELD, err);
	} else if (err == -E2BIG) {
		pmc_refuse(refusal, PMC_REASON_LIMIT, err);
	}
	mutex_unlock(&sets_mutex);
	return err;
}

/* Go back to @counters, after the contexts that took the others were evicted. */
void pmc_sharing_shrink(struct pmc_set *set, pmc_counters_t counters)
{
	mutex_lock(&sets_mutex);
	hold(set, counters);
	mutex_unlock(&sets_mutex);
}

/* The process that made the oldest set with a hardware event, or 0. */
pid_t pmc_pmu_holder(void)
{
	const struct pmc_set *set;
	pid_t pid = 0;

	mutex_lock(&sets_mutex);
	list_for_each_entry(set, &sets, sharing.node) {
		if (set->nr_groups) {
			pid = pid_vnr(set->sharing.pid);
			break;
		}
	}
	mutex_unlock(&sets_mutex);
	return pid;
}
