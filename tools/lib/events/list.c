// SPDX-License-Identifier: MIT
/* A list of events. Each is allocated separately, so pointers to it survive the list's growth. */
#include <stdlib.h>
#include <string.h>

#include "../device.h"
#include "../error.h"
#include "events.h"

#define MIN_CAPACITY	8

struct pmc_events *pmc_events_new(void)
{
	struct pmc_events *events = malloc(sizeof(*events));

	if (events)
		*events = (struct pmc_events){ .refcount = 1 };
	else
		no_memory();
	return events;
}

void pmc__truncate(struct pmc_events *events, size_t count)
{
	while (events->count > count)
		free(events->items[--events->count]);
}

void pmc_events_free(struct pmc_events *events)
{
	if (!events || __atomic_sub_fetch(&events->refcount, 1, __ATOMIC_ACQ_REL))
		return;
	pmc__truncate(events, 0);
	free(events->items);
	free(events);
}

static int grow(struct pmc_events *events)
{
	size_t capacity = 2 * events->capacity ?: MIN_CAPACITY;
	struct pmc_event_info **items;

	if (events->count < events->capacity)
		return 0;
	items = reallocarray(events->items, capacity, sizeof(*items));
	if (!items)
		return -1;
	events->items = items;
	events->capacity = capacity;
	return 0;
}

int pmc__append(struct pmc_events *events, const struct pmc_event_info *info)
{
	size_t name_size = strlen(info->name) + 1, canonical_size = strlen(info->canonical) + 1;
	struct pmc_event_info *item;

	item = grow(events) ? NULL : malloc(sizeof(*item) + name_size + canonical_size);
	if (!item)
		return no_memory();
	*item = *info;
	item->name = memcpy(item + 1, info->name, name_size);
	item->canonical = memcpy((char *)(item + 1) + name_size, info->canonical, canonical_size);
	if (item->group > events->last_group)
		events->last_group = item->group;
	events->items[events->count++] = item;
	return 0;
}

void pmc__snapshot(struct pmc_events *snapshot, const struct pmc_events *events, void *memory)
{
	size_t count = events->count;
	struct pmc_event_info *copies = memory, **items = (void *)(copies + count);

	for (size_t i = 0; i < count; i++) {
		copies[i] = *events->items[i];
		items[i] = &copies[i];
	}
	*snapshot = (struct pmc_events){
		.items = items,
		.count = count,
		.source = events->source ?: (struct pmc_events *)events,
	};
	__atomic_fetch_add(&snapshot->source->refcount, 1, __ATOMIC_RELAXED);
}

struct pmc_event_info *pmc__event_at(const struct pmc_events *events, size_t index)
{
	if (index < events->count)
		return events->items[index];
	misuse("there is no event %zu in a list of %zu", index, events->count);
	return NULL;
}

int pmc_events_copy(struct pmc_events *events, const struct pmc_events *from, size_t index)
{
	const struct pmc_event_info *info = pmc__event_at(from, index);

	return info ? pmc__append(events, info) : -1;
}

size_t pmc_events_count(const struct pmc_events *events)
{
	return events->count;
}

const struct pmc_event_info *pmc_events_get(const struct pmc_events *events, size_t index)
{
	return index < events->count ? events->items[index] : NULL;
}

int pmc_events_pin(struct pmc_events *events, size_t index, uint64_t counters, uint32_t core_type)
{
	struct pmc_event_info *info = pmc__event_at(events, index);

	if (!info)
		return -1;
	if (!info->hardware) {
		misuse("'%s' uses no counter, so it cannot be pinned", info->name);
		return pmc__set_error_event(index);
	}
	info->counters = counters;
	info->core_type = core_type;
	return 0;
}

int pmc_events_set_mode(struct pmc_events *events, size_t index, unsigned int mode)
{
	struct pmc_event_info *info = pmc__event_at(events, index);

	if (!info)
		return -1;
	if (mode & ~(info->hardware ? BOTH_MODES : 0)) {
		misuse("'%s' has no mode %#x", info->name, mode);
		return pmc__set_error_event(index);
	}
	info->mode = mode;
	return 0;
}

void pmc__to_driver_event(const struct pmc_event_info *info, struct pmc_event *event)
{
	*event = (struct pmc_event){ .group = info->group };
	if (info->absent) {
		event->kind = PMC_KIND_ABSENT;
		event->config = info->absent;
		return;
	}
	event->kind = info->kind;
	event->flags = info->mode;
	event->config = info->config;
	event->extra = info->extra;
	event->counters = info->counters;
	event->core_type = info->core_type;
	if (info->kind == PMC_KIND_APP)
		strncpy(event->app_name, info->canonical + APP_PREFIX_LENGTH,
			sizeof(event->app_name) - 1);
}

int pmc_events_query(const struct pmc_events *events, size_t index, struct pmc_query *query,
		     size_t size)
{
	const struct pmc_event_info *info = pmc__event_at(events, index);
	struct request request = { .action = "look the event up" };
	struct pmc_event event;

	if (!info || pmc__check_size(size, offsetof(struct pmc_query, counters)))
		return -1;
	memset(query, 0, size);
	query->size = size;
	if (info->absent) {
		query->reason = info->absent;
		return 0;
	}
	pmc__to_driver_event(info, &event);
	query->event_size = sizeof(event);
	query->event = (uintptr_t)&event;
	if (!pmc__ioctl_once(PMC_IOC_QUERY, query, NULL, &request))
		return 0;
	if (!query->reason)
		return -1;
	return pmc__fail(errno, query->reason, "cannot count '%s': %s", info->name,
			 pmc_reason_text(query->reason));
}
