/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SUBSCRIBER_H
#define PMC_SUBSCRIBER_H

#include "core/set.h"
#include "publisher.h"

/* The published counters among a set's events. */
struct pmc_subscriber;

struct pmc_subscriber *pmc_subscriber_create(struct pmc_set *set, const struct pmc_event *events);
void pmc_subscriber_destroy(struct pmc_subscriber *subscriber);

/* This needs the set's mutex. */
void pmc_subscriber_scan(struct pmc_subscriber *subscriber);

/* These need the set's read_mutex, which keeps the subscriber in step with the set. */
void pmc_subscriber_run(struct pmc_subscriber *subscriber, bool running);
void pmc_subscriber_reset(struct pmc_subscriber *subscriber);
void pmc_subscriber_read(struct pmc_subscriber *subscriber, struct pmc_reading *readings);

/* These need pmc_publish_mutex. */
void pmc_subscribers_match(const struct pmc_publisher *publisher);
void pmc_subscribers_drop(const struct pmc_publisher *publisher);

#endif /* PMC_SUBSCRIBER_H */
