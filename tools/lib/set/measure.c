// SPDX-License-Identifier: MIT
/*
 * A function's net counts. It and an empty function are called in turn, by the same
 * instructions between the same reads, so those cancel out exactly.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "../count.h"
#include "../device.h"
#include "../error.h"
#include "set.h"

/* The sizes of the structs in the first release that had them. */
#define MIN_OPTIONS_SIZE	16
#define MIN_MEASUREMENT_SIZE	56

struct job {
	struct pmc_set *set;
	void (*function)(void *argument);
	void *argument;
	struct pmc_measure_options options;
	uint64_t *counts;		/* of the first event in each call, then the next event's */
	uint64_t overheads[PMC_MAX_EVENTS];
	struct count labels[PMC_MAX_EVENTS];
};

/* Naked, so that it is one instruction however the library is compiled. */
static __attribute__((__naked__)) void empty_function(void *argument __always_unused)
{
	asm("ret");
}

/* A total keeps its marks, so the last reading has those of all the calls. */
static int note_statuses(struct job *job)
{
	struct pmc_reading readings[PMC_MAX_EVENTS];

	if (pmc_read_full(job->set, readings, PMC_MAX_EVENTS, sizeof(*readings)) < 0)
		return -1;
	for (size_t i = 0; i < job->set->nr_events; i++)
		job->labels[i] = count_from_reading(&readings[i]);
	return 0;
}

/* @function is volatile so that the compiler cannot make a copy of this for the empty one. */
static __attribute__((__noinline__)) int
count_call(struct job *job, void (*volatile function)(void *argument), uint64_t *counts)
{
	uint64_t before[PMC_MAX_EVENTS];
	int first, second;

	first = pmc_read(job->set, before, PMC_MAX_EVENTS);
	function(job->argument);
	second = pmc_read(job->set, counts, PMC_MAX_EVENTS);
	if (first < 0 || second < 0)
		return -1;

	/* A total has no value until its event has first been counted. */
	for (size_t i = 0; i < job->set->nr_events; i++)
		counts[i] = count_growth(counts[i], before[i] == PMC_NO_VALUE ? 0 : before[i]);
	return 0;
}

static int count_overhead(struct job *job)
{
	uint64_t counts[PMC_MAX_EVENTS];

	if (count_call(job, empty_function, counts))
		return -1;
	for (size_t i = 0; i < job->set->nr_events; i++)
		if (counts[i] < job->overheads[i])
			job->overheads[i] = counts[i];
	return 0;
}

static int count_repeat(struct job *job, size_t repeat)
{
	uint64_t counts[PMC_MAX_EVENTS];

	if (job->options.setup)
		job->options.setup(job->argument);
	if (count_call(job, job->function, counts))
		return -1;
	for (size_t i = 0; i < job->set->nr_events; i++)
		job->counts[i * job->options.repeats + repeat] = counts[i];
	return count_overhead(job);
}

static int count_calls(struct job *job)
{
	size_t warm_ups = job->options.flags & PMC_MEASURE_COLD ? 0 : PMC_MEASURE_WARM_UPS;
	int result = 0;

	/* The overhead needs tries of its own, in case the function gets few. */
	memset(job->overheads, 0xff, sizeof(job->overheads));
	for (size_t i = 0; !result && i < PMC_MEASURE_REPEATS; i++)
		result = count_overhead(job);
	for (size_t i = 0; !result && i < warm_ups; i++)
		result = count_repeat(job, 0);
	for (size_t i = 0; !result && i < job->options.repeats; i++)
		result = count_repeat(job, i);
	return result ?: note_statuses(job);
}

static int count_started(struct job *job)
{
	bool was_started = __atomic_load_n(&job->set->started, __ATOMIC_RELAXED);
	int result = pmc_start(job->set) ?: count_calls(job);

	return !was_started && pmc_stop(job->set) ? -1 : result;
}

static int compare_values(const void *a, const void *b)
{
	const uint64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

void pmc__sort_values(uint64_t *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_values);
}

static uint64_t difference(struct count label, uint64_t whole, uint64_t part)
{
	return count_integer(count_subtract(count_merge_marks(count_exact(whole), label),
					    count_exact(part)));
}

static struct pmc_measurement summarize(struct job *job, size_t event)
{
	size_t last = job->options.repeats - 1;
	uint64_t *counts = job->counts + event * job->options.repeats;
	uint64_t overhead = job->overheads[event];
	struct count label = job->labels[event];
	struct pmc_measurement result = {};

	pmc__sort_values(counts, job->options.repeats);
	result.least = difference(label, counts[0], overhead);
	result.median = difference(label, counts[last / 2], overhead);
	result.most = difference(label, counts[last], overhead);
	result.spread = difference(label, counts[last - last / 4], counts[last / 4]);
	result.overhead = difference(label, overhead, 0);
	PMC_MERGE_STATUS(&result, &label);
	return result;
}

static int check_job(struct job *job, size_t count)
{
	struct pmc_measure_options *options = &job->options;

	if (!job->function)
		return misuse("there is no function to measure");
	if (options->flags & ~PMC_MEASURE_COLD)
		return misuse("pmc_measure_with() has no flag %#x",
			      options->flags & ~PMC_MEASURE_COLD);
	if (options->repeats > PMC_MAX_REPEATS)
		return pmc__fail(E2BIG, PMC_REASON_LIMIT,
				 "a function is measured at most %d times, not %u; use fewer repeats",
				 PMC_MAX_REPEATS, options->repeats);
	return count < job->set->nr_events ? pmc__no_room(job->set, count) :
					     pmc__check_thread(job->set);
}

static int run_job(struct job *job, void *results, size_t size)
{
	uint32_t statuses = PMC_STATUS_EXACT;

	job->options.repeats = job->options.repeats ?: PMC_MEASURE_REPEATS;
	job->counts = calloc(job->options.repeats, job->set->nr_events * sizeof(*job->counts));
	if (!job->counts)
		return no_memory();
	if (count_started(job))
		return -1;
	for (size_t i = 0; i < job->set->nr_events; i++) {
		struct pmc_measurement result = summarize(job, i);

		memset((char *)results + i * size, 0, size);
		memcpy((char *)results + i * size, &result, MIN(size, sizeof(result)));
		statuses |= result.status;
	}
	return statuses != PMC_STATUS_EXACT;
}

int pmc_measure_with(struct pmc_set *set, void (*function)(void *), void *argument,
		     const struct pmc_measure_options *options, size_t options_size,
		     struct pmc_measurement *results, size_t count, size_t size)
{
	struct job job = { .set = set, .function = function, .argument = argument };
	int result;

	if (options && pmc__copy_struct(&job.options, sizeof(job.options), options, options_size,
					MIN_OPTIONS_SIZE))
		return -1;
	if (pmc__check_size(size, MIN_MEASUREMENT_SIZE) || check_job(&job, count))
		return -1;
	result = run_job(&job, results, size);
	free(job.counts);
	return result;
}

int pmc_measure(struct pmc_set *set, void (*function)(void *), void *argument, uint64_t *values,
		size_t count)
{
	struct pmc_measurement results[PMC_MAX_EVENTS];
	int result = pmc_measure_with(set, function, argument, NULL, 0, results, count,
				      sizeof(*results));

	for (size_t i = 0; result >= 0 && i < set->nr_events; i++)
		values[i] = results[i].least;
	return result;
}
