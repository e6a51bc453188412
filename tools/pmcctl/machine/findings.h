/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What on this machine stands in the way of counting, or bears on its results. */
#ifndef PMCCTL_FINDINGS_H
#define PMCCTL_FINDINGS_H

#include "util/events.h"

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
void findings_survey(struct findings *findings, const struct pmc_info *info);

#endif
