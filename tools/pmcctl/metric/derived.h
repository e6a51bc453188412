/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef PMCCTL_DERIVED_H
#define PMCCTL_DERIVED_H

#include "metric/metrics.h"

/* The figure that perf would print beside an event; with a NULL unit if there is none. */
struct figure derived_figure(const struct pmc_events *events, bool on_cpus,
			     const struct count *counts, size_t index, double elapsed_ns);

#endif
