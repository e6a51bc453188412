/* SPDX-License-Identifier: MIT */
/* What regions share with a runtime's sites. */
#ifndef LIBPMC_SITES_H
#define LIBPMC_SITES_H

#include "../descriptor.h"
#include "../libpmc_profile.h"

/*
 * Have each thread's @word put into its samples, by PMC_IOC_SITES or PMC_IOC_REGIONS. It needs the
 * process lock. Returns 0 or -1.
 */
int pmc__register_word(struct tracked_fd *device, volatile uint64_t *word, unsigned int command);

/* Spool @record's fixed cells with a name. It takes the process lock. Returns 0 or -1. */
int pmc__add_name(const struct pmc_record *record, const char *name);

#endif /* LIBPMC_SITES_H */
