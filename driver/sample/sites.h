/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SITES_H
#define PMC_SITES_H

#include <linux/pmc.h>

struct pmc_site_word;

enum pmc_word_kind { PMC_WORD_SITE, PMC_WORD_REGION };

/* The words of a thread; 0 for one that its process has not published. */
struct pmc_position {
	u64 site;
	u64 region;
};

struct pmc_site_word *pmc_site_word_add(struct pmc_sites *request, enum pmc_word_kind kind);
void pmc_site_word_remove(struct pmc_site_word *word);
struct pmc_position pmc_current_position(void);

#endif /* PMC_SITES_H */
