// SPDX-License-Identifier: MIT
/* The vendor's events and metrics for this processor, from the file of event data. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "events.h"

#define INSTRUCTIONS	0x00c0
#define CYCLES		0x003c

struct metrics {
	size_t count;
	struct pmc_metric_info items[];
};

/* What has been read is kept for the life of the process, since events point into it. */
static void *parts[NR_PART_KINDS];
static void *all_metrics;

/* Threads may race to fill @slot. Taking no lock leaves none for a fork to inherit. */
static void *keep(void **slot, void *made)
{
	void *first = NULL;

	if (__atomic_compare_exchange_n(slot, &first, made, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return made;
	free(made);
	return first;
}

static int load_part(enum part_kind kind, struct data_header *header)
{
	struct machine machine;
	struct part *part;
	int error;

	if (__atomic_load_n(&parts[kind], __ATOMIC_ACQUIRE))
		return 0;
	pmc__describe_machine(&machine);
	error = pmc__read_part(pmc__data_path(), &machine.cpu, kind, header, &part);
	if (!error)
		keep(&parts[kind], part);
	return error;
}

/* Without data, the part is empty. */
static const struct part *get_part(enum part_kind kind)
{
	static const struct part empty;
	struct data_header header;

	return load_part(kind, &header) ? &empty : __atomic_load_n(&parts[kind], __ATOMIC_ACQUIRE);
}

#define for_each_record(record, part)					\
	for (record = (const void *)(part)->bytes;			\
	     record < (typeof(record))(const void *)(part)->bytes + (part)->count; record++)

static void explain(int error, const struct data_header *header)
{
	static const char cure[] = "install the package pmc-event-data, or run 'make event-data'";
	const char *path = pmc__data_path();

	errno = error;
	if (error == ENODEV)
		pmc__fail(error, PMC_REASON_UNKNOWN_MODEL,
			  "%s has no event list for this CPU; run 'make event-data LINUX=TREE' on a newer one",
			  header->source);
	else if (error == ENOENT)
		pmc__fail(error, PMC_REASON_SYSTEM,
			  "there is no event list for this CPU, as %s is missing; %s", path, cure);
	else if (error == EBADMSG || error == EPROTO)
		pmc__fail(error, PMC_REASON_SYSTEM,
			  "there is no event list for this CPU, as %s is %s; %s", path,
			  error == EPROTO ? "for another version of pmc" : "damaged", cure);
	else if (error == E2BIG)
		pmc__fail(error, PMC_REASON_LIMIT,
			  "there is no event list for this CPU, as that in %s is over %d MiB; %s",
			  path, MAX_PART_SIZE >> 20, cure);
	else
		pmc__fail(error, PMC_REASON_SYSTEM, "cannot read the event lists in %s: %m", path);
}

const char *pmc_event_data_advice(void)
{
	struct data_header header = {};
	int error = load_part(PART_EVENTS, &header) ?: load_part(PART_METRICS, &header);

	if (!error)
		return NULL;
	explain(-error, &header);
	return pmc_error();
}

static bool is_hybrids_list(const struct part *part)
{
	const struct data_event *first = (const void *)part->bytes;

	return part->count && first->pmu != PMU_CPU;
}

/* A hybrid's model with one type of core has no ids, but its list still names that type. */
int pmc__set_core_type(struct pmc_event_info *event, enum core_pmu pmu)
{
	struct machine machine;

	pmc__describe_machine(&machine);
	if (!machine.has_driver)
		return -1;
	event->core_type = pmc__core_type_id(&machine.info, pmu);
	if (!event->core_type &&
	    !(pmc__present_pmus(&machine) & 1U << pmu && is_hybrids_list(get_part(PART_EVENTS))))
		event->absent = PMC_REASON_NO_SUCH_CORE_TYPE;
	return 0;
}

static const struct pmc_event_info *preset_of(const struct data_event *event)
{
	if (!(event->flags & DATA_FIXED))
		return NULL;
	switch (event->select) {
	case INSTRUCTIONS:
		return pmc__preset(PMC_PRESET_INSTRUCTIONS);
	case CYCLES:
		return pmc__preset(PMC_PRESET_CYCLES);
	case SELECT_REF_CYCLES:
		return pmc__preset(PMC_PRESET_REF_CYCLES);
	default:
		return NULL;
	}
}

static void translate(const struct machine *machine, const struct part *part,
		      const struct data_event *event, struct parsed_event *parsed)
{
	const struct pmc_info *cpu = &machine->info;
	uint64_t counters = cpu->counters | cpu->firmware_counters | cpu->failed_counters;
	const struct pmc_event_info *preset = preset_of(event);
	struct pmc_event_info *info = &parsed->info;

	if (preset)
		*info = *preset;
	else
		pmc__make_raw(event->select, event->extra, "", parsed);
	parsed->select = event->select;
	info->aliases = "";
	info->description = part->bytes + event->description;
	info->counters = event->counters;
	info->core_type = pmc__core_type_id(cpu, event->pmu);
	if (event->flags & DATA_LATENCY)
		info->absent = PMC_REASON_EXTRA_MSR;
	else if (event->counters && counters && !(event->counters & counters))
		info->absent = PMC_REASON_NO_SUCH_EVENT;
}

/* Returns a bit for each PMU that has the event. */
static unsigned int find(const struct part *part, const char *name,
			 const struct data_event *found[NR_PMUS])
{
	const struct data_event *event;
	unsigned int pmus = 0;

	for_each_record(event, part) {
		if (pmc__is_named(part->bytes + event->name, name)) {
			found[event->pmu] = event;
			pmus |= 1U << event->pmu;
		}
	}
	return pmus;
}

/* Intel's architectural events, which one counter can count on every type of core. */
static bool is_architectural(uint64_t select)
{
	static const uint16_t codes[] = {
		CYCLES, INSTRUCTIONS, SELECT_REF_CYCLES, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5,
	};

	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		if (select == codes[i])
			return true;
	return false;
}

static bool suits_every_core(const struct data_event *const found[NR_PMUS], unsigned int pmus)
{
	uint64_t select = found[__builtin_ctz(pmus)]->select;

	for (enum core_pmu pmu = 0; pmu < NR_PMUS; pmu++)
		if (pmus & 1U << pmu && found[pmu]->select != select)
			return false;
	return is_architectural(select);
}

bool pmc__find_vendor_event(const char *name, struct parsed_event *parsed)
{
	const struct part *part = get_part(PART_EVENTS);
	const struct data_event *found[NR_PMUS];
	unsigned int pmus = find(part, name, found);
	struct machine machine;

	if (!pmus)
		return false;
	pmc__describe_machine(&machine);
	pmus &= parsed->pmu ? 1U << PMU_CPU | 1U << parsed->pmu : pmc__present_pmus(&machine);
	if (!pmus)
		return false;
	translate(&machine, part, found[__builtin_ctz(pmus)], parsed);
	if (suits_every_core(found, pmus))
		parsed->info.core_type = 0;
	else if (pmus & (pmus - 1))
		parsed->split = pmus;
	return true;
}

enum core_pmu pmc__pmu_that_has(const char *name)
{
	const struct data_event *found[NR_PMUS];
	unsigned int pmus = find(get_part(PART_EVENTS), name, found);

	return pmus ? __builtin_ctz(pmus) : PMU_CPU;
}

bool pmc__is_uncore_event(const char *name)
{
	const struct part *part = get_part(PART_UNCORE);
	const struct data_uncore *uncore;

	for_each_record(uncore, part)
		if (pmc__is_named(part->bytes + uncore->name, name))
			return true;
	return !part->count && !strncasecmp(name, "UNC_", strlen("UNC_"));
}

int pmc__list_vendor_events(struct pmc_events *events)
{
	const struct part *part = get_part(PART_EVENTS);
	const struct data_event *event;
	struct parsed_event parsed;
	struct machine machine;
	unsigned int present;

	pmc__describe_machine(&machine);
	present = pmc__present_pmus(&machine);
	for_each_record(event, part) {
		const char *name = part->bytes + event->name;

		if (!(present & 1U << event->pmu))
			continue;
		translate(&machine, part, event, &parsed);
		if (event->pmu != PMU_CPU && __builtin_popcount(present & ~(1U << PMU_CPU)) > 1)
			snprintf(parsed.label, sizeof(parsed.label), "%s/%s/",
				 pmc__pmu_names[event->pmu], name);
		else
			snprintf(parsed.label, sizeof(parsed.label), "%s", name);
		parsed.info.name = parsed.label;
		if (pmc__append(events, &parsed.info))
			return -1;
	}
	return 0;
}

static struct metrics *make_metrics(const struct part *part)
{
	struct metrics *metrics = malloc(sizeof(*metrics) + part->count * sizeof(*metrics->items));
	const struct data_metric *metric;
	struct machine machine;
	unsigned int present;

	if (!metrics)
		return NULL;
	pmc__describe_machine(&machine);
	present = pmc__present_pmus(&machine);
	metrics->count = 0;
	for_each_record(metric, part) {
		metrics->items[metrics->count++] = (struct pmc_metric_info){
			.name = part->bytes + metric->texts[METRIC_NAME],
			.expression = part->bytes + metric->texts[METRIC_EXPRESSION],
			.threshold = part->bytes + metric->texts[METRIC_THRESHOLD],
			.groups = part->bytes + metric->texts[METRIC_GROUPS],
			.description = part->bytes + metric->texts[METRIC_DESCRIPTION],
			.unit = part->bytes + metric->texts[METRIC_UNIT],
			.pmu = pmc__pmu_names[metric->pmu],
			.scale = metric->scale,
			.core_type = pmc__core_type_id(&machine.info, metric->pmu),
			.absent = present & 1U << metric->pmu ? 0 : PMC_REASON_NO_SUCH_CORE_TYPE,
		};
	}
	return metrics;
}

const struct pmc_metric_info *pmc_vendor_metric(size_t index)
{
	struct metrics *metrics = __atomic_load_n(&all_metrics, __ATOMIC_ACQUIRE);

	if (!metrics) {
		const struct part *part = get_part(PART_METRICS);

		metrics = part->count ? make_metrics(part) : NULL;
		if (!metrics)
			return NULL;
		metrics = keep(&all_metrics, metrics);
	}
	return index < metrics->count ? &metrics->items[index] : NULL;
}
