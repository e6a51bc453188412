// SPDX-License-Identifier: GPL-2.0-only
/*
 * Published counters as events. A set subscribes to a publisher if it counts one
 * of that process's threads. This is tested when the set gets a target, and when
 * the process declares a counter. A process can also leave a set's cgroup, and come back.
 */
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "core/quota.h"
#include "hooks/tasklist.h"
#include "hooks/thread.h"
#include "subscriber.h"

/**
 * struct app_event - a published counter that is one of a set's events
 * @name: empty if the set's event at this index is of another kind
 * @kind: as first declared, or 0
 * @kind_is_old: all that declared it had gone by the last reset, so the next decides anew
 * @kinds_differ: another process declared it as another kind
 * @child_lost: a child of a process that declared it could not publish
 * @total: a sum's growth; otherwise the last values of publishers that have gone
 */
struct app_event {
	char name[PMC_APP_NAME_SIZE];
	u32 kind;
	bool kind_is_old;
	bool kinds_differ;
	bool child_lost;
	u64 total;
};

struct pmc_subscriber {
	struct list_head node;
	struct list_head subscriptions;
	struct pmc_set *set;
	bool running;
	u8 incomplete;
	struct app_event events[];
};

/**
 * struct source - one publisher's counter for one of those events
 * @value: where the publisher keeps it, or NULL if it has not declared it
 * @kind: as that publisher declared it
 * @seen: its value at the last poll
 * @level: its value at the last poll while the set was started
 */
struct source {
	const u64 *value;
	u32 kind;
	u64 seen;
	u64 level;
};

struct subscription {
	struct list_head node;
	const struct pmc_publisher *publisher;
	bool moved_out;
	struct source sources[];
};

static LIST_HEAD(subscribers);

static bool counts_publisher(const struct pmc_set *set, const struct pmc_publisher *publisher)
{
	struct task_struct *leader, *task;
	bool found = false;

	rcu_read_lock();
again:
	leader = pmc_publisher_task(publisher);
	if (leader) {
		for_each_thread(leader, task) {
			found = pmc_thread_has(task, set, true);
			if (found)
				break;
			if (!pmc_rcu_break(leader, task))
				goto again;
		}
	}
	rcu_read_unlock();
	return found;
}

static struct subscription *find_subscription(const struct pmc_subscriber *subscriber,
					      const struct pmc_publisher *publisher)
{
	struct subscription *subscription;

	lockdep_assert_held(&pmc_publish_mutex);

	list_for_each_entry(subscription, &subscriber->subscriptions, node)
		if (subscription->publisher == publisher)
			return subscription;
	return NULL;
}

static size_t subscription_size(const struct pmc_set *set)
{
	return sizeof(struct subscription) + set->nr_events * sizeof(struct source);
}

static struct subscription *subscribe(struct pmc_subscriber *subscriber,
				      const struct pmc_publisher *publisher)
{
	struct pmc_quota *quota = subscriber->set->quota;
	size_t size = subscription_size(subscriber->set);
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

	subscription->publisher = publisher;
	list_add(&subscription->node, &subscriber->subscriptions);
	return subscription;
}

static void unsubscribe(struct pmc_subscriber *subscriber, struct subscription *subscription)
{
	lockdep_assert_held(&pmc_publish_mutex);

	pmc_quota_refund(subscriber->set->quota, subscription_size(subscriber->set));
	list_del(&subscription->node);
	kfree(subscription);
}

static void find_source(struct source *source, struct app_event *event,
			const struct pmc_publisher *publisher)
{
	const struct pmc_app_value *counter = pmc_publisher_find(publisher, event->name);

	if (!counter)
		return;

	if (!event->kind || event->kind_is_old)
		event->kind = counter->kind;
	event->kind_is_old = false;
	event->kinds_differ |= event->kind != counter->kind;
	source->kind = counter->kind;
	source->value = &publisher->values[counter->number];
	source->seen = READ_ONCE(*source->value);
}

static void match(struct pmc_subscriber *subscriber, const struct pmc_publisher *publisher)
{
	struct subscription *subscription = find_subscription(subscriber, publisher);
	unsigned int i;

	lockdep_assert_held(&pmc_publish_mutex);

	cond_resched();
	if (!subscription && counts_publisher(subscriber->set, publisher))
		subscription = subscribe(subscriber, publisher);
	if (!subscription)
		return;

	for (i = 0; i < subscriber->set->nr_events; i++)
		if (!subscription->sources[i].value)
			find_source(&subscription->sources[i], &subscriber->events[i], publisher);
}

/* Read the values again. With @credit, what has happened since the last poll counts. */
static void poll_values(struct pmc_subscriber *subscriber, struct subscription *subscription,
			bool credit)
{
	unsigned int i;

	lockdep_assert_held(&pmc_publish_mutex);

	credit &= !subscription->moved_out;
	for (i = 0; i < subscriber->set->nr_events; i++) {
		struct app_event *event = &subscriber->events[i];
		struct source *source = &subscription->sources[i];
		u64 value;

		if (!source->value)
			continue;

		value = READ_ONCE(*source->value);
		if (credit && event->kind == PMC_APP_SUM && value > source->seen)
			event->total += value - source->seen;
		if (credit) {
			source->level = value;
			event->child_lost |= !!READ_ONCE(*subscription->publisher->loss);
		}
		source->seen = value;
	}
}

static void poll_all(struct pmc_subscriber *subscriber, bool credit)
{
	struct subscription *subscription;

	list_for_each_entry(subscription, &subscriber->subscriptions, node)
		poll_values(subscriber, subscription, credit);
}

static u64 add_level(u64 total, const struct app_event *event, const struct source *source)
{
	if (event->kind == PMC_APP_GAUGE)
		return total + source->level;
	if (event->kind == PMC_APP_MARK)
		return max(total, source->level);
	return total;
}

/* @publisher has declared a counter. */
void pmc_subscribers_match(const struct pmc_publisher *publisher)
{
	struct pmc_subscriber *subscriber;

	list_for_each_entry(subscriber, &subscribers, node)
		match(subscriber, publisher);
}

static void keep_final_values(struct pmc_subscriber *subscriber, struct subscription *subscription)
{
	unsigned int i;

	if (subscriber->running)
		poll_values(subscriber, subscription, true);

	for (i = 0; i < subscriber->set->nr_events; i++) {
		struct app_event *event = &subscriber->events[i];

		event->total = add_level(event->total, event, &subscription->sources[i]);
	}
}

/* @publisher is going away. */
void pmc_subscribers_drop(const struct pmc_publisher *publisher)
{
	struct subscription *subscription;
	struct pmc_subscriber *subscriber;

	list_for_each_entry(subscriber, &subscribers, node) {
		subscription = find_subscription(subscriber, publisher);
		if (subscription) {
			keep_final_values(subscriber, subscription);
			unsubscribe(subscriber, subscription);
		}
	}
}

static bool has_published_counter(const struct pmc_set *set)
{
	unsigned int i;

	for (i = 0; i < set->nr_events; i++)
		if (set->events[i].kind == PMC_KIND_APP)
			return true;
	return false;
}

/* Returns NULL if @set needs no subscriber, or an ERR_PTR(). */
struct pmc_subscriber *pmc_subscriber_create(struct pmc_set *set, const struct pmc_event *events)
{
	struct pmc_subscriber *subscriber;
	unsigned int i;

	if (!has_published_counter(set))
		return NULL;

	subscriber = kzalloc(struct_size(subscriber, events, set->nr_events), GFP_KERNEL_ACCOUNT);
	if (!subscriber)
		return ERR_PTR(-ENOMEM);

	subscriber->set = set;
	INIT_LIST_HEAD(&subscriber->subscriptions);
	for (i = 0; i < set->nr_events; i++)
		strscpy(subscriber->events[i].name, events[i].app_name, PMC_APP_NAME_SIZE);

	mutex_lock(&pmc_publish_mutex);
	list_add(&subscriber->node, &subscribers);
	mutex_unlock(&pmc_publish_mutex);
	return subscriber;
}

void pmc_subscriber_destroy(struct pmc_subscriber *subscriber)
{
	struct subscription *subscription, *next;

	mutex_lock(&pmc_publish_mutex);
	list_del(&subscriber->node);
	list_for_each_entry_safe(subscription, next, &subscriber->subscriptions, node)
		unsubscribe(subscriber, subscription);
	mutex_unlock(&pmc_publish_mutex);
	kfree(subscriber);
}

static void follow_moves(struct pmc_subscriber *subscriber)
{
	struct subscription *subscription;

	poll_all(subscriber, subscriber->running);
	list_for_each_entry(subscription, &subscriber->subscriptions, node)
		subscription->moved_out = !counts_publisher(subscriber->set,
							    subscription->publisher);
}

/* The set has new targets, or threads have left its cgroup. */
void pmc_subscriber_scan(struct pmc_subscriber *subscriber)
{
	const struct pmc_publisher *publisher;

	mutex_lock(&pmc_publish_mutex);
	if (subscriber->set->follows_cgroup)
		follow_moves(subscriber);
	list_for_each_entry(publisher, &pmc_publishers, node)
		match(subscriber, publisher);
	mutex_unlock(&pmc_publish_mutex);
}

void pmc_subscriber_run(struct pmc_subscriber *subscriber, bool running)
{
	mutex_lock(&pmc_publish_mutex);
	if (subscriber->running != running)
		poll_all(subscriber, subscriber->running);
	subscriber->running = running;
	mutex_unlock(&pmc_publish_mutex);
}

/* After a reset, only publishers that are still there decide the event's kind. */
static void reset_event(struct pmc_subscriber *subscriber, unsigned int index)
{
	struct app_event *event = &subscriber->events[index];
	struct subscription *subscription;

	event->total = 0;
	event->kind_is_old = true;
	event->kinds_differ = false;
	list_for_each_entry(subscription, &subscriber->subscriptions, node) {
		struct source *source = &subscription->sources[index];

		if (!source->value)
			continue;
		if (event->kind_is_old)
			event->kind = source->kind;
		event->kinds_differ |= event->kind != source->kind;
		source->level = 0;
		event->kind_is_old = false;
	}
}

void pmc_subscriber_reset(struct pmc_subscriber *subscriber)
{
	unsigned int i;

	mutex_lock(&pmc_publish_mutex);
	poll_all(subscriber, false);
	for (i = 0; i < subscriber->set->nr_events; i++)
		reset_event(subscriber, i);
	mutex_unlock(&pmc_publish_mutex);
}

static void read_event(const struct pmc_subscriber *subscriber, unsigned int index,
		       struct pmc_reading *reading)
{
	const struct app_event *event = &subscriber->events[index];
	const struct subscription *subscription;
	u64 value = event->total;

	list_for_each_entry(subscription, &subscriber->subscriptions, node)
		value = add_level(value, event, &subscription->sources[index]);

	reading->value = min(value, PMC_NO_VALUE - 1);
	reading->counted = reading->value;
	reading->app_kind = event->kind;

	if (event->child_lost)
		pmc_reading_mark(reading, PMC_STATUS_INCOMPLETE, PMC_REASON_UNPUBLISHED_CHILD);
	if (subscriber->incomplete)
		pmc_reading_mark(reading, PMC_STATUS_INCOMPLETE, subscriber->incomplete);
	if (event->kinds_differ)
		pmc_reading_mark(reading, PMC_STATUS_INVALID, PMC_REASON_KINDS_DIFFER);
	if (!event->kind)
		pmc_reading_mark(reading, PMC_STATUS_NOT_COUNTED,
				 subscriber->incomplete ?: PMC_REASON_UNDECLARED);
}

/* Give values to the published counters among @readings, which have their times already. */
void pmc_subscriber_read(struct pmc_subscriber *subscriber, struct pmc_reading *readings)
{
	unsigned int i;

	mutex_lock(&pmc_publish_mutex);
	if (subscriber->running)
		poll_all(subscriber, true);
	for (i = 0; i < subscriber->set->nr_events; i++)
		if (subscriber->events[i].name[0] && readings[i].status < PMC_STATUS_INVALID)
			read_event(subscriber, i, &readings[i]);
	mutex_unlock(&pmc_publish_mutex);
}
