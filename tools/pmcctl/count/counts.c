// SPDX-License-Identifier: GPL-2.0-or-later
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "count/counts.h"

static struct row *add_target(struct snapshot *snapshot, const struct pmc_row *target)
{
	struct row *row = APPEND(snapshot->rows, snapshot->nr_rows);

	row->target = *target;
	row->readings = new_array(snapshot->nr_events, sizeof(*row->readings));
	return row;
}

struct row *snapshot_add_row(struct snapshot *snapshot)
{
	return add_target(snapshot, &(struct pmc_row){});
}

static int by_target(const void *left, const void *right)
{
	const struct pmc_row *a = &((const struct row *)left)->target;
	const struct pmc_row *b = &((const struct row *)right)->target;

	if (a->cpu >= 0)
		return a->cpu - b->cpu;
	return COMPARE(a->serial, b->serial);
}

static const struct row *find_row(const struct snapshot *snapshot, const struct row *like)
{
	if (!snapshot->nr_rows)
		return NULL;
	return bsearch(like, snapshot->rows, snapshot->nr_rows, sizeof(*like), by_target);
}

static void drop_live_rows(struct snapshot *snapshot)
{
	size_t kept = 0;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i].target.flags & PMC_ROW_EXITED)
			snapshot->rows[kept++] = snapshot->rows[i];
		else
			free(snapshot->rows[i].readings);
	}
	snapshot->nr_rows = kept;
}

static void take_rows(struct snapshot *snapshot, struct pmc_set *set)
{
	struct pmc_row_list *list = checked_object(pmc_read_rows(set, PMC_ROWS_CONSUME));

	for (size_t i = 0; i < pmc_rows_count(list); i++) {
		struct row *row = add_target(snapshot, pmc_rows_get(list, i));

		for (size_t event = 0; event < snapshot->nr_events; event++)
			row->readings[event] = *pmc_rows_reading(list, i, event);
	}
	snapshot->lost_rows = pmc_rows_lost(list);
	pmc_rows_free(list);
	if (snapshot->nr_rows)
		qsort(snapshot->rows, snapshot->nr_rows, sizeof(*snapshot->rows), by_target);
}

void snapshot_take(struct snapshot *snapshot, struct pmc_set *set, enum split split)
{
	snapshot->nr_events = pmc_events_count(pmc_get_events(set));
	drop_live_rows(snapshot);
	if (split != SPLIT_NONE)
		take_rows(snapshot, set);
	else
		checked(pmc_read_full(set, snapshot_add_row(snapshot)->readings,
				      snapshot->nr_events, sizeof(struct pmc_reading)));
}

/* An event that is one counter minus another can go down, as the two are not read at once. */
static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

static struct pmc_reading reading_since(struct pmc_reading now, const struct pmc_reading *before)
{
	now.enabled_ns = growth(now.enabled_ns, before->enabled_ns);
	now.running_ns = growth(now.running_ns, before->running_ns);
	if (!has_value(&now) || is_level(&now))
		return now;
	now.counted = growth(now.counted, before->counted);
	if (now.status != PMC_STATUS_ESTIMATED) {
		/*
		 * A value that is both partial and estimated comes here too. Its times include
		 * those on other core types, so they cannot give the interval a scale of its own.
		 */
		now.value = growth(now.value, has_value(before) ? before->value : 0);
	} else if (now.running_ns) {
		/* The event's share of the time differs between intervals, so scale each one. */
		now.value = (long double)now.counted * now.enabled_ns / now.running_ns;
	} else if (now.enabled_ns) {
		now.value = PMC_NO_VALUE;
		now.status = PMC_STATUS_NOT_COUNTED;
		now.marks = PMC_MARK_NOT_COUNTED;
	} else {
		now.value = 0;
	}
	return now;
}

struct snapshot snapshot_since(const struct snapshot *now, const struct snapshot *before)
{
	struct snapshot since = {
		.nr_events = now->nr_events,
		.elapsed_ns = now->elapsed_ns - before->elapsed_ns,
	};

	for (const struct row *row = now->rows; row < now->rows + now->nr_rows; row++) {
		const struct row *old = find_row(before, row);
		struct pmc_reading *readings;

		if (old && (old->target.flags & PMC_ROW_EXITED))
			continue;
		readings = add_target(&since, &row->target)->readings;
		for (size_t i = 0; i < now->nr_events; i++)
			readings[i] = old ? reading_since(row->readings[i], &old->readings[i]) :
					    row->readings[i];
	}
	return since;
}

struct snapshot snapshot_copy(const struct snapshot *snapshot)
{
	return snapshot_since(snapshot, &(struct snapshot){});
}

void snapshot_mark_disabled(struct snapshot *snapshot)
{
	for (size_t row = 0; row < snapshot->nr_rows; row++)
		for (size_t i = 0; i < snapshot->nr_events; i++)
			if (snapshot->rows[row].readings[i].status != PMC_STATUS_NOT_SUPPORTED)
				snapshot->rows[row].readings[i] = not_counted(REASON_DISABLED);
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		free(snapshot->rows[i].readings);
	free(snapshot->rows);
	*snapshot = (struct snapshot){};
}

struct count combine_runs(const struct snapshot *runs, size_t nr_runs, const struct row *row,
			  size_t event)
{
	struct count count = { .reading.app_kind = row->readings[event].app_kind };
	const struct pmc_reading offline = not_counted(PMC_REASON_NO_SUCH_TARGET);
	double *values = new_array(nr_runs, sizeof(*values));

	for (size_t i = 0; i < nr_runs; i++) {
		const struct row *found = find_row(&runs[i], row);
		const struct pmc_reading *reading = found ? &found->readings[event] : &offline;

		PMC_MERGE_STATUS(&count.reading, reading);
		count.reading.enabled_ns += reading->enabled_ns;
		count.reading.running_ns += reading->running_ns;
		values[i] = reading->value;
		count.value += reading->value;
	}
	count.reading.enabled_ns /= nr_runs;
	count.reading.running_ns /= nr_runs;
	count.value /= nr_runs;
	if (has_value(&count.reading))
		count.spread = summarize(values, nr_runs);
	else
		count.value = NAN;
	free(values);
	return count;
}
