/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PUBLISHER_H
#define PMC_PUBLISHER_H

#include <linux/mutex.h>
#include <linux/pmc.h>
#include <linux/sched.h>

/**
 * struct pmc_publisher - the counters that one process publishes
 * @node: in pmc_publishers
 * @process: that process
 * @exec_id: tells the program that publishes from those that the process runs later
 * @quota: pays for it
 * @values: by number; the process can write anything here at any time
 * @loss: a page whose first word a child sets if it cannot publish its own counters
 * @nr_custom: how many counters have no standard name
 * @count: of @counters; changed under pmc_publish_mutex and the descriptor's mutex
 * @counters: as declared; their own value fields are unused
 */
struct pmc_publisher {
	struct list_head node;
	struct pid *process;
	u64 exec_id;
	struct pmc_quota *quota;
	u64 *values;
	u64 *loss;
	unsigned int nr_custom;
	unsigned int count;
	struct pmc_app_value counters[PMC_MAX_APP_COUNTERS];
};

/* Covers the publishers, the subscribers and the subscriptions between them. */
extern struct mutex pmc_publish_mutex;
extern struct list_head pmc_publishers;

/* The descriptor's mutex serialises these. */
struct pmc_publisher *pmc_publisher_create(struct pmc_refusal *refusal);
void pmc_publisher_destroy(struct pmc_publisher *publisher);
int pmc_publisher_prepare(struct pmc_publisher *publisher, struct pmc_declare *declare);
void pmc_publisher_commit(struct pmc_publisher *publisher);

const struct pmc_app_value *pmc_publisher_find(const struct pmc_publisher *publisher,
					       const char *name);
struct task_struct *pmc_publisher_task(const struct pmc_publisher *publisher);
bool pmc_publisher_is_caller(const struct pmc_publisher *publisher);
int pmc_publisher_check_access(const struct pmc_publisher *publisher);
int pmc_published_read(struct pmc_app_query *query, struct pmc_app_value *values);

#endif /* PMC_PUBLISHER_H */
