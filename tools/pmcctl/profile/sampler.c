// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/param.h>

#include "profile/sampler.h"
#include "util/events.h"
#include "util/lookup.h"

#define DEFAULT_EVENT		"cycles"
/* A prime, so that samples do not fall on the same instruction of a loop each time. */
#define DEFAULT_PERIOD		1000003
#define DEFAULT_RING_SIZE	(512 << 10)

/* At a rate, the driver starts with this period and soon finds the right one. */
#define FIRST_PERIOD		10007

/* A snapshot ends at the top of the stack, so only deep stacks pay for a large size. */
#define DEFAULT_STACK_SIZE	32768
#define DEFAULT_STACK_RATE	1000
#define DEFAULT_STACK_RING_SIZE	(2 << 20)

/* libpmc would advise a software event here, and then a hardware event in place of that. */
static void demand_counters(void)
{
	struct pmc_info info;

	checked(pmc_get_info(&info, sizeof(info)));
	if (info.reason)
		fail(EXIT_TROUBLE,
		     "cannot sample: %s; %ssample on a timer with 'perf record -e cpu-clock'",
		     reason_text(info.reason), info.reason == PMC_REASON_UNSUPPORTED_CPU ? "" :
		     "turn on the hypervisor's virtual PMU, or ");
}

static struct pmc_events *events_of(const struct sampling *how)
{
	struct pmc_events *events = events_new();

	if (how->parsed)
		checked(pmc_events_copy(events, how->parsed, 0));
	else if (how->event)
		checked(pmc_events_add(events, how->event));
	if (!pmc_events_count(events))
		checked(pmc_events_add(events, DEFAULT_EVENT));
	if (pmc_events_count(events) > 1)
		fail(EXIT_USAGE, "a profile is of one event; record each in a run of its own");
	return events;
}

static void fill_in_defaults(struct sampling *how)
{
	bool stacks = how->call_graph == CALL_GRAPH_DWARF;

	if (stacks && !how->period)
		how->rate = how->rate ?: DEFAULT_STACK_RATE;
	how->period = how->rate ? FIRST_PERIOD : how->period ?: DEFAULT_PERIOD;
	how->stack_size = stacks ? how->stack_size ?: DEFAULT_STACK_SIZE : 0;
	how->ring_size = how->ring_size ?: stacks ? DEFAULT_STACK_RING_SIZE : DEFAULT_RING_SIZE;
}

/* With many CPUs, rings of the default size exceed a user's quota, so smaller ones are tried. */
static void open_rings(struct sampler *sampler, bool size_given)
{
	const struct sampling *how = &sampler->how;
	size_t least = MAX(PMC_MIN_RING_SIZE, 2 * how->stack_size);
	struct pmc_options options = {
		.sample_period = how->period,
		.ring_size = how->ring_size,
		.sample_flags = PMC_SAMPLE_OUTSIDERS | PMC_SAMPLE_MAP_CHANGES |
				(how->call_graph == CALL_GRAPH_FP ? PMC_SAMPLE_CALLERS : 0) |
				(how->stack_size ? PMC_SAMPLE_STACKS : 0) |
				(how->rate ? PMC_SAMPLE_RATE : 0),
		.stack_size = how->stack_size,
		.sample_rate = how->rate,
	};

	while (!(sampler->rings = pmc_rings_open_with(sampler->set, &options, sizeof(options)))) {
		if (pmc_error_reason() != PMC_REASON_QUOTA)
			fail_pmc();
		if (size_given || options.ring_size / 2 < least)
			fail(EXIT_TROUBLE,
			     "rings of %zu KiB for each CPU are past this user's share of kernel memory; %s",
			     options.ring_size >> 10,
			     size_given ? "give a smaller --ring-size" : "close some sets");
		options.ring_size /= 2;
	}
}

void sampler_open(struct sampler *sampler, const struct sampling *how, unsigned int config)
{
	struct pmc_options options = { .flags = config };
	struct pmc_events *events = events_of(how);

	demand_counters();
	sampler->how = *how;
	fill_in_defaults(&sampler->how);
	sampler->event = intern(pmc_events_get(events, 0)->name);
	sampler->set = checked_object(pmc_open_with(events, &options, sizeof(options)));
	open_rings(sampler, how->ring_size);
	pmc_events_free(events);
}

void sampler_close(struct sampler *sampler)
{
	pmc_rings_close(sampler->rings);
	pmc_close(sampler->set);
}
