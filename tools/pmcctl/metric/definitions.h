/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The events and formulas of each microarchitecture's top-down breakdown. */
#ifndef PMCCTL_DEFINITIONS_H
#define PMCCTL_DEFINITIONS_H

#include "util/util.h"

/* A raw event under its vendor's name, or a formula in perf's grammar. */
struct definition {
	const char *name;
	const char *text;
};

/* @core is the driver's name for the microarchitecture. NULL if @name means nothing there. */
const struct definition *find_definition(const char *core, const char *name);
bool defines_event(const struct definition *definition);

#endif
