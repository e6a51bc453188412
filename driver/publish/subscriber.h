/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SUBSCRIBE_H
#define PMC_SUBSCRIBE_H

#include "core/context.h"

/**
 * struct pmc_feed - one process's published counters
 * @node: in the list of feeds
 * @process: the publisher
 * @exec_id: tells its program from those that it runs later
 * @values: by number; the process can write anything here at any time
 * @count: of @counters; it only grows, with release ordering
 * @counters: as declared; their own value fields are unused
 */
struct pmc_feed {
	struct list_head node;
	struct pid *process;
	u64 exec_id;
	u64 *values;
	unsigned int count;
	struct pmc_app_value counters[PMC_MAX_APP_COUNTERS];
};

static inline unsigned int pmc_feed_count(const struct pmc_feed *feed)
{
	/* Pairs with the release that adds a counter. */
	return smp_load_acquire(&feed->count);
}

const struct pmc_app_value *pmc_feed_find(const struct pmc_feed *feed, const char *name);
struct task_struct *pmc_feed_task(const struct pmc_feed *feed);
void pmc_feed_add(struct pmc_feed *feed);
void pmc_feed_grew(struct pmc_feed *feed);
void pmc_feed_remove(struct pmc_feed *feed);

/* The published counters among a set's events. The set's mutex serialises the calls. */
struct pmc_subscriber;

struct pmc_subscriber *pmc_subscriber_create(struct pmc_ledger *ledger,
					     const struct pmc_event *events);
void pmc_subscriber_destroy(struct pmc_subscriber *subscriber);
void pmc_subscriber_scan(struct pmc_subscriber *subscriber);
void pmc_subscriber_run(struct pmc_subscriber *subscriber, bool running);
void pmc_subscriber_reset(struct pmc_subscriber *subscriber);
void pmc_subscriber_read(struct pmc_subscriber *subscriber, struct pmc_reading *readings);

#endif /* PMC_SUBSCRIBE_H */
