// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>

#include "metric/derived.h"

static const struct {
	uint64_t preset;
	uint64_t divisor;
	double scale;
	const char *unit;
} ratios[] = {
	{ PMC_PRESET_INSTRUCTIONS, PMC_PRESET_CYCLES, 1, "insn per cycle" },
	{ PMC_PRESET_BRANCH_MISSES, PMC_PRESET_BRANCHES, 100, "% of all branches" },
	{ PMC_PRESET_CACHE_MISSES, PMC_PRESET_CACHE_REFERENCES, 100, "% of all cache refs" },
	{ PMC_PRESET_L1D_LOAD_MISSES, PMC_PRESET_L1D_LOADS, 100, "% of all L1-dcache accesses" },
	{ PMC_PRESET_STALLED_CYCLES_FRONTEND, PMC_PRESET_CYCLES, 100, "% frontend cycles idle" },
	{ PMC_PRESET_STALLED_CYCLES_BACKEND, PMC_PRESET_CYCLES, 100, "% backend cycles idle" },
};

static bool is(const struct pmc_event_info *event, unsigned int kind, uint64_t config)
{
	return event->kind == kind && event->config == config;
}

/* The exact count of an event like this one, or NAN. */
static double exact_count(const struct pmc_events *events, bool on_cpus, const struct count *counts,
			  const struct pmc_event_info *like)
{
	for (size_t i = 0; i < pmc_events_count(events); i++) {
		const struct pmc_event_info *event = pmc_events_get(events, i);

		if (is(event, like->kind, like->config) && event->core_type == like->core_type &&
		    event_mode(event, on_cpus) == event_mode(like, on_cpus) &&
		    is_exact(&counts[i].reading))
			return counts[i].value;
	}
	return NAN;
}

static struct figure figure(double value, const char *unit)
{
	if (!isfinite(value))
		return (struct figure){ .value = NAN };
	return (struct figure){ .value = value, .unit = unit };
}

static struct figure rate(double per_ns)
{
	if (per_ns >= 1)
		return figure(per_ns, "G/sec");
	if (per_ns * 1e3 >= 1)
		return figure(per_ns * 1e3, "M/sec");
	if (per_ns * 1e6 >= 1)
		return figure(per_ns * 1e6, "K/sec");
	return figure(per_ns * 1e9, "/sec");
}

struct figure derived_figure(const struct pmc_events *events, bool on_cpus,
			     const struct count *counts, size_t index, double elapsed_ns)
{
	static const struct pmc_event_info task_clock = {
		.kind = PMC_KIND_SOFTWARE,
		.config = PMC_SOFTWARE_TASK_CLOCK,
	};
	const struct pmc_event_info *event = pmc_events_get(events, index);
	double value = counts[index].value, per_ns;

	if (!is_exact(&counts[index].reading) || is_level(&counts[index].reading))
		return figure(NAN, NULL);
	if (is(event, task_clock.kind, task_clock.config))
		return figure(value / elapsed_ns, "CPUs utilized");
	for (size_t i = 0; i < ARRAY_SIZE(ratios); i++) {
		struct pmc_event_info divisor = *event;

		divisor.config = ratios[i].divisor;
		if (is(event, PMC_KIND_PRESET, ratios[i].preset))
			return figure(ratios[i].scale * value /
				      exact_count(events, on_cpus, counts, &divisor),
				      ratios[i].unit);
	}
	per_ns = value / exact_count(events, on_cpus, counts, &task_clock);
	/* The task clock runs in both modes, so one mode's cycles do not give the frequency. */
	if (is(event, PMC_KIND_PRESET, PMC_PRESET_CYCLES) &&
	    event_mode(event, on_cpus) == MODE_BOTH)
		return figure(per_ns, "GHz");
	return rate(per_ns);
}
