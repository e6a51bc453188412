/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMC_CGROUP_H
#define PMC_CGROUP_H

#include "set.h"

#ifdef CONFIG_CGROUPS

/* These two take the set's mutex themselves. */
int pmc_cgroup_attach(struct pmc_set *set, struct pmc_attach *attach, struct pmc_listener listener);
void pmc_cgroup_detach(struct pmc_set *set);

/* Whether the set has a cgroup, and that has not been removed. */
bool pmc_cgroup_exists(const struct pmc_set *set);
ssize_t pmc_cgroup_emit_path(const struct pmc_set *set, char *buffer);

#else

static inline int pmc_cgroup_attach(struct pmc_set *set, struct pmc_attach *attach,
				    struct pmc_listener listener)
{
	return -EOPNOTSUPP;
}

static inline void pmc_cgroup_detach(struct pmc_set *set) {}
static inline bool pmc_cgroup_exists(const struct pmc_set *set) { return false; }
static inline ssize_t pmc_cgroup_emit_path(const struct pmc_set *set, char *buffer) { return 0; }

#endif /* CONFIG_CGROUPS */
#endif /* PMC_CGROUP_H */
