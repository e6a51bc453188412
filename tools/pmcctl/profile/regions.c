// SPDX-License-Identifier: GPL-2.0-or-later
#include <string.h>

#include "profile/regions.h"
#include "util/lookup.h"

/* What a process means by a region's number, from some time on. */
struct naming {
	const char *name;
	uint64_t parent;
	const struct open_region *region;	/* NULL until it is first needed */
};

/* Entries by (time, 0). Records come in any order, so it is sorted at the first lookup. */
struct timeline {
	struct index index;
	bool sorted;
};

static struct region_history {
	struct hash numbers;	/* for each (cpu, 0), a timeline of its regions' numbers */
	struct hash namings;	/* for each (pid, number), a timeline of struct naming */
} history;

static void add_entry(struct hash *timelines, struct key key, uint64_t time, const void *value)
{
	struct timeline *timeline = hash_obtain(timelines, key, sizeof(*timeline));

	index_add(&timeline->index, KEY(time, 0), value);
	timeline->sorted = false;
}

static const struct index *find_timeline(const struct hash *timelines, struct key key)
{
	struct timeline *timeline = hash_get(timelines, key);

	if (!timeline)
		return NULL;
	if (!timeline->sorted)
		index_sort(&timeline->index);
	timeline->sorted = true;
	return &timeline->index;
}

void region_history_add(const struct pmc_record *record)
{
	const struct pmc_record_region_name *name = (const void *)record;
	const struct pmc_record_region *change = (const void *)record;
	struct naming *naming;

	if (record->tag == PMC_TAG_REGION) {
		add_entry(&history.numbers, KEY(change->cpu, 0), record->time,
			  (const void *)change->region);
		return;
	}
	naming = new_array(1, sizeof(*naming));
	naming->name = intern(name->name);
	naming->parent = name->parent;
	add_entry(&history.namings, KEY(record->pid, name->region), record->time, naming);
}

void region_history_reset(void)
{
	history = (struct region_history){};
}

static const struct open_region *region_within(const struct open_region *parent, const char *name)
{
	static struct hash regions;
	struct open_region *region;

	/* Only a damaged profile goes deeper. */
	if (parent && parent->depth == PMC_REGION_MAX_DEPTH - 1)
		return parent;
	region = hash_obtain(&regions, KEY(parent, name), sizeof(*region));
	if (!region->name)
		*region = (struct open_region){
			.name = name,
			.path = parent ? intern_format("%s/%s", parent->path, name) : name,
			.parent = parent,
			.depth = parent ? parent->depth + 1 : 0,
		};
	return region;
}

/* @levels is how many may yet be followed: in a damaged profile a region can be its own parent. */
static const struct open_region *resolve(uint64_t pid, uint64_t number, uint64_t time,
					 unsigned int levels)
{
	const struct index *namings = find_timeline(&history.namings, KEY(pid, number));
	const struct entry *entry;
	struct naming *naming;

	if (!number)
		return NULL;
	if (!namings || !levels)
		return region_within(NULL, intern("[unnamed region]"));

	/* A name precedes its samples, unless the process has a clock with another offset. */
	entry = index_floor(namings, KEY(time, 0)) ?: namings->entries;
	naming = (struct naming *)entry->value;
	if (!naming->region)
		naming->region = region_within(resolve(pid, naming->parent, entry->key.major,
						       levels - 1), naming->name);
	return naming->region;
}

const struct open_region *region_of_sample(const struct pmc_record_sample *sample)
{
	const struct index *numbers = find_timeline(&history.numbers, KEY(sample->cpu, 0));
	const struct entry *entry =
		numbers ? index_floor(numbers, KEY(sample->head.time, 0)) : NULL;

	if (!entry)
		return NULL;
	return resolve(sample->head.pid, (uintptr_t)entry->value, sample->head.time,
		       PMC_REGION_MAX_DEPTH);
}

bool sample_in_region(const struct pmc_record_sample *sample, const char *path)
{
	const struct open_region *region = region_of_sample(sample);

	while (region && strcmp(region->path, path))
		region = region->parent;
	return region;
}

void warn_if_no_regions(void)
{
	if (history.numbers.count)
		return;
	if (history.namings.count)
		warnx("no sample fell in a region; %s",
		      "sample more often (-c), and let the command open /dev/pmc");
	else
		warnx("the profile has no regions; record a command that %s",
		      "calls pmc_region_begin() and is linked with this libpmc");
}
