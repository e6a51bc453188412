// SPDX-License-Identifier: GPL-2.0-only
/* Checks and encodes the events that a user asks for, and divides them into groups. */
#include <linux/ctype.h>
#include <linux/nospec.h>
#include <linux/string.h>

#include "plan.h"
#include "refusal.h"
#include "set.h"

/* The select bits that a query leaves out, because no user may give them. */
#define DRIVER_BITS	(PMC_SELECT_USER | PMC_SELECT_KERNEL | PMC_SELECT_ENABLE)

static const u8 software_slots[PMC_NR_SOFTWARE] = {
	[PMC_SOFTWARE_TASK_CLOCK]	= PMC_SLOT_TIME,
	[PMC_SOFTWARE_CONTEXT_SWITCHES]	= PMC_SLOT_SWITCHES,
	[PMC_SOFTWARE_CPU_MIGRATIONS]	= PMC_SLOT_MIGRATIONS,
	[PMC_SOFTWARE_PAGE_FAULTS]	= PMC_SLOT_PAGE_FAULTS,
	[PMC_SOFTWARE_MINOR_FAULTS]	= PMC_SLOT_MINOR_FAULTS,
	[PMC_SOFTWARE_MAJOR_FAULTS]	= PMC_SLOT_MAJOR_FAULTS,
};

/* Check the name of a set or of a published counter, which is in an array of @size bytes. */
bool pmc_name_valid(const char *name, size_t size)
{
	if (!name[0] || name[0] == '-' || name[0] == '.' || strnlen(name, size) == size)
		return false;

	for (; *name; name++)
		if (!(isascii(*name) && isalnum(*name)) && !strchr("_-.", *name))
			return false;
	return true;
}

/* A label names a file in sysfs. Bytes above ASCII are allowed, for UTF-8. */
static bool label_valid(const char *label)
{
	if (!label[0] || label[0] == '.')
		return false;

	for (; *label; label++)
		if (*label == '/' || (isascii(*label) && iscntrl(*label)))
			return false;
	return true;
}

static u32 placeholder_reason(const struct pmc_event *event)
{
	if (!pmc_reason_absent(event->config) || event->counters || event->core_type)
		return PMC_REASON_MALFORMED;
	return event->config;
}

static u32 init_hardware(struct pmc_set_event *event, const struct pmc_event *from,
			 u32 config_flags)
{
	bool both_modes = config_flags & (PMC_CONFIG_CPUS | PMC_CONFIG_CGROUP);
	u32 mode = from->flags ?: PMC_EVENT_USER | (both_modes ? PMC_EVENT_KERNEL : 0);
	u32 reason;

	if (mode & ~(PMC_EVENT_USER | PMC_EVENT_KERNEL))
		return PMC_REASON_MALFORMED;

	event->kernel_mode = mode & PMC_EVENT_KERNEL;
	reason = from->kind == PMC_KIND_ABSENT ? placeholder_reason(from) :
						 pmc_pmu_encode(from, mode, &event->encoding);
	if (!pmc_reason_absent(reason))
		return reason;

	event->absent = reason;
	return PMC_REASON_NONE;
}

static u32 init_software(struct pmc_set_event *event, u64 config)
{
	if (config >= PMC_NR_SOFTWARE)
		return PMC_REASON_MALFORMED;

	event->slots[0] = software_slots[array_index_nospec(config, PMC_NR_SOFTWARE)];
	return PMC_REASON_NONE;
}

static u32 check_app(const struct pmc_event *from, u32 config_flags)
{
	if (from->config)
		return PMC_REASON_MALFORMED;
	if (!pmc_name_valid(from->app_name, sizeof(from->app_name)))
		return PMC_REASON_BAD_NAME;
	return config_flags & PMC_CONFIG_CPUS ? PMC_REASON_WRONG_SCOPE : PMC_REASON_NONE;
}

/* @event is zeroed. Returns why @from is wrong, or PMC_REASON_NONE; to be absent is not wrong. */
static u32 init_event(struct pmc_set_event *event, const struct pmc_event *from, u32 config_flags)
{
	event->kind = from->kind;
	memset(event->slots, PMC_SLOT_ZERO, sizeof(event->slots));

	if (strnlen(from->label, sizeof(from->label)) == sizeof(from->label))
		return PMC_REASON_BAD_LABEL;
	if (from->kind != PMC_KIND_APP && from->app_name[0])
		return PMC_REASON_MALFORMED;
	if (from->kind != PMC_KIND_RAW && from->extra)
		return PMC_REASON_MALFORMED;
	if (from->kind == PMC_KIND_PRESET || from->kind == PMC_KIND_RAW ||
	    from->kind == PMC_KIND_ABSENT)
		return init_hardware(event, from, config_flags);

	if (from->flags || from->counters || from->core_type)
		return PMC_REASON_MALFORMED;
	if (from->kind == PMC_KIND_SOFTWARE)
		return init_software(event, from->config);
	if (from->kind == PMC_KIND_APP)
		return check_app(from, config_flags);
	return PMC_REASON_MALFORMED;
}

static bool group_seen(const struct pmc_event *events, unsigned int count, u32 group)
{
	while (count--)
		if (events[count].group == group)
			return true;
	return false;
}

static int find_groups(struct pmc_set *set, const struct pmc_event *events,
		       struct pmc_refusal *refusal)
{
	unsigned int first, end;

	for (first = 0; first < set->nr_events; first = end) {
		u32 group = events[first].group;
		bool hardware = false;

		if (group && group_seen(events, first, group))
			return pmc_refuse_event(refusal, first, PMC_REASON_BAD_GROUP, -EINVAL);

		end = first;
		do {
			hardware |= set->events[end++].encoding.nr_terms > 0;
		} while (group && end < set->nr_events && events[end].group == group);

		if (hardware)
			set->groups[set->nr_groups++] = (struct pmc_group) { first, end };
	}
	return 0;
}

static int check_labels(struct pmc_config *config, const struct pmc_event *events)
{
	unsigned int i, earlier;

	for (i = 0; i < config->nr_events; i++) {
		if (!label_valid(events[i].label))
			return pmc_refuse_event(&config->refusal, i, PMC_REASON_BAD_LABEL, -EINVAL);

		for (earlier = 0; earlier < i; earlier++)
			if (!strcmp(events[earlier].label, events[i].label))
				return pmc_refuse_event(&config->refusal, i,
							PMC_REASON_DUPLICATE_LABEL, -EINVAL);
	}
	return 0;
}

/*
 * A wrong request is reported before an absent event, that before a lack of
 * counters, and a bad label last.
 */
static int init_events(struct pmc_set *set, struct pmc_config *config,
		       const struct pmc_event *events, u32 absent)
{
	struct pmc_refusal *refusal = &config->refusal;
	int i, err;

	set->plain = !set->rotates;
	for (i = 0; i < set->nr_events; i++) {
		struct pmc_set_event *event = &set->events[i];
		u32 reason = init_event(event, &events[i], config->flags);

		if (reason)
			return pmc_refuse_event(refusal, i, reason, -EINVAL);
		if (absent && event->encoding.nr_terms) {
			event->encoding = (struct pmc_encoding) {};
			event->absent = absent;
		}
		set->plain &= event->encoding.nr_terms == 1;
	}

	err = find_groups(set, events, refusal);
	if (err)
		return err;

	for (i = 0; i < set->nr_events && !(config->flags & PMC_CONFIG_ALLOW_ABSENT); i++)
		if (set->events[i].absent)
			return pmc_refuse_event(refusal, i, set->events[i].absent, -EOPNOTSUPP);

	i = pmc_plan_alone(set);
	if (i >= 0)
		return pmc_refuse_event(refusal, i, PMC_REASON_TOO_MANY_EVENTS, -ENOSPC);
	return config->name[0] ? check_labels(config, events) : 0;
}

/* Fill in the events and groups of a new set. */
int pmc_events_init(struct pmc_set *set, struct pmc_config *config, const struct pmc_event *events)
{
	return init_events(set, config, events, PMC_REASON_NONE);
}

/* Fill them in afresh. If @absent is a reason, every hardware event is absent for it. */
int pmc_events_redo(struct pmc_set *set, struct pmc_config *config, const struct pmc_event *events,
		    u32 absent)
{
	memset(set->events, 0, set->nr_events * sizeof(*set->events));
	set->nr_groups = 0;
	return init_events(set, config, events, absent);
}

/* Say how @event would be counted on a thread, in the output fields of @query. */
int pmc_event_query(const struct pmc_event *event, struct pmc_query *query)
{
	struct pmc_set_event checked = {};
	u32 wrong = init_event(&checked, event, 0);
	const struct pmc_encoding *encoding = &checked.encoding;
	unsigned int term, type;

	*query = (struct pmc_query) {
		.size = query->size,
		.event_size = query->event_size,
		.event = query->event,
		.reason = wrong ?: checked.absent,
	};
	if (wrong)
		return -EINVAL;

	query->flags = encoding->subtract ? PMC_QUERY_SUBTRACT : 0;
	query->nr_terms = encoding->nr_terms;
	query->core_types = encoding->core_types;
	for (term = 0; term < encoding->nr_terms; term++) {
		const struct pmc_term *from = &encoding->terms[term];

		query->counters[term] = pmc_counters_to_abi(from->counters);
		for (type = 0; type < PMC_MAX_CORE_TYPES; type++)
			query->select[term][type] = from->select[type] & ~DRIVER_BITS;
	}
	return 0;
}
