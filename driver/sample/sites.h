/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_SITES_H
#define PMC_SITES_H

#include <linux/pmc.h>

struct pmc_site_word;

struct pmc_site_word *pmc_site_word_add(struct pmc_sites *request);
void pmc_site_word_remove(struct pmc_site_word *word);
u64 pmc_current_site(void);

#endif /* PMC_SITES_H */
