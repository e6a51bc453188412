// SPDX-License-Identifier: GPL-2.0-only
/*
 * Creates and destroys a set, and starts, stops, resets and reads its contexts.
 *
 * Each of those four changes the set's state and then syncs the targets that do not
 * doze: at once if they run here or are switched out, and otherwise with one IPI to
 * each CPU.
 */
#include <linux/pid_namespace.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/string.h>

#include "attach.h"
#include "cgroup.h"
#include "context.h"
#include "hooks/cpu.h"
#include "hooks/faults.h"
#include "page.h"
#include "quota.h"
#include "refusal.h"
#include "sample/sampler.h"
#include "sharing.h"
#include "stats.h"

#define CONFIG_FLAGS	(PMC_CONFIG_CPUS | PMC_CONFIG_ALLOW_ABSENT | PMC_CONFIG_ROTATE | \
			 PMC_CONFIG_CGROUP | PMC_CONFIG_READERS)

/* Upper bounds of the memory that a set can come to use, its page and files included. */
#define SET_CHARGE		SZ_8K
#define EVENT_CHARGE		SZ_512
#define NAMED_EVENT_CHARGE	SZ_2K

DEFINE_PER_CPU(s64 [PMC_NR_STATS], pmc_stats);

/* Check all that can be checked before the events are copied in. */
int pmc_config_check(struct pmc_config *config)
{
	if (config->flags & ~CONFIG_FLAGS || config->padding || !config->nr_events)
		return -EINVAL;
	if (config->flags & PMC_CONFIG_CPUS && config->flags & PMC_CONFIG_CGROUP)
		return pmc_refuse(&config->refusal, PMC_REASON_WRONG_SCOPE, -EINVAL);
	if (config->nr_events > PMC_MAX_EVENTS || config->exit_records > PMC_MAX_EXIT_RECORDS)
		return pmc_refuse(&config->refusal, PMC_REASON_LIMIT, -E2BIG);
	if (config->name[0] && !pmc_name_valid(config->name, sizeof(config->name)))
		return pmc_refuse(&config->refusal, PMC_REASON_BAD_NAME, -EINVAL);
	return 0;
}

static void wake_pollers(struct irq_work *work)
{
	wake_up_all(container_of(work, struct pmc_set, wake)->wait);
}

static size_t set_charge(unsigned int nr_events, const char *name)
{
	return SET_CHARGE + nr_events * (name[0] ? NAMED_EVENT_CHARGE : EVENT_CHARGE);
}

static struct pmc_set *alloc_set(const struct pmc_config *config)
{
	size_t charge = set_charge(config->nr_events, config->name);
	struct pmc_quota *quota = pmc_quota_get(charge);
	unsigned int count = config->nr_events;
	struct pmc_set *set;

	if (IS_ERR(quota))
		return ERR_CAST(quota);

	set = kzalloc(struct_size(set, events, count) + count * sizeof(*set->readings) +
		      cpumask_size(), GFP_KERNEL_ACCOUNT);
	if (!set) {
		pmc_quota_put(quota, charge);
		return ERR_PTR(-ENOMEM);
	}

	set->nr_events = count;
	set->readings = (struct pmc_reading *)&set->events[count];
	set->ipi_cpus = (struct cpumask *)&set->readings[count];
	set->max_exits = config->exit_records;
	set->scope = config->flags & PMC_CONFIG_CPUS ? PMC_SCOPE_CPUS : PMC_SCOPE_THREADS;
	set->follows_cgroup = config->flags & PMC_CONFIG_CGROUP;
	set->rotates = config->flags & PMC_CONFIG_ROTATE;
	set->program_id = pmc_program_new_id();
	set->quota = quota;
	set->pid_ns = get_pid_ns(task_active_pid_ns(current));
	strscpy(set->name, config->name, sizeof(set->name));

	raw_spin_lock_init(&set->lock);
	mutex_init(&set->mutex);
	mutex_init(&set->read_mutex);
	mutex_init(&set->walk_mutex);
	raw_spin_lock_init(&set->totals_lock);
	INIT_LIST_HEAD(&set->contexts);
	INIT_LIST_HEAD(&set->provisional);
	INIT_LIST_HEAD(&set->awake);
	INIT_LIST_HEAD(&set->exits);
	init_irq_work(&set->wake, wake_pollers);
	return set;
}

static void free_exits(struct list_head *exits)
{
	struct pmc_context *record, *next;

	list_for_each_entry_safe(record, next, exits, set_node) {
		pmc_context_free(record);
		cond_resched();
	}
}

static void free_set(struct pmc_set *set)
{
	irq_work_sync(&set->wake);
	free_page((unsigned long)set->page.data);
	put_pid_ns(set->pid_ns);
	pmc_quota_put(set->quota, set_charge(set->nr_events, set->name));
	mutex_destroy(&set->walk_mutex);
	mutex_destroy(&set->read_mutex);
	mutex_destroy(&set->mutex);
	kfree_rcu(set, rcu);
}

/* Add the tracepoint probes that the set's software events need. */
static int get_probes(struct pmc_set *set)
{
	unsigned int i;
	int err;

	for (i = 0; i < set->nr_events; i++) {
		u8 slot = set->events[i].slots[0];

		if (set->events[i].kind != PMC_KIND_SOFTWARE || slot == PMC_SLOT_TIME)
			continue;
		if (slot == PMC_SLOT_PAGE_FAULTS)
			set->page_faults = true;
		else
			set->cpu_software = set->scope == PMC_SCOPE_CPUS;
	}

	err = set->page_faults ? pmc_faults_get() : 0;
	if (err || !set->cpu_software)
		return err;

	err = pmc_software_get();
	if (err && set->page_faults)
		pmc_faults_put();
	return err;
}

static void put_probes(const struct pmc_set *set)
{
	if (set->cpu_software)
		pmc_software_put();
	if (set->page_faults)
		pmc_faults_put();
}

/*
 * Only the claim finds out which counters are usable, so events that were encoded
 * in an earlier @generation are encoded again. On success the set holds the claim
 * if it still has a hardware event.
 */
static int claim_pmu(struct pmc_set *set, struct pmc_config *config,
		     const struct pmc_event *events, unsigned int generation)
{
	u32 reason;
	int err;

	if (!set->nr_groups)
		return 0;

	reason = pmc_claim_get();
	if (pmc_reason_absent(reason))
		return pmc_events_redo(set, config, events, reason);
	if (reason)
		return pmc_refuse(&config->refusal, reason, -EBUSY);
	if (generation == pmc_pmu_generation)
		return 0;

	err = pmc_events_redo(set, config, events, PMC_REASON_NONE);
	if (err || !set->nr_groups)
		pmc_claim_put();
	return err;
}

/* Take the set's name and the probes, or else give up its claim. */
static int register_set(struct pmc_set *set, struct pmc_refusal *refusal)
{
	int err;

	err = pmc_sharing_add(set, refusal);
	if (err)
		goto put_claim;

	err = get_probes(set);
	if (err)
		goto remove_from_sharing;
	return 0;

remove_from_sharing:
	pmc_sharing_remove(set);
put_claim:
	if (set->nr_groups)
		pmc_claim_put();
	return err;
}

static void unregister_set(struct pmc_set *set)
{
	put_probes(set);
	pmc_sharing_remove(set);
	if (set->nr_groups)
		pmc_claim_put();
}

/* @config has passed pmc_config_check(). @wait must last until the set is destroyed. */
struct pmc_set *pmc_set_create(struct pmc_config *config, const struct pmc_event *events,
			       wait_queue_head_t *wait)
{
	unsigned int generation = READ_ONCE(pmc_pmu_generation);
	struct pmc_set *set = alloc_set(config);
	int err;

	if (IS_ERR(set))
		return set;

	set->wait = wait;
	/* Only a caller with CAP_PERFMON has no quota. */
	err = pmc_events_init(set, config, events) ?:
	      pmc_check_rights(set, !set->quota, &config->refusal) ?:
	      claim_pmu(set, config, events, generation) ?:
	      register_set(set, &config->refusal);
	if (err) {
		free_set(set);
		return ERR_PTR(err);
	}

	pmc_stat_inc(PMC_STAT_SETS);
	return set;
}

void pmc_set_destroy(struct pmc_set *set)
{
	pmc_set_lock_all(set);
	set->closed = true;
	pmc_set_change_state(set, false);
	pmc_set_sync(set);
	pmc_set_unlock_all(set);

	pmc_set_detach(set);
	if (set->sampler)
		pmc_sampler_close(set);
	unregister_set(set);
	free_exits(&set->exits);
	free_set(set);
	pmc_stat_dec(PMC_STAT_SETS);
}

/* Drop the oldest exit records. There may be very many, so the lock is retaken for each. */
void pmc_set_drop_exits(struct pmc_set *set, u32 count)
{
	struct pmc_context *record;

	while (count--) {
		pmc_set_lock(set);
		record = list_first_entry(&set->exits, struct pmc_context, set_node);
		list_del(&record->set_node);
		set->nr_exits--;
		pmc_set_unlock(set);

		pmc_context_free(record);
		cond_resched();
	}
}

static void sync_cpu(void *data)
{
	struct pmc_set *set = data;

	cpumask_clear_cpu(smp_processor_id(), set->ipi_cpus);
	pmc_targets_sync();
}

static noinline void sync_cpus(struct pmc_set *set)
{
	int cpu;

	lockdep_assert_held(&set->lock);

	/*
	 * Pairs with the atomic in pmc_set_request_ipi(). Either the walk below sees
	 * the CPU, or the state goes back to PMC_IPI_NEEDED and the cmpxchg() fails.
	 */
	smp_store_mb(set->ipi_state, PMC_IPI_SENT);
	for_each_cpu(cpu, set->ipi_cpus) {
		if (!cpu_online(cpu))
			cpumask_clear_cpu(cpu, set->ipi_cpus);
		else if (cpu != smp_processor_id())
			pmc_stat_inc(PMC_STAT_IPIS);
	}
	on_each_cpu_mask(set->ipi_cpus, sync_cpu, set, true);
	cmpxchg(&set->ipi_state, PMC_IPI_SENT, PMC_IPI_NONE);
}

/* A set's only thread may be starting it on the fast path, which takes no lock. */
static bool needs_sync(const struct pmc_context *context)
{
	return context->set->serials == 1 || context->running ||
	       pmc_context_should_run(context) || context->generation != context->set->generation;
}

/*
 * A CPU target always goes through sync_cpu(), even on this CPU: syncing it can
 * move the baselines of the thread that runs there, which must be synced after it.
 */
static void sync_or_request(struct pmc_context *context)
{
	struct pmc_target *target = context->target;

	lockdep_assert_held(&target->lock);

	if (target->cpu < 0 || target->task == current) {
		pmc_target_sync(target);
	} else {
		target->pending = true;
		cpumask_set_cpu(target->cpu, context->set->ipi_cpus);
		WRITE_ONCE(context->set->ipi_state, PMC_IPI_NEEDED);
	}
}

static void sync_awake(struct pmc_context *context)
{
	struct pmc_target *target = context->target;

	raw_spin_lock_irq(&target->lock);
	if (target->cpu < 0) {
		pmc_target_sync(target);
		pmc_context_doze(context);
	} else if (needs_sync(context)) {
		sync_or_request(context);
	}
	raw_spin_unlock_irq(&target->lock);
}

/* Afterwards the set's totals cover all that happened before the call. */
void pmc_set_sync(struct pmc_set *set)
{
	struct list_head *node;

	lockdep_assert_held(&set->lock);

	/* Pairs with wake_up_contexts(). */
	smp_mb();
	for (node = pmc_walk_first(set, &set->awake); node; node = pmc_walk_next(set, &set->awake))
		sync_awake(list_entry(node, struct pmc_context, awake_node));

	if (READ_ONCE(set->ipi_state) == PMC_IPI_NEEDED)
		sync_cpus(set);
	if (READ_ONCE(set->running))
		pmc_set_note_foreign_writes(set);
}

/* The same for one context. */
void pmc_set_sync_one(struct pmc_context *context)
{
	raw_spin_lock_irq(&context->target->lock);
	sync_or_request(context);
	raw_spin_unlock_irq(&context->target->lock);

	if (READ_ONCE(context->set->ipi_state) == PMC_IPI_NEEDED)
		sync_cpus(context->set);
}

void pmc_set_start(struct pmc_set *set)
{
	if (pmc_page_awaits_grant(set))
		pmc_page_refresh_grant(set);

	pmc_set_lock_all(set);
	/* A page's grant may just have come into force, and only a sync updates the page. */
	if (pmc_set_change_state(set, true) || set->page.data)
		pmc_set_sync(set);
	pmc_set_unlock_all(set);
}

void pmc_set_stop(struct pmc_set *set)
{
	pmc_set_lock_all(set);
	if (pmc_set_change_state(set, false)) {
		pmc_set_sync(set);
		pmc_set_note_foreign_writes(set);
	}
	pmc_set_unlock_all(set);
}

/* The exit records move to @exits. */
static void zero_contexts(struct pmc_set *set, struct list_head *exits)
{
	u64 foreign_writes = atomic64_read(&pmc_foreign_writes);
	unsigned int i;

	lockdep_assert_held(&set->lock);

	set->lost_exits = 0;
	set->nr_exits = 0;
	list_splice_init(&set->exits, exits);

	raw_spin_lock_irq(&set->totals_lock);
	WRITE_ONCE(set->generation, set->generation + 1);
	set->credited_ns = 0;
	for (i = 0; i < set->nr_events; i++)
		set->events[i].credited = (struct pmc_total) {};
	raw_spin_unlock_irq(&set->totals_lock);

	/* Pairs with pmc_context_valid(). */
	smp_wmb();
	WRITE_ONCE(set->foreign_writes, foreign_writes);
	WRITE_ONCE(set->invalid, false);
	pmc_set_sync(set);
}

void pmc_set_reset(struct pmc_set *set)
{
	LIST_HEAD(exits);

	lockdep_assert_held(&set->mutex);
	lockdep_assert_held(&set->read_mutex);

	pmc_set_lock_all(set);
	zero_contexts(set, &exits);
	/* If that sync found a foreign write, it repaired the registers: zero the totals again. */
	if (set->invalid)
		zero_contexts(set, &exits);
	pmc_set_unlock_all(set);

	free_exits(&exits);
}

/* Fill in total_ns and each event's total. */
void pmc_set_read(struct pmc_set *set)
{
	unsigned int i;

	lockdep_assert_held(&set->read_mutex);

	if (pmc_page_awaits_grant(set) && READ_ONCE(set->running))
		pmc_page_refresh_grant(set);

	pmc_set_lock_all(set);
	pmc_set_sync(set);

	raw_spin_lock_irq(&set->totals_lock);
	set->total_ns = set->credited_ns;
	for (i = 0; i < set->nr_events; i++)
		set->events[i].total = set->events[i].credited;
	raw_spin_unlock_irq(&set->totals_lock);
	pmc_set_unlock_all(set);
}

__poll_t pmc_set_poll(struct pmc_set *set)
{
	const struct pmc_sampler *sampler = pmc_set_sampler(set);
	__poll_t events = 0;

	if (sampler && pmc_sampler_wants_reader(sampler))
		events |= EPOLLIN | EPOLLRDNORM;

	pmc_set_lock(set);
	if (set->nr_exits)
		events |= EPOLLIN | EPOLLRDNORM;
	if (set->serials && !set->nr_contexts && !pmc_cgroup_exists(set))
		events |= EPOLLHUP;
	pmc_set_unlock(set);
	return events;
}
