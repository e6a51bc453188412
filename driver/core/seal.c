// SPDX-License-Identifier: GPL-2.0-only
/*
 * The end of a set's targets. A sealed set takes no new ones, so once the last has gone
 * it can never count again, and gives up its counters and its share of the claim.
 */
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "cgroup.h"
#include "context.h"
#include "seal.h"
#include "sharing.h"

#define RETRY_MS	20

/**
 * struct pmc_seal - watches a sealed set as a caller of poll() would
 * @set: owns this
 * @waiter: in the set's queue for poll()
 * @work: gives the PMU back, which may sleep
 * @listener: is told when that has stopped the set
 */
struct pmc_seal {
	struct pmc_set *set;
	struct wait_queue_entry waiter;
	struct delayed_work work;
	struct pmc_listener listener;
};

static unsigned int online_targets(const struct pmc_set *set)
{
	unsigned int count = 0;
	int cpu;

	for_each_online_cpu(cpu) {
		struct pmc_target *target = pmc_cpu_target(cpu);

		raw_spin_lock_irq(&target->lock);
		count += !!pmc_target_find(target, set);
		raw_spin_unlock_irq(&target->lock);
	}
	return count;
}

/* The set's threads that have not exited, its CPUs that are online, or its cgroup if it exists. */
unsigned int pmc_live_targets(struct pmc_set *set)
{
	if (set->follows_cgroup)
		return pmc_cgroup_exists(set);
	return set->scope == PMC_SCOPE_CPUS ? online_targets(set) : READ_ONCE(set->nr_contexts);
}

/* A CPU that is offline keeps its context, because it may come back. */
static bool has_ended(const struct pmc_set *set)
{
	return !pmc_cgroup_exists(set) && !READ_ONCE(set->nr_contexts);
}

static void give_back(struct pmc_seal *seal)
{
	struct pmc_set *set = seal->set;

	mutex_lock(&set->read_mutex);
	/* A started set would become invalid at a foreign write, although it counts nothing. */
	pmc_set_stop(set);
	seal->listener.notify(seal->listener.data);
	mutex_unlock(&set->read_mutex);

	/* A sampler's interrupt and a page's right to rdpmc must not meet perf's counters. */
	if (set->nr_groups && !set->sampler && !READ_ONCE(set->page.data)) {
		/* A set holds the claim exactly while it has groups. */
		WRITE_ONCE(set->nr_groups, 0);
		pmc_sharing_shrink(set, 0);
		pmc_claim_put();
	}
}

/* A reader's page fault can hold the mutex for any time, and a shared worker must not wait. */
static void try_to_give_back(struct work_struct *work)
{
	struct pmc_seal *seal = container_of(work, struct pmc_seal, work.work);

	if (!mutex_trylock(&seal->set->mutex)) {
		schedule_delayed_work(&seal->work, msecs_to_jiffies(RETRY_MS));
		return;
	}

	/* A move that was under way may have added a context since, which will leave again. */
	if (has_ended(seal->set))
		give_back(seal);
	mutex_unlock(&seal->set->mutex);
}

static int on_wake(struct wait_queue_entry *waiter, unsigned int mode, int flags, void *key)
{
	struct pmc_seal *seal = container_of(waiter, struct pmc_seal, waiter);

	if (has_ended(seal->set))
		schedule_delayed_work(&seal->work, 0);
	return 0;
}

int pmc_seal_add(struct pmc_set *set, struct pmc_listener listener)
{
	struct pmc_seal *seal;

	lockdep_assert_held(&set->mutex);
	if (set->seal)
		return 0;

	seal = kzalloc(sizeof(*seal), GFP_KERNEL_ACCOUNT);
	if (!seal)
		return -ENOMEM;

	seal->set = set;
	seal->listener = listener;
	INIT_DELAYED_WORK(&seal->work, try_to_give_back);
	init_waitqueue_func_entry(&seal->waiter, on_wake);
	WRITE_ONCE(set->seal, seal);
	add_wait_queue(set->wait, &seal->waiter);

	/* Pairs with wq_has_sleeper() at a thread's exit. */
	smp_mb();
	if (has_ended(set))
		schedule_delayed_work(&seal->work, 0);
	return 0;
}

/* The set is closing. */
void pmc_seal_remove(struct pmc_set *set)
{
	struct pmc_seal *seal = set->seal;

	if (!seal)
		return;

	remove_wait_queue(set->wait, &seal->waiter);
	cancel_delayed_work_sync(&seal->work);
	kfree(seal);
}
