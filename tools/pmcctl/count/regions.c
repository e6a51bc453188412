// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "count/regions.h"
#include "util/text.h"

#define MOST_LISTED 8

/* What one run has made of a region so far. */
struct tally {
	size_t row;		/* the index of its self row, after the inclusive one; or 0 */
	const char *last_thread;
};

struct reader {
	struct regions *regions;
	struct snapshot *snapshot;
	const struct pmc_region_list *list;
	struct tally *tallies;	/* by the regions' numbers */
	size_t nr_tallies;
	struct region *open[PMC_REGION_MAX_DEPTH];	/* by their depth in the list */
};

void regions_configure(struct regions *regions, const char *argument)
{
	char *copy = format("%s", argument ?: "tree");

	for (char *rest = copy; rest;) {
		const char *word = trim(strsep(&rest, ","));

		if (!strcasecmp(word, "net"))
			regions->net = true;
		else if (!strcasecmp(word, "flat") || !strcasecmp(word, "tree"))
			regions->flat = !strcasecmp(word, "flat");
		else
			fail(EXIT_USAGE, "--regions takes 'tree' or 'flat', and 'net'; not '%s'",
			     word);
	}
	free(copy);
}

const char *regions_argument(const struct regions *regions)
{
	if (regions->net)
		return regions->flat ? "=flat,net" : "=net";
	return regions->flat ? "=flat" : "";
}

void regions_begin_run(struct regions *regions, const struct pmc_events *events)
{
	regions->collector = checked_object(pmc_regions_open(events));
	if (setenv(PMC_REGIONS_VARIABLE, pmc_regions_address(regions->collector), true))
		fail(EXIT_TROUBLE, "cannot set %s: %m", PMC_REGIONS_VARIABLE);
}

/* @name and @thread are interned. */
static struct region *obtain_region(struct regions *regions, struct region *parent,
				    const char *name, const char *thread)
{
	struct key key = KEY(parent ? (const void *)parent : thread, name);
	struct region *region = hash_obtain(&regions->known, key, sizeof(*region));
	struct region *above = parent ?: &regions->top;

	if (region->number)
		return region;
	*region = (struct region){
		.name = name,
		.path = parent ? format("%s/%s", parent->path, name) : name,
		.thread = thread,
		.number = regions->known.count,
		.depth = parent ? parent->depth + 1 : 0,
		.parent = parent,
	};
	*(above->last_child ? &above->last_child->next : &above->first_child) = region;
	above->last_child = region;
	return region;
}

static struct tally *obtain_tally(struct reader *reader, const struct region *region)
{
	while (reader->nr_tallies <= region->number)
		APPEND(reader->tallies, reader->nr_tallies)->row = 0;
	return &reader->tallies[region->number];
}

static struct count region_count(uint64_t value, const struct pmc_region_count *reading)
{
	struct count count = count_exact(value == PMC_NO_VALUE ? NAN : (long double)value);

	PMC_MERGE_STATUS(&count, reading);
	return count;
}

/* Calls of which none ended have no count. Beside calls that did, they leave the sum incomplete. */
static struct count as_a_part(struct count count)
{
	if (count.status != PMC_STATUS_NOT_COUNTED || count.reason != PMC_REASON_UNBALANCED)
		return count;
	return count_mark(count_exact(0), PMC_STATUS_INCOMPLETE, PMC_REASON_UNBALANCED);
}

static struct count add_calls(struct count sum, struct count more, bool first)
{
	if (first)
		return more;
	if (has_value(&sum) == has_value(&more))
		return count_add(sum, more);
	return count_add(as_a_part(sum), as_a_part(more));
}

/* A region within one of the same name is part of that one's inclusive count already. */
static bool is_recursive(const struct reader *reader, size_t depth)
{
	for (size_t i = 0; i < depth; i++)
		if (reader->open[i] == reader->open[depth])
			return true;
	return false;
}

static void add_counts(struct reader *reader, size_t index, struct row *inclusive, bool first,
		       bool recursive)
{
	struct row *self = inclusive + 1;

	for (size_t i = 0; i < reader->snapshot->nr_counts; i++) {
		const struct pmc_region_count *reading =
			pmc_region_list_reading(reader->list, index, i);
		struct count whole = region_count(recursive ? 0 : reading->inclusive, reading);

		inclusive->counts[i] = add_calls(inclusive->counts[i], whole, first);
		self->counts[i] = add_calls(self->counts[i], region_count(reading->self, reading),
					    first);
	}
}

static void read_region(struct reader *reader, size_t index, const struct pmc_region *marked)
{
	const char *thread = marked->tid ? intern_format("%s-%d", marked->comm, marked->tid) : NULL;
	struct regions *regions = reader->regions;
	struct snapshot *snapshot = reader->snapshot;
	struct region *parent = NULL, *region;
	struct entries *entries;
	struct tally *tally;
	bool first;

	if (marked->depth && !regions->flat)
		parent = reader->open[marked->depth - 1];
	region = obtain_region(regions, parent, intern(marked->name),
			       regions->per_thread ? thread : NULL);
	reader->open[marked->depth] = region;
	tally = obtain_tally(reader, region);
	first = !tally->row;
	if (first) {
		tally->row = snapshot->nr_rows + 1;
		snapshot_add_row(snapshot, &(struct row){ .region = region->number });
		snapshot_add_row(snapshot, &(struct row){ .region = region->number, .self = true });
	}
	entries = &snapshot->rows[tally->row - 1].entries;
	entries->calls += marked->calls;
	entries->unfinished += marked->unfinished;
	if (!thread || thread != tally->last_thread)
		entries->threads += marked->threads;
	tally->last_thread = thread;
	snapshot->rows[tally->row].entries = *entries;
	add_counts(reader, index, &snapshot->rows[tally->row - 1], first,
		   regions->flat && is_recursive(reader, marked->depth));
}

static void add_rows(struct regions *regions, struct snapshot *snapshot)
{
	/* A thread may enter one name by several paths, and only its own tree shows that. */
	unsigned int flags = (regions->per_thread || regions->flat ? PMC_REGIONS_PER_THREAD : 0) |
			     (regions->net ? PMC_REGIONS_NET : 0);
	struct pmc_region_list *list = checked_object(pmc_regions_read(regions->collector, flags));
	struct reader reader = { .regions = regions, .snapshot = snapshot, .list = list };
	const struct pmc_region *marked;
	const char *first_error;
	uint64_t nr_errors;

	for (size_t i = 0; (marked = pmc_region_list_get(list, i)); i++)
		read_region(&reader, i, marked);
	snapshot_sort(snapshot);
	nr_errors = pmc_region_list_errors(list, &first_error);
	snapshot->markers_failed = nr_errors;
	if (nr_errors && !regions->nr_errors)
		regions->first_error = format("%s", first_error);
	regions->nr_errors += nr_errors;
	free(reader.tallies);
	pmc_region_list_free(list);
}

void regions_end_run(struct regions *regions, struct snapshot *snapshot)
{
	if (snapshot)
		add_rows(regions, snapshot);
	unsetenv(PMC_REGIONS_VARIABLE);
	pmc_regions_close(regions->collector);
	regions->collector = NULL;
}

void regions_warn(struct regions *regions)
{
	if (regions->nr_errors == 1)
		warnx("a marker failed: %s", regions->first_error);
	else if (regions->nr_errors)
		warnx("%lu markers failed; the first: %s", regions->nr_errors,
		      regions->first_error);
	else if (!regions->top.first_child)
		warnx("the command marked no region; it must call pmc_region_begin() with %s set",
		      PMC_REGIONS_VARIABLE);
	free(regions->first_error);
	regions->first_error = NULL;
	regions->nr_errors = 0;
}

void regions_warn_if_unknown(const struct regions *regions, const char *path)
{
	const struct region *region = NULL;
	char *known = NULL;

	while ((region = regions_next(regions, region)))
		if (!strcmp(region->path, path))
			return;
	for (int i = 0; i <= MOST_LISTED && (region = regions_next(regions, region)); i++)
		append_item(&known, ", ", i < MOST_LISTED ? printable(region->path) : "...");
	if (known)
		warnx("no command entered the region '%s'; there are: %s", path, known);
	free(known);
}

const struct region *regions_next(const struct regions *regions, const struct region *region)
{
	if (!region)
		return regions->top.first_child;
	if (region->first_child)
		return region->first_child;
	while (region && !region->next)
		region = region->parent;
	return region ? region->next : NULL;
}

/* A name may hold a '/', so several regions may have one path. None is within another. */
struct count regions_count(const struct regions *regions, const struct snapshot *run,
			   const char *path, size_t event)
{
	struct count sum = {};
	bool found = false;

	for (const struct region *region = NULL; (region = regions_next(regions, region));) {
		const struct row *row = NULL;

		if (!strcmp(region->path, path))
			row = snapshot_find(run, &(struct row){ .region = region->number });
		if (row)
			sum = count_add(sum, row->counts[event]);
		found |= !!row;
	}
	return found ? sum : count_absent(REASON_NO_SUCH_REGION);
}
