// SPDX-License-Identifier: GPL-2.0-only
/* A set's life, and what its owner can do with it. */
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "attach.h"
#include "ledger.h"
#include "sample/maps.h"
#include "quota.h"
#include "reading.h"
#include "refusal.h"
#include "set.h"
#include "stats.h"
#include "publish/subscriber.h"

#define CONFIG_FLAGS	(PMC_CONFIG_CPUS | PMC_CONFIG_ALLOW_ABSENT | PMC_CONFIG_ROTATE)

/* Upper bounds of the memory that a set can come to use, its page and files included. */
#define SET_CHARGE		SZ_8K
#define EVENT_CHARGE		SZ_512
#define NAMED_EVENT_CHARGE	SZ_2K

/* All that can be checked without the events. */
int pmc_config_check(struct pmc_config *config)
{
	if (config->flags & ~CONFIG_FLAGS || config->padding || !config->nr_events)
		return -EINVAL;
	if (config->nr_events > PMC_MAX_EVENTS || config->exit_records > PMC_MAX_EXIT_RECORDS)
		return pmc_refuse(&config->refusal, PMC_REASON_LIMIT, -E2BIG);
	if (config->name[0] && !pmc_name_valid(config->name, sizeof(config->name)))
		return pmc_refuse(&config->refusal, PMC_REASON_BAD_NAME, -EINVAL);
	return 0;
}

static int check_labels(struct pmc_config *config, const struct pmc_event *events)
{
	unsigned int i, earlier;

	for (i = 0; i < config->nr_events; i++) {
		if (!pmc_label_valid(events[i].label))
			return pmc_refuse_event(&config->refusal, i, PMC_REASON_BAD_LABEL, -EINVAL);

		for (earlier = 0; earlier < i; earlier++)
			if (!strcmp(events[earlier].label, events[i].label))
				return pmc_refuse_event(&config->refusal, i,
							PMC_REASON_DUPLICATE_LABEL, -EINVAL);
	}
	return 0;
}

/* Note what the events need, and return whether any is a published counter. */
static bool survey(struct pmc_set *set)
{
	const struct pmc_ledger *ledger = set->ledger;
	bool published = false;
	unsigned int i;

	for (i = 0; i < ledger->nr_lines; i++) {
		const struct pmc_spec *spec = &ledger->lines[i].spec;

		if (spec->kind == PMC_KIND_SOFTWARE && spec->slots[0] != PMC_SLOT_TIME)
			set->cpu_software = ledger->on_cpus;
		published |= spec->kind == PMC_KIND_APP;
	}
	return published;
}

/* Take what the set shares with the rest of the system. */
static int enrol(struct pmc_set *set, struct pmc_config *config)
{
	struct pmc_ledger *ledger = set->ledger;
	u32 reason;
	int err;

	err = pmc_holder_add(&set->holder, ledger, config->name, &config->refusal);
	if (err)
		return err;

	reason = ledger->nr_groups ? pmc_claim_get() : PMC_REASON_NONE;
	if (reason) {
		err = pmc_refuse(&config->refusal, reason, -EBUSY);
		goto remove_holder;
	}

	err = set->cpu_software ? pmc_software_get() : 0;
	if (err)
		goto put_claim;
	return 0;

put_claim:
	if (ledger->nr_groups)
		pmc_claim_put();
remove_holder:
	pmc_holder_remove(&set->holder);
	return err;
}

static void withdraw(struct pmc_set *set)
{
	if (set->cpu_software)
		pmc_software_put();
	pmc_holder_remove(&set->holder);
	if (set->ledger->nr_groups)
		pmc_claim_put();
}

static int build(struct pmc_set *set, struct pmc_config *config, const struct pmc_event *events)
{
	struct pmc_ledger *ledger;
	bool published;
	int err;

	ledger = pmc_ledger_create(config, events, set->quota, &config->refusal);
	if (IS_ERR(ledger))
		return PTR_ERR(ledger);

	set->ledger = ledger;
	published = survey(set);
	err = config->name[0] ? check_labels(config, events) : 0;
	if (!err)
		err = pmc_check_rights(ledger, !set->quota, &config->refusal);
	if (err)
		return err;

	if (published) {
		set->subscriber = pmc_subscriber_create(ledger, events);
		if (!set->subscriber)
			return -ENOMEM;
	}
	return enrol(set, config);
}

static void free_set(struct pmc_set *set)
{
	if (set->subscriber)
		pmc_subscriber_destroy(set->subscriber);
	if (set->ledger)
		pmc_ledger_destroy(set->ledger);
	pmc_quota_put(set->quota, set->charge);
	mutex_destroy(&set->mutex);
	kfree(set);
}

/* @config has passed pmc_config_check(). */
struct pmc_set *pmc_set_create(struct pmc_config *config, const struct pmc_event *events)
{
	size_t charge = SET_CHARGE +
			config->nr_events * (config->name[0] ? NAMED_EVENT_CHARGE : EVENT_CHARGE);
	struct pmc_quota *quota = pmc_quota_get(charge);
	struct pmc_set *set;
	int err;

	if (IS_ERR(quota))
		return ERR_CAST(quota);

	set = kzalloc(struct_size(set, readings, config->nr_events), GFP_KERNEL_ACCOUNT);
	if (!set) {
		pmc_quota_put(quota, charge);
		return ERR_PTR(-ENOMEM);
	}

	mutex_init(&set->mutex);
	set->quota = quota;
	set->charge = charge;
	err = build(set, config, events);
	if (err) {
		free_set(set);
		return ERR_PTR(err);
	}

	pmc_stat_inc(PMC_STAT_SETS);
	return set;
}

void pmc_set_destroy(struct pmc_set *set)
{
	pmc_detach_all(set->ledger);
	if (set->ledger->sampler)
		pmc_sampler_close(set->ledger);
	withdraw(set);
	free_set(set);
	pmc_stat_dec(PMC_STAT_SETS);
}

int pmc_set_attach(struct pmc_set *set, struct pmc_attach *attach)
{
	int err;

	lockdep_assert_held(&set->mutex);

	err = pmc_attach(&set->holder, attach);
	if (!err && set->subscriber)
		pmc_subscriber_scan(set->subscriber);
	return err;
}

int pmc_set_sample(struct pmc_set *set, struct pmc_sampling *sampling)
{
	lockdep_assert_held(&set->mutex);
	return pmc_sampler_add(set->ledger, sampling, pmc_maps_work);
}

/* The ledger has its own lock; the mutex is to keep the subscriber in step with it. */
static noinline int run_with_subscriber(struct pmc_set *set, bool running)
{
	if (mutex_lock_killable(&set->mutex))
		return -EINTR;

	if (running)
		pmc_ledger_start(set->ledger);
	else
		pmc_ledger_stop(set->ledger);
	pmc_subscriber_run(set->subscriber, running);
	mutex_unlock(&set->mutex);
	return 0;
}

int pmc_set_start(struct pmc_set *set)
{
	if (unlikely(pmc_viewer_lacks_grant(&set->viewer)))
		pmc_viewer_refresh(&set->viewer, set->ledger);
	if (unlikely(set->subscriber))
		return run_with_subscriber(set, true);

	pmc_ledger_start(set->ledger);
	return 0;
}

int pmc_set_stop(struct pmc_set *set)
{
	if (unlikely(set->subscriber))
		return run_with_subscriber(set, false);

	pmc_ledger_stop(set->ledger);
	return 0;
}

int pmc_set_reset(struct pmc_set *set)
{
	if (mutex_lock_killable(&set->mutex))
		return -EINTR;

	pmc_ledger_reset(set->ledger);
	if (set->subscriber)
		pmc_subscriber_reset(set->subscriber);
	mutex_unlock(&set->mutex);
	return 0;
}

static noinline void mark_all(struct pmc_set *set, u32 status, u32 reason)
{
	unsigned int i;

	for (i = 0; i < set->ledger->nr_lines; i++)
		pmc_reading_mark(&set->readings[i], status, reason);
}

/* Fill in the set's readings. */
void pmc_set_read(struct pmc_set *set)
{
	struct pmc_ledger *ledger = set->ledger;
	u32 incomplete;
	unsigned int i;

	lockdep_assert_held(&set->mutex);

	if (pmc_viewer_lacks_grant(&set->viewer) && READ_ONCE(ledger->running))
		pmc_viewer_refresh(&set->viewer, set->ledger);

	pmc_ledger_read(ledger);
	for (i = 0; i < ledger->nr_lines; i++)
		pmc_reading_make(&set->readings[i], ledger, &ledger->lines[i].spec,
				 &ledger->lines[i].total, ledger->total_ns);

	incomplete = READ_ONCE(ledger->incomplete);
	if (unlikely(incomplete))
		mark_all(set, PMC_STATUS_INCOMPLETE, incomplete);
	if (unlikely(!READ_ONCE(ledger->serials)))
		mark_all(set, PMC_STATUS_NOT_COUNTED, PMC_REASON_NO_TARGET);
	if (set->subscriber)
		pmc_subscriber_read(set->subscriber, set->readings);
}

__poll_t pmc_set_poll(struct pmc_set *set, struct file *file, poll_table *table)
{
	struct pmc_ledger *ledger = set->ledger;
	const struct pmc_sampler *sampler = pmc_ledger_sampler(ledger);
	__poll_t events = 0;

	poll_wait(file, &ledger->wait, table);
	/* Pairs with wq_has_sleeper() in those who write the rings without a lock. */
	smp_mb();
	if (sampler && pmc_sampler_wants_reader(sampler))
		events |= EPOLLIN | EPOLLRDNORM;

	pmc_ledger_lock(ledger);
	if (ledger->nr_exits)
		events |= EPOLLIN | EPOLLRDNORM;
	if (ledger->serials && !ledger->nr_contexts)
		events |= EPOLLHUP;
	pmc_ledger_unlock(ledger);
	return events;
}
