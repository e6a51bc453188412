/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This machine: its description, and the findings that stand in the way of counting on it. */
#ifndef PMCCTL_MACHINE_H
#define PMCCTL_MACHINE_H

#include "output/json.h"
#include "util/events.h"

/* The facts that results depend on: the processor, its counters and the kernel. */
struct json_object *machine_describe(const struct pmc_info *info);

/* The name of a bit of &pmc_info.counters, to be freed; NULL for -1. */
char *counter_name(int counter);

enum severity { SEVERITY_OK, SEVERITY_NOTE, SEVERITY_PROBLEM };

struct finding {
	const char *topic;
	enum severity severity;
	char *detail;
	const char *cure;	/* or NULL */
};

struct findings {
	struct finding *list;
	size_t count;
};

__printf(5, 6) void findings_add(struct findings *findings, const char *topic,
				 enum severity severity, const char *cure, const char *detail, ...);
/* 'info' is NULL without the module. Call while this process holds no set. */
void findings_collect(struct findings *findings, const struct pmc_info *info);

#endif
