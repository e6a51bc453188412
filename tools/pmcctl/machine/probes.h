/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counting loops of known length, to test whether the counters count correctly. */
#ifndef PMCCTL_PROBES_H
#define PMCCTL_PROBES_H

#include "util/events.h"

/* Silicon adds about one instruction for each interrupt, and the calls around a loop add more. */
#define PROBE_TOLERANCE_PERCENT 0.1

enum probe_result {
	PROBE_CORRECT,
	PROBE_WRONG,
	PROBE_NOT_JUDGED,	/* the event has no known answer */
	PROBE_ABSENT,		/* this CPU lacks the event */
};

struct probe {
	const char *test;	/* "counter", "context-switch" or "user-read" */
	const char *core_type;
	int cpu;
	int counter;		/* a bit of &pmc_info.counters, or -1 for any */
	const char *event;
	uint64_t expected;	/* or 0 */
	struct count count;
	enum probe_result result;
};

struct probes {
	struct probe *list;
	size_t count;
	unsigned int refusal;	/* why the driver ended the probing, or PMC_REASON_NONE */
	char *refusal_text;
	int cpus[PMC_MAX_CORE_TYPES];	/* where each type was tested; -1 if none is allowed */
};

void probes_run(struct probes *probes, const struct pmc_info *info);

#endif
