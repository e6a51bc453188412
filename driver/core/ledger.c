// SPDX-License-Identifier: GPL-2.0-only
/*
 * Starts, stops, resets and reads all of a set's contexts.
 *
 * Each operation changes what the ledger wants and then syncs its targets: at
 * once if they are here or switched out, and otherwise with one IPI to each CPU.
 */
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/smp.h>

#include "ledger.h"
#include "lines.h"
#include "quota.h"
#include "solo.h"
#include "stats.h"
#include "target.h"

/* A context pays for a whole thread, which spares the thread an owner. */
#define THREAD_CHARGE	512

static void wake_pollers(struct irq_work *work)
{
	wake_up_all(&container_of(work, struct pmc_ledger, wake)->wait);
}

struct pmc_ledger *pmc_ledger_create(const struct pmc_config *config,
				     const struct pmc_event *events, struct pmc_quota *quota,
				     struct pmc_refusal *refusal)
{
	struct pmc_ledger *ledger;
	int err;

	ledger = kzalloc(struct_size(ledger, lines, config->nr_events) + cpumask_size(),
			 GFP_KERNEL_ACCOUNT);
	if (!ledger)
		return ERR_PTR(-ENOMEM);

	ledger->nr_lines = config->nr_events;
	ledger->max_exits = config->exit_records;
	ledger->on_cpus = config->flags & PMC_CONFIG_CPUS;
	ledger->rotates = config->flags & PMC_CONFIG_ROTATE;
	ledger->quota = quota;

	err = pmc_lines_compile(ledger, events, config->flags & PMC_CONFIG_ALLOW_ABSENT, refusal);
	if (err) {
		kfree(ledger);
		return ERR_PTR(err);
	}

	ledger->visit = (struct cpumask *)&ledger->lines[ledger->nr_lines];
	raw_spin_lock_init(&ledger->lock);
	INIT_LIST_HEAD(&ledger->contexts);
	INIT_LIST_HEAD(&ledger->exits);
	init_waitqueue_head(&ledger->wait);
	init_irq_work(&ledger->wake, wake_pollers);
	ledger->pid_ns = get_pid_ns(task_active_pid_ns(current));
	return ledger;
}

/* It is closed, and has no context left. */
void pmc_ledger_destroy(struct pmc_ledger *ledger)
{
	pmc_ledger_drop_exits(ledger, ledger->nr_exits);
	irq_work_sync(&ledger->wake);
	free_page((unsigned long)ledger->page);
	put_pid_ns(ledger->pid_ns);
	kfree_rcu(ledger, rcu);
}

static size_t context_charge(const struct pmc_ledger *ledger)
{
	return roundup_pow_of_two(pmc_context_size(ledger)) + THREAD_CHARGE;
}

bool pmc_ledger_charge_context(struct pmc_ledger *ledger)
{
	return pmc_quota_charge(ledger->quota, context_charge(ledger));
}

void pmc_ledger_free_context(struct pmc_context *context)
{
	pmc_quota_refund(context->ledger->quota, context_charge(context->ledger));
	kfree_rcu(context, rcu);
}

/* Drop the oldest @count. The lock is retaken for each, since there may be very many. */
void pmc_ledger_drop_exits(struct pmc_ledger *ledger, u32 count)
{
	struct pmc_context *record;

	while (count--) {
		pmc_ledger_lock(ledger);
		record = list_first_entry(&ledger->exits, struct pmc_context, ledger_node);
		list_del(&record->ledger_node);
		ledger->nr_exits--;
		pmc_ledger_unlock(ledger);

		pmc_ledger_free_context(record);
		cond_resched();
	}
}

static void visit_cpu(void *data)
{
	struct pmc_ledger *ledger = data;

	cpumask_clear_cpu(smp_processor_id(), ledger->visit);
	pmc_targets_sync();
}

static noinline void visit_cpus(struct pmc_ledger *ledger)
{
	int cpu;

	lockdep_assert_held(&ledger->lock);

	/* Pairs with the atomic that comes before the state is set: no request is lost. */
	smp_store_mb(ledger->visit_state, PMC_VISIT_UNDER_WAY);
	for_each_cpu(cpu, ledger->visit) {
		if (!cpu_online(cpu))
			cpumask_clear_cpu(cpu, ledger->visit);
		else if (cpu != smp_processor_id())
			pmc_stat_inc(PMC_STAT_IPIS);
	}
	on_each_cpu_mask(ledger->visit, visit_cpu, ledger, true);
	cmpxchg(&ledger->visit_state, PMC_VISIT_UNDER_WAY, PMC_VISIT_NONE);
}

static bool needs_sync(const struct pmc_context *context)
{
	return context->running || pmc_context_should_run(context) ||
	       context->generation != context->ledger->generation;
}

/* A CPU is always visited, even this one, so that the thread on it is synced afterwards. */
static void sync_or_request(struct pmc_context *context)
{
	struct pmc_target *target = context->target;

	lockdep_assert_held(&target->lock);

	if (target->cpu < 0 || target->task == current) {
		pmc_target_sync(target);
	} else {
		target->pending = true;
		cpumask_set_cpu(target->cpu, context->ledger->visit);
		WRITE_ONCE(context->ledger->visit_state, PMC_VISIT_DUE);
	}
}

/* A write that is found anywhere may have hit any set that was started. */
static void note_foreign_writes(struct pmc_ledger *ledger)
{
	lockdep_assert_held(&ledger->lock);

	if (unlikely(ledger->foreign_writes != atomic64_read(&pmc_foreign_writes)))
		WRITE_ONCE(ledger->invalid, true);
}

/* Afterwards every context's totals cover all that happened before the call. */
void pmc_ledger_sync(struct pmc_ledger *ledger)
{
	struct pmc_context *context;

	lockdep_assert_held(&ledger->lock);

	list_for_each_entry(context, &ledger->contexts, ledger_node) {
		raw_spin_lock_irq(&context->target->lock);
		if (needs_sync(context))
			sync_or_request(context);
		raw_spin_unlock_irq(&context->target->lock);
	}

	if (READ_ONCE(ledger->visit_state) == PMC_VISIT_DUE)
		visit_cpus(ledger);
	if (ledger->running)
		note_foreign_writes(ledger);
}

void pmc_ledger_start(struct pmc_ledger *ledger)
{
	pmc_ledger_lock(ledger);
	if (!ledger->running) {
		WRITE_ONCE(ledger->foreign_writes, atomic64_read(&pmc_foreign_writes));
		WRITE_ONCE(ledger->running, true);
		if (!pmc_solo_start(ledger))
			pmc_ledger_sync(ledger);
	}
	pmc_ledger_unlock(ledger);
}

void pmc_ledger_stop(struct pmc_ledger *ledger)
{
	pmc_ledger_lock(ledger);
	if (ledger->running) {
		WRITE_ONCE(ledger->running, false);
		if (!pmc_solo_stop(ledger))
			pmc_ledger_sync(ledger);
		note_foreign_writes(ledger);
	}
	pmc_ledger_unlock(ledger);
}

static void zero_contexts(struct pmc_ledger *ledger)
{
	u64 foreign_writes = atomic64_read(&pmc_foreign_writes);

	lockdep_assert_held(&ledger->lock);

	WRITE_ONCE(ledger->generation, ledger->generation + 1);
	/* Pairs with pmc_context_sound(). */
	smp_wmb();
	WRITE_ONCE(ledger->foreign_writes, foreign_writes);
	WRITE_ONCE(ledger->invalid, false);
	pmc_ledger_sync(ledger);
}

void pmc_ledger_reset(struct pmc_ledger *ledger)
{
	unsigned int i;
	u32 nr_exits;

	pmc_ledger_lock(ledger);
	zero_contexts(ledger);
	/* That found a foreign write and repaired it, so counts from here on are sound. */
	if (ledger->invalid)
		zero_contexts(ledger);

	for (i = 0; i < ledger->nr_lines; i++)
		ledger->lines[i].retired = (struct pmc_sum) {};
	ledger->retired_ns = 0;
	ledger->lost_exits = 0;
	nr_exits = ledger->nr_exits;
	pmc_ledger_unlock(ledger);

	pmc_ledger_drop_exits(ledger, nr_exits);
}

static void add_to_totals(struct pmc_ledger *ledger, const struct pmc_context *context)
{
	unsigned int i;

	lockdep_assert_held(&ledger->lock);

	raw_spin_lock_irq(&context->target->lock);
	ledger->total_ns += context->enabled_ns;
	for (i = 0; i < ledger->nr_lines; i++)
		pmc_sum_add(&ledger->lines[i].total, &context->entries[i].tally);
	raw_spin_unlock_irq(&context->target->lock);
}

/* Fill in total_ns and each line's total. */
void pmc_ledger_read(struct pmc_ledger *ledger)
{
	const struct pmc_context *context;
	unsigned int i;

	pmc_ledger_lock(ledger);
	pmc_ledger_sync(ledger);

	ledger->total_ns = ledger->retired_ns;
	for (i = 0; i < ledger->nr_lines; i++)
		ledger->lines[i].total = ledger->lines[i].retired;
	list_for_each_entry(context, &ledger->contexts, ledger_node)
		add_to_totals(ledger, context);
	pmc_ledger_unlock(ledger);
}
