/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A machine for pmcctl's metrics to run on: the driver's own detection and encoding answer libpmc's
 * questions, and a function of the test's gives each event's count. One file of a test includes
 * this.
 */
#ifndef PMC_UNIT_METRIC_MACHINE_H
#define PMC_UNIT_METRIC_MACHINE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "metric/topdown.h"
#undef ARRAY_SIZE
#include "events/events.h"
#include "chips.h"
#include "unit.h"

#define CONTROL_BITS	(PMC_SELECT_USER | PMC_SELECT_KERNEL | PMC_SELECT_ENABLE)
#define P_TYPE(n)	(0x40000000 + (n))
#define E_TYPE(n)	(0x20000000 + (n))

/* cmocka cannot see a failure in a child, so the child's status tells of it. */
#define demand(condition, ...)	((condition) ? (void)0 : (warnx(__VA_ARGS__), _exit(1)))

struct cpu {
	const char *name;
	const char *vendor;
	unsigned int family, model, stepping;
	uint32_t types[PMC_MAX_CORE_TYPES];	/* of a hybrid */
	bool smt;
};

static struct pmc_pmu pmu;
static bool smt;

int __wrap_pmc_get_info(struct pmc_info *info, size_t size)
{
	*info = (struct pmc_info){
		.counters = pmc_counters_to_abi(pmu.counters),
		.vendor = pmu.vendor,
		.family = pmu.family,
		.model = pmu.model,
		.stepping = pmu.stepping,
		.nr_core_types = pmu.nr_cores,
	};
	for (int i = 0; i < pmu.nr_cores; i++) {
		info->core_types[i].id = pmu.cores[i].id;
		strcpy(info->core_types[i].name, pmu.cores[i].name);
	}
	return 0;
}

int __wrap_pmc_events_query(const struct pmc_events *events, size_t index, struct pmc_query *query,
			    size_t size)
{
	const struct pmc_event_info *info = pmc_events_get(events, index);
	struct pmc_encoding encoding;
	struct pmc_event event = {};

	*query = (struct pmc_query){ .reason = info->absent };
	if (info->absent || !info->hardware)
		return 0;
	pmc__to_driver_event(info, &event);
	query->reason = pmc_encode(&pmu, &event, PMC_EVENT_USER, smt, &encoding);
	/* Give the first core type that counts it. */
	for (int type = pmu.nr_cores; type--;)
		if (encoding.core_types & 1 << type)
			query->select[0][0] = encoding.terms[0].select[type] & ~CONTROL_BITS;
	return 0;
}

/* The one file that the metrics read says whether SMT is active. */
char *__wrap_read_line(const char *path, ...)
{
	return strdup(smt ? "1" : "0");
}

static struct pmc_pmu detect_type(const struct cpu *cpu, uint32_t type)
{
	bool intel = !strcmp(cpu->vendor, INTEL);

	return detect_chip(&(struct chip){
		cpu->vendor, cpu->family, cpu->model, cpu->stepping,
		.version = intel ? 5 : 2, .general = intel ? 8 : 6, .width = 48,
		.fixed = type ? 3 : 4, .fixed_width = 48, .nr_events = 8,
		.core_type = type, .hybrid = type,
	});
}

/* libpmc and pmcctl look at the machine once, so each one gets a process. */
static void run_on(const struct cpu *cpu, void (*check)(const void *argument), const void *argument)
{
	pid_t child;
	int status;

	fflush(NULL);
	child = fork();
	if (!child) {
		smt = cpu->smt;
		pmu = detect_type(cpu, cpu->types[0]);
		for (int i = 1; cpu->types[i]; i++) {
			struct pmc_pmu other = detect_type(cpu, cpu->types[i]);

			demand(pmc_add_core(&pmu, &other) == i,
			       "the core types do not go together");
		}
		check(argument);
		fflush(NULL);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	if (status)
		fail_msg("on %s", cpu->name);
}

/* The select that the driver would program for an event; 0 for a software event. */
static uint64_t select_of(const struct pmc_events *events, size_t index)
{
	struct pmc_query query;

	pmc_events_query(events, index, &query, sizeof(query));
	return query.select[0][0];
}

static struct count evaluate(struct metric metric, double (*count_of)(uint64_t select))
{
	struct pmc_events *events = events_new();
	struct count *counts, result;

	metrics_bind(&(struct metrics){ &metric, 1 }, events, false);
	counts = new_array(pmc_events_count(events), sizeof(*counts));
	for (size_t i = 0; i < pmc_events_count(events); i++)
		counts[i] = count_exact(count_of(select_of(events, i)));
	result = metric_evaluate(&metric, counts, count_exact(2e9));
	free(counts);
	pmc_events_free(events);
	return result;
}

#endif /* PMC_UNIT_METRIC_MACHINE_H */
