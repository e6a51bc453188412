// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "count/figures.h"
#include "util/lookup.h"

#define NOT_FOUND	SIZE_MAX
#define OF_ALL		"% of all "

/* Most kernels divide CPU time between the modes at each tick, so a short time says little. */
#define LEAST_SAMPLED_NS	(40 * NSEC_PER_MSEC)

/* The ratios of -d. Without its divisor, such an event has a rate like any other. */
static const struct ratio cache_ratios[] = {
	{ 100, "LLC-load-misses", "LLC-loads", .perf_unit = OF_ALL "LL-cache accesses" },
	{ 100, "L1-icache-load-misses", "L1-icache-loads",
	  .perf_unit = OF_ALL "L1-icache accesses" },
	{ 100, "dTLB-load-misses", "dTLB-loads", .perf_unit = OF_ALL "dTLB cache accesses" },
	{ 100, "iTLB-load-misses", "iTLB-loads", .perf_unit = OF_ALL "iTLB cache accesses" },
	{}
};

/* The event that differs from @like only in its canonical name. */
static size_t find_event(const struct request *request, const struct pmc_event_info *like,
			 const char *canonical)
{
	struct pmc_event_info wanted = *like;

	wanted.canonical = canonical;
	for (size_t i = 0; i < pmc_events_count(request->events); i++)
		if (same_event(pmc_events_get(request->events, i), &wanted,
			       is_system_wide(&request->targets)))
			return i;
	return NOT_FOUND;
}

static struct count count_at(const struct mean *mean, size_t event)
{
	return event == NOT_FOUND ? count_absent(REASON_MISSING_INPUT) : mean->counts[event];
}

struct figures figures_of(const struct request *request, const struct mean *mean)
{
	static const struct pmc_event_info software;

	return (struct figures){
		.request = request,
		.mean = mean,
		.task_clock = count_at(mean, find_event(request, &software, "task-clock")),
	};
}

static const struct ratio *find_ratio(const struct ratio *ratio, const struct pmc_event_info *event)
{
	for (; ratio->scale; ratio++)
		if (ratio->perf_unit && !strcmp(event->canonical, ratio->dividend))
			return ratio;
	return NULL;
}

/* The ratio whose dividend the event is, if any, and the index of its divisor or NOT_FOUND. */
static const struct ratio *ratio_of(const struct request *request,
				    const struct pmc_event_info *event, size_t *divisor)
{
	const struct ratio *usual = find_ratio(ratios, event);
	const struct ratio *ratio = usual ?: find_ratio(cache_ratios, event);

	*divisor = ratio ? find_event(request, event, ratio->divisor) : NOT_FOUND;
	return *divisor == NOT_FOUND ? usual : ratio;
}

static struct count multiple(struct count count, double factor)
{
	return count_derive(count, COUNT_TIMES, count_exact(factor));
}

static struct derived quotient(struct count dividend, struct count divisor, const char *unit)
{
	return (struct derived){
		.count = count_derive(dividend, COUNT_DIVIDED_BY, divisor),
		.unit = unit,
	};
}

static struct derived rate(struct count events, struct count task_clock)
{
	static const char *const units[] = { "G/sec", "M/sec", "K/sec", "/sec" };
	struct count per_ns = count_derive(events, COUNT_DIVIDED_BY, task_clock);
	double factor = 1;
	size_t unit = 0;

	for (; unit < ARRAY_SIZE(units) - 1 && multiple(per_ns, factor).value < 1; unit++)
		factor *= 1000;
	return (struct derived){ .count = multiple(per_ns, factor), .unit = units[unit] };
}

static bool is_cycles(const struct pmc_event_info *event)
{
	return !strcmp(event->canonical, "cycles");
}

static struct derived perf_figure(const struct figures *figures, size_t index)
{
	const struct request *request = figures->request;
	const struct pmc_event_info *event = pmc_events_get(request->events, index);
	struct count count = figures->mean->counts[index];
	const struct ratio *ratio;
	size_t divisor;

	if (!strcmp(event->canonical, "task-clock"))
		return quotient(count, figures->mean->times.elapsed, "CPUs utilized");
	if (count.is_level || event_is_time(event))
		return (struct derived){ .count = count_absent(REASON_MISSING_INPUT) };
	ratio = ratio_of(request, event, &divisor);
	if (ratio)
		return quotient(multiple(count, ratio->scale), count_at(figures->mean, divisor),
				ratio->perf_unit);
	/* The task clock runs in both modes, so one mode's cycles do not give the frequency. */
	if (is_cycles(event) && event_mode(event, is_system_wide(&request->targets)) == MODE_BOTH)
		return quotient(count, figures->task_clock, "GHz");
	return rate(count, figures->task_clock);
}

struct derived figure_for_programs(const struct figures *figures, size_t event)
{
	struct derived figure = perf_figure(figures, event);

	if (is_exact(&figure.count))
		return figure;
	return (struct derived){ .count = count_absent(REASON_MISSING_INPUT) };
}

static struct derived frequency(const struct figures *figures, struct count cycles,
				unsigned int mode)
{
	const struct times *times = &figures->mean->times;
	struct count both = count_add(times->user, times->system);
	bool has_clock = has_value(&figures->task_clock);
	struct derived figure;

	if (mode == MODE_BOTH && has_clock)
		return quotient(cycles, figures->task_clock, "GHz");
	if (mode == MODE_BOTH)
		figure = quotient(cycles, both, "GHz over user and sys time");
	else if (mode == PMC_EVENT_USER && times->user.value >= LEAST_SAMPLED_NS)
		figure = quotient(cycles, times->user, "GHz over user time");
	else if (mode == PMC_EVENT_KERNEL && times->system.value >= LEAST_SAMPLED_NS)
		figure = quotient(cycles, times->system, "GHz over sys time");
	else
		figure = quotient(cycles, has_clock ? figures->task_clock : both, "GHz or more");
	figure.approximate = true;
	return figure;
}

struct derived figure_for_people(const struct figures *figures, size_t index)
{
	const struct request *request = figures->request;
	const struct pmc_event_info *event = pmc_events_get(request->events, index);

	if (!is_cycles(event))
		return perf_figure(figures, index);
	return frequency(figures, figures->mean->counts[index],
			 event_mode(event, is_system_wide(&request->targets)));
}

/* As in perf, rates and the CPUs' utilisation are left out. */
const char *figure_heading(const struct request *request, size_t index)
{
	const struct pmc_event_info *event = pmc_events_get(request->events, index);
	size_t divisor;
	const struct ratio *ratio = ratio_of(request, event, &divisor);

	if (is_cycles(event))
		return "GHz";
	if (divisor == NOT_FOUND)
		return NULL;
	if (strncmp(ratio->perf_unit, OF_ALL, strlen(OF_ALL)))
		return ratio->perf_unit;
	return intern_format("%s%s", event->name, ratio->perf_unit + strlen("%"));
}
