/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Samples that wait for their call chains. They are gathered in memory, a batch for each round of
 * the rings. Batches with stack snapshots then wait in an unlinked file until the recording ends.
 */
#ifndef PMCCTL_BACKLOG_H
#define PMCCTL_BACKLOG_H

#include <libpmc_profile.h>
#include <stdbool.h>

struct backlog {
	char *batch;
	size_t size, room;
	int fd;
	bool opened, full;
	size_t nr_stored, nr_fetched;
};

void backlog_add(struct backlog *backlog, const struct pmc_record *record);
/* Moves the batch to the file. If that fails it warns, once, and the batch stays. */
void backlog_store(struct backlog *backlog);
/* Replaces the batch with the next from the file. Returns false, and frees all, after the last. */
bool backlog_fetch(struct backlog *backlog);

#endif
