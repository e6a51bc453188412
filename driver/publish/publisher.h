/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_PUBLISH_H
#define PMC_PUBLISH_H

#include "subscriber.h"

struct pmc_publisher {
	struct list_head node;
	struct pmc_quota *quota;
	unsigned int nr_custom;
	struct pmc_feed feed;
};

/* The descriptor's mutex serialises these. */
struct pmc_publisher *pmc_publisher_create(struct pmc_refusal *refusal);
void pmc_publisher_destroy(struct pmc_publisher *publisher);
int pmc_publisher_prepare(struct pmc_publisher *publisher, struct pmc_declare *declare);
void pmc_publisher_commit(struct pmc_publisher *publisher);

bool pmc_publisher_is_caller(const struct pmc_publisher *publisher);
int pmc_publisher_check_access(const struct pmc_publisher *publisher);
int pmc_published_read(struct pmc_app_query *query, struct pmc_app_value *values);

#endif /* PMC_PUBLISH_H */
