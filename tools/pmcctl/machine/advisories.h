/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What limits a machine that counts: its sampling, events that stay at 0, and vendors' errata. */
#ifndef PMCCTL_ADVISORIES_H
#define PMCCTL_ADVISORIES_H

#include "machine/machine.h"

/* Test the CPU that pmcctl is confined to, whose type has the name @core. */
void advisories_collect(struct findings *advisories, const struct pmc_info *info, const char *core);

#endif
