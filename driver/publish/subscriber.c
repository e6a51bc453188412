// SPDX-License-Identifier: GPL-2.0-only
/*
 * Published counters as events. A set subscribes to a process's feed if it
 * counts one of its threads; that is looked at when either side appears.
 */
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "core/quota.h"
#include "core/reading.h"
#include "subscriber.h"
#include "hooks/thread.h"

/**
 * struct interest - a published counter that a set wants
 * @name: empty if the set's event at this index is of another kind
 * @kind: as first declared, or 0
 * @kinds_differ: another process declared it as something else
 * @total: a sum's growth; otherwise the last values of feeds that have ended
 */
struct interest {
	char name[PMC_APP_NAME_SIZE];
	u32 kind;
	bool kinds_differ;
	u64 total;
};

struct pmc_subscriber {
	struct list_head node;
	struct list_head subscriptions;
	struct pmc_ledger *ledger;
	bool running;
	u8 incomplete;
	struct interest interests[];
};

/**
 * struct tap - one interest in one feed
 * @value: where the feed keeps it, or NULL if it has not been declared there
 * @kind: as that feed declared it
 * @seen: what it held when it was last looked at
 * @level: the same, but only of looks while the set was started
 */
struct tap {
	const u64 *value;
	u32 kind;
	u64 seen;
	u64 level;
};

struct subscription {
	struct list_head node;
	const struct pmc_feed *feed;
	struct tap taps[];
};

/* Covers both lists and all that hangs from them. */
static DEFINE_MUTEX(subscriptions_mutex);
static LIST_HEAD(subscribers);
static LIST_HEAD(feeds);

const struct pmc_app_value *pmc_feed_find(const struct pmc_feed *feed, const char *name)
{
	unsigned int i, count = pmc_feed_count(feed);

	for (i = 0; i < count; i++)
		if (!strcasecmp(feed->counters[i].name, name))
			return &feed->counters[i];
	return NULL;
}

/*
 * The publisher, under RCU. A child can keep the descriptor open after the
 * publisher has exited or run another program; this then gives NULL.
 */
struct task_struct *pmc_feed_task(const struct pmc_feed *feed)
{
	struct task_struct *task = pid_task(feed->process, PIDTYPE_TGID);

	return task && READ_ONCE(task->self_exec_id) == feed->exec_id ? task : NULL;
}

static bool counts_publisher(const struct pmc_ledger *ledger, const struct pmc_feed *feed)
{
	struct task_struct *leader, *task;
	bool found = false;

	rcu_read_lock();
	leader = pmc_feed_task(feed);
	if (leader) {
		for_each_thread(leader, task) {
			found = pmc_thread_has(task, ledger, true);
			if (found)
				break;
		}
	}
	rcu_read_unlock();
	return found;
}

static struct subscription *find_subscription(const struct pmc_subscriber *subscriber,
					      const struct pmc_feed *feed)
{
	struct subscription *subscription;

	lockdep_assert_held(&subscriptions_mutex);

	list_for_each_entry(subscription, &subscriber->subscriptions, node)
		if (subscription->feed == feed)
			return subscription;
	return NULL;
}

static size_t subscription_size(const struct pmc_ledger *ledger)
{
	return sizeof(struct subscription) + ledger->nr_lines * sizeof(struct tap);
}

static struct subscription *subscribe(struct pmc_subscriber *subscriber,
				      const struct pmc_feed *feed)
{
	struct pmc_quota *quota = subscriber->ledger->quota;
	size_t size = subscription_size(subscriber->ledger);
	struct subscription *subscription;

	if (!pmc_quota_charge(quota, size)) {
		subscriber->incomplete = PMC_REASON_QUOTA;
		return NULL;
	}

	subscription = kzalloc(size, GFP_KERNEL);
	if (!subscription) {
		pmc_quota_refund(quota, size);
		subscriber->incomplete = PMC_REASON_NO_MEMORY;
		return NULL;
	}

	subscription->feed = feed;
	list_add(&subscription->node, &subscriber->subscriptions);
	return subscription;
}

static void unsubscribe(struct pmc_subscriber *subscriber, struct subscription *subscription)
{
	lockdep_assert_held(&subscriptions_mutex);

	pmc_quota_refund(subscriber->ledger->quota, subscription_size(subscriber->ledger));
	list_del(&subscription->node);
	kfree(subscription);
}

static void open_tap(struct tap *tap, struct interest *interest, const struct pmc_feed *feed)
{
	const struct pmc_app_value *counter = pmc_feed_find(feed, interest->name);

	if (!counter)
		return;

	if (!interest->kind)
		interest->kind = counter->kind;
	interest->kinds_differ |= interest->kind != counter->kind;
	tap->kind = counter->kind;
	tap->value = &feed->values[counter->number];
	tap->seen = READ_ONCE(*tap->value);
}

static void match(struct pmc_subscriber *subscriber, const struct pmc_feed *feed)
{
	struct subscription *subscription = find_subscription(subscriber, feed);
	unsigned int i;

	lockdep_assert_held(&subscriptions_mutex);

	cond_resched();
	if (!subscription && counts_publisher(subscriber->ledger, feed))
		subscription = subscribe(subscriber, feed);
	if (!subscription)
		return;

	for (i = 0; i < subscriber->ledger->nr_lines; i++)
		if (!subscription->taps[i].value)
			open_tap(&subscription->taps[i], &subscriber->interests[i], feed);
}

/* Look at the values again, and with @credit count the time since the last look. */
static void look(struct pmc_subscriber *subscriber, struct subscription *subscription, bool credit)
{
	unsigned int i;

	lockdep_assert_held(&subscriptions_mutex);

	for (i = 0; i < subscriber->ledger->nr_lines; i++) {
		struct interest *interest = &subscriber->interests[i];
		struct tap *tap = &subscription->taps[i];
		u64 value;

		if (!tap->value)
			continue;

		value = READ_ONCE(*tap->value);
		if (credit && interest->kind == PMC_APP_SUM && value > tap->seen)
			interest->total += value - tap->seen;
		if (credit)
			tap->level = value;
		tap->seen = value;
	}
}

static void look_at_all(struct pmc_subscriber *subscriber, bool credit)
{
	struct subscription *subscription;

	list_for_each_entry(subscription, &subscriber->subscriptions, node)
		look(subscriber, subscription, credit);
}

static u64 add_level(u64 total, const struct interest *interest, const struct tap *tap)
{
	if (interest->kind == PMC_APP_GAUGE)
		return total + tap->level;
	if (interest->kind == PMC_APP_MARK)
		return max(total, tap->level);
	return total;
}

void pmc_feed_add(struct pmc_feed *feed)
{
	mutex_lock(&subscriptions_mutex);
	list_add(&feed->node, &feeds);
	mutex_unlock(&subscriptions_mutex);
}

void pmc_feed_grew(struct pmc_feed *feed)
{
	struct pmc_subscriber *subscriber;

	mutex_lock(&subscriptions_mutex);
	list_for_each_entry(subscriber, &subscribers, node)
		match(subscriber, feed);
	mutex_unlock(&subscriptions_mutex);
}

static void keep_final_values(struct pmc_subscriber *subscriber, struct subscription *subscription)
{
	unsigned int i;

	if (subscriber->running)
		look(subscriber, subscription, true);

	for (i = 0; i < subscriber->ledger->nr_lines; i++) {
		struct interest *interest = &subscriber->interests[i];

		interest->total = add_level(interest->total, interest, &subscription->taps[i]);
	}
}

void pmc_feed_remove(struct pmc_feed *feed)
{
	struct subscription *subscription;
	struct pmc_subscriber *subscriber;

	mutex_lock(&subscriptions_mutex);
	list_del(&feed->node);
	list_for_each_entry(subscriber, &subscribers, node) {
		subscription = find_subscription(subscriber, feed);
		if (subscription) {
			keep_final_values(subscriber, subscription);
			unsubscribe(subscriber, subscription);
		}
	}
	mutex_unlock(&subscriptions_mutex);
}

/* Returns NULL if there is no memory. */
struct pmc_subscriber *pmc_subscriber_create(struct pmc_ledger *ledger,
					     const struct pmc_event *events)
{
	struct pmc_subscriber *subscriber;
	unsigned int i;

	subscriber = kzalloc(struct_size(subscriber, interests, ledger->nr_lines),
			     GFP_KERNEL_ACCOUNT);
	if (!subscriber)
		return NULL;

	subscriber->ledger = ledger;
	INIT_LIST_HEAD(&subscriber->subscriptions);
	for (i = 0; i < ledger->nr_lines; i++)
		strscpy(subscriber->interests[i].name, events[i].app_name, PMC_APP_NAME_SIZE);

	mutex_lock(&subscriptions_mutex);
	list_add(&subscriber->node, &subscribers);
	mutex_unlock(&subscriptions_mutex);
	return subscriber;
}

void pmc_subscriber_destroy(struct pmc_subscriber *subscriber)
{
	struct subscription *subscription, *next;

	mutex_lock(&subscriptions_mutex);
	list_del(&subscriber->node);
	list_for_each_entry_safe(subscription, next, &subscriber->subscriptions, node)
		unsubscribe(subscriber, subscription);
	mutex_unlock(&subscriptions_mutex);
	kfree(subscriber);
}

/* The set has new targets. */
void pmc_subscriber_scan(struct pmc_subscriber *subscriber)
{
	const struct pmc_feed *feed;

	mutex_lock(&subscriptions_mutex);
	list_for_each_entry(feed, &feeds, node)
		match(subscriber, feed);
	mutex_unlock(&subscriptions_mutex);
}

void pmc_subscriber_run(struct pmc_subscriber *subscriber, bool running)
{
	mutex_lock(&subscriptions_mutex);
	if (subscriber->running != running)
		look_at_all(subscriber, subscriber->running);
	subscriber->running = running;
	mutex_unlock(&subscriptions_mutex);
}

/* Feeds that have ended no longer bear on the interest's kind. */
static void reset_interest(struct pmc_subscriber *subscriber, unsigned int index)
{
	struct interest *interest = &subscriber->interests[index];
	struct subscription *subscription;
	bool first = true;

	interest->total = 0;
	interest->kinds_differ = false;
	list_for_each_entry(subscription, &subscriber->subscriptions, node) {
		struct tap *tap = &subscription->taps[index];

		if (!tap->value)
			continue;
		if (first)
			interest->kind = tap->kind;
		interest->kinds_differ |= interest->kind != tap->kind;
		tap->level = 0;
		first = false;
	}
}

void pmc_subscriber_reset(struct pmc_subscriber *subscriber)
{
	unsigned int i;

	mutex_lock(&subscriptions_mutex);
	look_at_all(subscriber, false);
	for (i = 0; i < subscriber->ledger->nr_lines; i++)
		reset_interest(subscriber, i);
	mutex_unlock(&subscriptions_mutex);
}

static void read_interest(const struct pmc_subscriber *subscriber, unsigned int index,
			  struct pmc_reading *reading)
{
	const struct interest *interest = &subscriber->interests[index];
	const struct subscription *subscription;
	u64 value = interest->total;

	list_for_each_entry(subscription, &subscriber->subscriptions, node)
		value = add_level(value, interest, &subscription->taps[index]);

	reading->value = min(value, PMC_NO_VALUE - 1);
	reading->counted = reading->value;
	reading->app_kind = interest->kind;

	if (subscriber->incomplete)
		pmc_reading_mark(reading, PMC_STATUS_INCOMPLETE, subscriber->incomplete);
	if (interest->kinds_differ)
		pmc_reading_mark(reading, PMC_STATUS_INVALID, PMC_REASON_KINDS_DIFFER);
	if (!interest->kind)
		pmc_reading_mark(reading, PMC_STATUS_NOT_COUNTED,
				 subscriber->incomplete ?: PMC_REASON_UNDECLARED);
}

/* Give values to the published counters among @readings, which have their times already. */
void pmc_subscriber_read(struct pmc_subscriber *subscriber, struct pmc_reading *readings)
{
	unsigned int i;

	mutex_lock(&subscriptions_mutex);
	if (subscriber->running)
		look_at_all(subscriber, true);
	for (i = 0; i < subscriber->ledger->nr_lines; i++)
		if (subscriber->interests[i].name[0] && readings[i].status < PMC_STATUS_INVALID)
			read_interest(subscriber, i, &readings[i]);
	mutex_unlock(&subscriptions_mutex);
}
