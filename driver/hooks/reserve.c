// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory for the fork probe, which runs with preemption off. PREEMPT_RT forbids
 * even an atomic allocation there, so on such a kernel a worker keeps blocks ready.
 */
#include <linux/log2.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "reserve.h"

#define SHELF_BLOCKS	256

/* Blocks of one power of two. */
struct shelf {
	struct list_head blocks;
	unsigned int count;
	bool in_use;
};

static struct shelf shelves[PAGE_SHIFT + 1];
static DEFINE_RAW_SPINLOCK(shelves_lock);

static void fill_shelf(unsigned int order)
{
	struct shelf *shelf = &shelves[order];
	struct list_head *block;

	while (READ_ONCE(shelf->in_use) && READ_ONCE(shelf->count) < SHELF_BLOCKS) {
		block = kmalloc(BIT(order), GFP_KERNEL);
		if (!block)
			return;

		raw_spin_lock(&shelves_lock);
		list_add(block, &shelf->blocks);
		WRITE_ONCE(shelf->count, shelf->count + 1);
		raw_spin_unlock(&shelves_lock);
	}
}

static void fill_shelves(struct work_struct *work)
{
	unsigned int order;

	for (order = 0; order < ARRAY_SIZE(shelves); order++)
		fill_shelf(order);
}

static DECLARE_WORK(fill_work, fill_shelves);

/* Announce, from a context that may sleep, that blocks of @size will be asked for. */
void pmc_reserve_prepare(size_t size)
{
	unsigned int order = order_base_2(size);
	struct shelf *shelf = &shelves[order];

	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return;

	raw_spin_lock(&shelves_lock);
	if (!shelf->in_use)
		INIT_LIST_HEAD(&shelf->blocks);
	WRITE_ONCE(shelf->in_use, true);
	raw_spin_unlock(&shelves_lock);
	fill_shelf(order);
}

/* Zeroed memory for kfree_rcu(), or NULL. */
void *pmc_reserve_alloc(size_t size)
{
	struct shelf *shelf = &shelves[order_base_2(size)];
	struct list_head *block = NULL;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		return kzalloc(size, GFP_NOWAIT | __GFP_HIGH | __GFP_ACCOUNT | __GFP_NOWARN);

	raw_spin_lock(&shelves_lock);
	if (shelf->count) {
		block = shelf->blocks.next;
		list_del(block);
		WRITE_ONCE(shelf->count, shelf->count - 1);
	}
	raw_spin_unlock(&shelves_lock);

	queue_work(system_highpri_wq, &fill_work);
	return block ? memset(block, 0, size) : NULL;
}

void pmc_reserve_exit(void)
{
	struct list_head *block, *next;
	unsigned int order;

	cancel_work_sync(&fill_work);
	for (order = 0; order < ARRAY_SIZE(shelves); order++)
		if (shelves[order].in_use)
			list_for_each_safe(block, next, &shelves[order].blocks)
				kfree(block);
}
