/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set that samples one event, and its rings. */
#ifndef PMCCTL_SAMPLER_H
#define PMCCTL_SAMPLER_H

#include <libpmc_profile.h>
#include <stdbool.h>

enum call_graph { CALL_GRAPH_NONE, CALL_GRAPH_FP, CALL_GRAPH_DWARF };

/* Each field's zero is its default. */
struct sampling {
	const char *event;
	const struct pmc_events *parsed;	/* a list of one event, in place of that text */
	uint64_t period;
	unsigned int rate;	/* samples a second, in place of a period */
	enum call_graph call_graph;
	size_t stack_size, ring_size;
	long delay_ms;
};

struct sampler {
	struct sampling how;	/* with the defaults filled in */
	const char *event;	/* its name in the profile */
	struct pmc_set *set;
	struct pmc_rings *rings;
};

/* The set has those PMC_CONFIG_* flags, is stopped and has no target. Any failure ends pmcctl. */
void sampler_open(struct sampler *sampler, const struct sampling *how, unsigned int config);
void sampler_close(struct sampler *sampler);

#endif
