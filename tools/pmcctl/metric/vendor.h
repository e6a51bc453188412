/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The metrics of the vendor's list, under perf's names. */
#ifndef PMCCTL_VENDOR_H
#define PMCCTL_VENDOR_H

#include "metric/metrics.h"

/* On a hybrid, as "cpu_atom/tma_retiring/". */
const char *vendor_name(const struct pmc_metric_info *info);
/* If it needs more than this machine's core events, its formula says why it is not supported. */
struct metric vendor_metric(const struct pmc_metric_info *info);
bool vendor_in_group(const struct pmc_metric_info *info, const char *group);
/* Appends the metrics that have this name or are in this group. Returns false if there are none. */
bool vendor_add(struct metrics *metrics, const char *name);

#endif
