// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps sets out of each other's way, and names the one that is in it.
 *
 * Any thread may run on any CPU, so a counter that some set holds on threads is
 * lost to every set of CPUs, and the reverse. Within a scope, sets meet only on
 * a common target.
 */
#include <linux/mutex.h>
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/smp.h>
#include <linux/string.h>

#include "sharing.h"
#include "plan.h"
#include "refusal.h"
#include "target.h"

/* The sets of threads ([false]), or those of CPUs ([true]). */
struct scope {
	unsigned int holders[PMC_MAX_COUNTERS];
	unsigned int rotating;
	u16 counters;
};

static DEFINE_MUTEX(holders_mutex);
static LIST_HEAD(holders);
static struct scope scopes[2];

static void sync_cpu(void *unused)
{
	pmc_targets_sync();
}

/* Idle counters go to CPUs if a set of theirs rotates. One scope lets go, then the other takes. */
static void share_out_room(void)
{
	bool evict = false;
	u16 room[2];
	int i;

	lockdep_assert_held(&holders_mutex);

	room[true] = scopes[true].rotating ? pmc_pmu.counters & ~scopes[false].counters : 0;
	room[false] = pmc_pmu.counters & ~scopes[true].counters & ~room[true];

	for (i = 0; i < ARRAY_SIZE(room); i++) {
		evict |= scopes[i].rotating && pmc_rotation_room[i] & ~room[i];
		WRITE_ONCE(pmc_rotation_room[i], pmc_rotation_room[i] & room[i]);
	}
	if (evict)
		on_each_cpu(sync_cpu, NULL, true);
	for (i = 0; i < ARRAY_SIZE(room); i++)
		WRITE_ONCE(pmc_rotation_room[i], room[i]);
}

static void hold(struct pmc_holder *holder, u16 counters)
{
	struct scope *scope = &scopes[holder->ledger->on_cpus];
	unsigned int counter;

	lockdep_assert_held(&holders_mutex);

	if (counters == holder->counters)
		return;

	pmc_for_each_counter(counter, counters & ~holder->counters)
		if (!scope->holders[counter]++)
			scope->counters |= BIT(counter);
	pmc_for_each_counter(counter, holder->counters & ~counters)
		if (!--scope->holders[counter])
			scope->counters &= ~BIT(counter);

	if (holder->ledger->rotates)
		scope->rotating += !!counters - !!holder->counters;
	holder->counters = counters;
	share_out_room();
}

static void name_holder(struct pmc_refusal *refusal, const struct pmc_holder *holder)
{
	refusal->holder_pid = pid_vnr(holder->pid);
	memcpy(refusal->holder_comm, holder->comm, sizeof(holder->comm));
	memcpy(refusal->holder_name, holder->name, sizeof(holder->name));
}

static const struct pmc_holder *find_name(const char *name)
{
	const struct pmc_holder *holder;

	lockdep_assert_held(&holders_mutex);

	list_for_each_entry(holder, &holders, node)
		if (!strcmp(holder->name, name))
			return holder;
	return NULL;
}

/* @holder is zeroed memory. */
int pmc_holder_add(struct pmc_holder *holder, struct pmc_ledger *ledger, const char *name,
		   struct pmc_refusal *refusal)
{
	const struct pmc_holder *namesake;

	holder->ledger = ledger;
	strscpy(holder->comm, current->group_leader->comm, sizeof(holder->comm));
	strscpy(holder->name, name, sizeof(holder->name));

	mutex_lock(&holders_mutex);
	namesake = name[0] ? find_name(name) : NULL;
	if (namesake) {
		name_holder(refusal, namesake);
	} else {
		holder->pid = get_pid(task_tgid(current));
		list_add_tail(&holder->node, &holders);
	}
	mutex_unlock(&holders_mutex);

	return namesake ? pmc_refuse(refusal, PMC_REASON_NAME_TAKEN, -EEXIST) : 0;
}

/* Its contexts are gone. */
void pmc_holder_remove(struct pmc_holder *holder)
{
	mutex_lock(&holders_mutex);
	hold(holder, 0);
	list_del(&holder->node);
	mutex_unlock(&holders_mutex);
	put_pid(holder->pid);
}

/* The counters that @holder keeps from a new context on @target. */
static u16 counters_in_the_way(const struct pmc_holder *holder, struct pmc_target *target)
{
	const struct pmc_context *context;
	u16 counters;

	if (holder->ledger->on_cpus != !target->task)
		return holder->counters;

	raw_spin_lock_irq(&target->lock);
	context = pmc_target_find(target, holder->ledger);
	counters = context ? context->reserved : 0;
	raw_spin_unlock_irq(&target->lock);
	return counters;
}

/* Name the oldest set that has a counter which @encoding could use, or else any counter. */
static void blame(struct pmc_refusal *refusal, struct pmc_target *target,
		  const struct pmc_encoding *encoding)
{
	u16 usable = encoding->terms[0].counters | encoding->terms[encoding->nr_terms - 1].counters;
	const struct pmc_holder *holder, *culprit = NULL;

	lockdep_assert_held(&holders_mutex);

	list_for_each_entry(holder, &holders, node) {
		u16 counters = counters_in_the_way(holder, target);

		if (counters & usable) {
			culprit = holder;
			break;
		}
		if (counters && !culprit)
			culprit = holder;
	}
	if (culprit)
		name_holder(refusal, culprit);
}

/* Add a provisional context on @target, if there are counters for it. */
int pmc_holder_join(struct pmc_holder *holder, struct pmc_target *target,
		    struct pmc_joining *joining, struct pmc_refusal *refusal)
{
	struct pmc_ledger *ledger = holder->ledger;
	int err;

	mutex_lock(&holders_mutex);
	joining->available = pmc_pmu.counters & ~scopes[!ledger->on_cpus].counters;
	err = pmc_member_join(ledger, target, joining);
	if (!err) {
		hold(holder, holder->counters | joining->reserved);
	} else if (err == -EBUSY) {
		blame(refusal, target, &ledger->lines[joining->misfit].spec.encoding);
		pmc_refuse_event(refusal, joining->misfit, PMC_REASON_COUNTERS_HELD, err);
	} else if (err == -E2BIG) {
		pmc_refuse(refusal, PMC_REASON_LIMIT, err);
	}
	mutex_unlock(&holders_mutex);
	return err;
}

/* Go back to @counters, after the contexts that took the others were evicted. */
void pmc_holder_shrink(struct pmc_holder *holder, u16 counters)
{
	mutex_lock(&holders_mutex);
	hold(holder, counters);
	mutex_unlock(&holders_mutex);
}

/* The maker of the oldest set that keeps the PMU from perf, or 0. */
pid_t pmc_holder_of_pmu(void)
{
	const struct pmc_holder *holder;
	pid_t pid = 0;

	mutex_lock(&holders_mutex);
	list_for_each_entry(holder, &holders, node) {
		if (holder->ledger->nr_groups) {
			pid = pid_vnr(holder->pid);
			break;
		}
	}
	mutex_unlock(&holders_mutex);
	return pid;
}
