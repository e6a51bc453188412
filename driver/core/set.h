/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SET_H
#define PMC_SET_H

#include <linux/mutex.h>
#include <linux/poll.h>

#include "sharing.h"
#include "viewer.h"

/**
 * struct pmc_set - the events that one descriptor counts
 * @mutex: held to attach, reset, and fill or use @readings. A fault can take
 *	mmap_lock under it, so mmap() must do without.
 * @ledger: does the counting
 * @subscriber: for its published counters, or NULL
 * @holder: its face to other sets
 * @quota: its maker's
 * @charge: what it takes from @quota, contexts apart
 * @cpu_software: it has software events that CPUs must tally
 * @viewer: of its page
 * @readings: filled by pmc_set_read()
 */
struct pmc_set {
	struct mutex mutex;	/* outside mmap_lock */
	struct pmc_ledger *ledger;
	struct pmc_subscriber *subscriber;
	struct pmc_holder holder;
	struct pmc_quota *quota;
	size_t charge;
	bool cpu_software;
	struct pmc_viewer viewer;
	struct pmc_reading readings[];
};

int pmc_config_check(struct pmc_config *config);
struct pmc_set *pmc_set_create(struct pmc_config *config, const struct pmc_event *events);
void pmc_set_destroy(struct pmc_set *set);

/* These need the set's mutex. */
int pmc_set_attach(struct pmc_set *set, struct pmc_attach *attach);
int pmc_set_sample(struct pmc_set *set, struct pmc_sampling *sampling);
void pmc_set_read(struct pmc_set *set);

int pmc_set_start(struct pmc_set *set);
int pmc_set_stop(struct pmc_set *set);
int pmc_set_reset(struct pmc_set *set);
__poll_t pmc_set_poll(struct pmc_set *set, struct file *file, poll_table *table);

#endif /* PMC_SET_H */
