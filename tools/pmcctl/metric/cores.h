/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This machine's types of core, and the names that top-down formulas use on each. */
#ifndef PMCCTL_CORES_H
#define PMCCTL_CORES_H

#include "metric/expression.h"

struct core {
	const char *name;	/* of the microarchitecture, as the driver gives it */
	const char *pmu;	/* perf's name for it on a hybrid, such as "cpu_atom"; else NULL */
	uint32_t id;		/* as in struct pmc_core_type */
	bool smt;
};

/* NULL past the last. There are none if the driver cannot be asked, and pmc_error() says why. */
const struct core *core_at(size_t index);
/* @name, or on a hybrid interned text such as "cpu_atom/NAME/". */
const char *core_qualify(const struct core *core, const char *name);

/* Why this machine cannot count an event, or 0. */
unsigned int event_absence(const char *event);
/* An input, or a constant that says why the event cannot be counted. */
size_t compile_event(struct compiler *compiler, const char *event);

/* A resolver for the names of definitions.h. The compiler's context is the core. */
size_t core_resolve(struct compiler *compiler, const char *name);

#endif
