// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "count/counts.h"

struct row *snapshot_add_row(struct snapshot *snapshot, const struct row *like)
{
	struct row *row = APPEND(snapshot->rows, snapshot->nr_rows);

	*row = *like;
	row->counts = new_array(snapshot->nr_counts, sizeof(*row->counts));
	return row;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->region || b->region)
		return COMPARE(a->region, b->region) ?: COMPARE(a->self, b->self);
	if (a->set != b->set)
		return COMPARE(a->set, b->set);
	if (a->target.cpu >= 0)
		return a->target.cpu - b->target.cpu;
	return COMPARE(a->target.serial, b->target.serial);
}

void snapshot_sort(struct snapshot *snapshot)
{
	if (snapshot->nr_rows)
		qsort(snapshot->rows, snapshot->nr_rows, sizeof(*snapshot->rows), compare_rows);
}

const struct row *snapshot_find(const struct snapshot *snapshot, const struct row *like)
{
	if (!snapshot->nr_rows)
		return NULL;
	return bsearch(like, snapshot->rows, snapshot->nr_rows, sizeof(*like), compare_rows);
}

void snapshot_move_exited(struct snapshot *to, struct snapshot *from)
{
	size_t kept = 0;

	for (size_t i = 0; i < from->nr_rows; i++) {
		if (from->rows[i].target.flags & PMC_ROW_EXITED)
			*APPEND(to->rows, to->nr_rows) = from->rows[i];
		else
			from->rows[kept++] = from->rows[i];
	}
	from->nr_rows = kept;
}

static void drop_live_rows(struct snapshot *snapshot)
{
	size_t kept = 0;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		if (snapshot->rows[i].target.flags & PMC_ROW_EXITED)
			snapshot->rows[kept++] = snapshot->rows[i];
		else
			free(snapshot->rows[i].counts);
	}
	snapshot->nr_rows = kept;
}

static void take_rows(struct snapshot *snapshot, struct pmc_set *set, unsigned int number)
{
	struct pmc_row_list *list = checked_object(pmc_read_rows(set, PMC_ROWS_CONSUME));

	for (size_t i = 0; i < pmc_rows_count(list); i++) {
		struct row like = { .set = number, .target = *pmc_rows_get(list, i) };
		struct row *row = snapshot_add_row(snapshot, &like);

		for (size_t event = 0; event < snapshot->nr_counts; event++)
			row->counts[event] = count_from_reading(pmc_rows_reading(list, i, event));
	}
	snapshot->lost_rows += pmc_rows_lost(list);
	pmc_rows_free(list);
}

static void take_totals(struct snapshot *snapshot, struct pmc_set *set, unsigned int number)
{
	struct count *counts = snapshot_add_row(snapshot, &(struct row){ .set = number })->counts;
	struct pmc_reading readings[PMC_MAX_EVENTS];

	checked(pmc_read_full(set, readings, ARRAY_SIZE(readings), sizeof(*readings)));
	for (size_t i = 0; i < snapshot->nr_counts; i++)
		counts[i] = count_from_reading(&readings[i]);
}

/* The kernel gives the user and system time of a whole command, and nothing times a region. */
static struct times times_of(const struct snapshot *snapshot, const struct row *row)
{
	const struct count unknown = count_absent(REASON_NOT_WHOLE_COMMAND);
	bool whole = snapshot->has_cpu_times && !row->region && !row->target.tid;

	return (struct times){
		.elapsed = row->region ? unknown : count_exact(snapshot->elapsed_ns),
		.user = whole ? count_exact(snapshot->user_ns) : unknown,
		.system = whole ? count_exact(snapshot->system_ns) : unknown,
	};
}

static const struct count *time_for(const struct pmc_event_info *event, const struct times *times)
{
	if (!strcmp(event->canonical, "duration_time"))
		return &times->elapsed;
	if (!strcmp(event->canonical, "user_time"))
		return &times->user;
	return strcmp(event->canonical, "system_time") ? NULL : &times->system;
}

static void count_time(struct snapshot *snapshot, const struct pmc_event_info *event, size_t index)
{
	for (struct row *row = snapshot->rows; row < snapshot->rows + snapshot->nr_rows; row++) {
		struct times times = times_of(snapshot, row);
		const struct count *time = time_for(event, &times);

		if (!time)
			return;
		row->counts[index] = *time;
		if (has_value(time)) {
			row->counts[index].enabled_ns = count_integer(*time);
			row->counts[index].running_ns = count_integer(*time);
		}
	}
}

void snapshot_count_times(struct snapshot *snapshot, const struct pmc_events *events)
{
	/* libpmc knows these names, and takes them for events that the driver lacks. */
	for (size_t i = 0; i < pmc_events_count(events); i++)
		if (pmc_events_get(events, i)->absent)
			count_time(snapshot, pmc_events_get(events, i), i);
}

void snapshot_take(struct snapshot *snapshot, const struct sets *sets, enum split split)
{
	const struct pmc_events *events = pmc_get_events(sets->list[0]);

	snapshot->nr_counts = pmc_events_count(events);
	snapshot->lost_rows = 0;
	drop_live_rows(snapshot);
	for (unsigned int i = 0; i < sets->count; i++) {
		if (split != SPLIT_NONE)
			take_rows(snapshot, sets->list[i], i);
		else
			take_totals(snapshot, sets->list[i], i);
	}
	snapshot_sort(snapshot);
	snapshot_count_times(snapshot, events);
}

struct snapshot snapshot_since(const struct snapshot *now, const struct snapshot *before)
{
	struct snapshot since = {
		.nr_counts = now->nr_counts,
		.elapsed_ns = now->elapsed_ns - before->elapsed_ns,
	};

	for (const struct row *row = now->rows; row < now->rows + now->nr_rows; row++) {
		const struct row *old = snapshot_find(before, row);
		struct count *counts = snapshot_add_row(&since, row)->counts;

		for (size_t i = 0; i < now->nr_counts; i++)
			counts[i] = count_since(row->counts[i],
						old ? old->counts[i] : count_exact(0));
	}
	return since;
}

struct snapshot snapshot_copy(const struct snapshot *snapshot)
{
	struct snapshot copy = {
		.nr_counts = snapshot->nr_counts,
		.elapsed_ns = snapshot->elapsed_ns,
	};

	for (size_t i = 0; i < snapshot->nr_rows; i++)
		memcpy(snapshot_add_row(&copy, &snapshot->rows[i])->counts,
		       snapshot->rows[i].counts, copy.nr_counts * sizeof(struct count));
	return copy;
}

void snapshot_mark_disabled(struct snapshot *snapshot)
{
	for (size_t row = 0; row < snapshot->nr_rows; row++)
		for (size_t i = 0; i < snapshot->nr_counts; i++)
			if (snapshot->rows[row].counts[i].status != PMC_STATUS_NOT_SUPPORTED)
				snapshot->rows[row].counts[i] = count_absent(REASON_DISABLED);
}

/* A thread that could not be counted has no row, so only the total knows of it. */
static bool rows_show_marks(const struct snapshot *snapshot, size_t event, struct count total)
{
	uint32_t unseen = total.marks;
	bool any_value = false;

	for (size_t i = 0; i < snapshot->nr_rows; i++) {
		struct count count = snapshot->rows[i].counts[event];

		/* A row may be incomplete for a reason of its own. */
		if (total.status == PMC_STATUS_INCOMPLETE && count.reason != total.reason)
			count.marks &= ~PMC_MARK_INCOMPLETE;
		unseen &= ~count.marks;
		any_value |= has_value(&count);
	}
	return !unseen || (snapshot->nr_rows && !any_value);
}

void snapshot_warn_of_totals(const struct snapshot *snapshot, const struct sets *sets)
{
	struct count unshown = {};
	struct snapshot totals = {};
	char *remark;

	snapshot_take(&totals, sets, SPLIT_NONE);
	for (struct row *total = totals.rows; total < totals.rows + totals.nr_rows; total++)
		for (size_t i = 0; i < totals.nr_counts; i++)
			if (!rows_show_marks(snapshot, i, total->counts[i]))
				unshown = count_merge_marks(unshown, total->counts[i]);
	remark = describe_marks(&unshown);
	if (remark)
		warnx("the rows do not show that their total is not exact (%s)", remark);
	free(remark);
	snapshot_free(&totals);
}

void snapshot_free(struct snapshot *snapshot)
{
	for (size_t i = 0; i < snapshot->nr_rows; i++)
		free(snapshot->rows[i].counts);
	free(snapshot->rows);
	*snapshot = (struct snapshot){};
}

struct times mean_times(const struct snapshot *runs, size_t nr_runs, const struct row *like)
{
	struct times sum = {};

	for (size_t i = 0; i < nr_runs; i++) {
		struct times times = times_of(&runs[i], like);

		sum.elapsed = count_add(sum.elapsed, times.elapsed);
		sum.user = count_add(sum.user, times.user);
		sum.system = count_add(sum.system, times.system);
	}
	return (struct times){
		.elapsed = count_mean(sum.elapsed, nr_runs),
		.user = count_mean(sum.user, nr_runs),
		.system = count_mean(sum.system, nr_runs),
	};
}

/* Nothing happened in a region that a run did not enter, unless its markers may be lost. */
static struct count count_without_row(const struct snapshot *run, const struct row *like)
{
	if (!like->region)
		return count_absent(PMC_REASON_NO_SUCH_TARGET);
	return run->markers_failed ? count_absent(REASON_NO_SUCH_REGION) : count_exact(0);
}

static struct entries mean_entries(const struct row *const *rows, size_t nr_runs)
{
	struct entries sum = {};

	for (size_t i = 0; i < nr_runs; i++) {
		if (!rows[i])
			continue;
		sum.calls += rows[i]->entries.calls;
		sum.unfinished += rows[i]->entries.unfinished;
		sum.threads += rows[i]->entries.threads;
	}
	return (struct entries){
		.calls = sum.calls / nr_runs,
		.unfinished = sum.unfinished / nr_runs,
		.threads = sum.threads / nr_runs,
	};
}

struct mean mean_of_runs(const struct snapshot *runs, size_t nr_runs, const struct row *like)
{
	const struct row **rows = new_array(nr_runs, sizeof(*rows));
	double *values = new_array(nr_runs, sizeof(*values));
	struct mean mean = {
		.counts = new_array(runs->nr_counts, sizeof(*mean.counts)),
		.spreads = new_array(runs->nr_counts, sizeof(*mean.spreads)),
		.times = mean_times(runs, nr_runs, like),
	};

	for (size_t run = 0; run < nr_runs; run++) {
		rows[run] = snapshot_find(&runs[run], like);
		mean.found |= !!rows[run];
	}
	mean.entries = mean_entries(rows, nr_runs);
	for (size_t i = 0; i < runs->nr_counts; i++) {
		struct count sum = {};

		for (size_t run = 0; run < nr_runs; run++) {
			struct count count = rows[run] ? rows[run]->counts[i] :
							 count_without_row(&runs[run], like);

			sum = count_add(sum, count);
			values[run] = count.value;
		}
		mean.counts[i] = count_mean(sum, nr_runs);
		if (has_value(&sum))
			mean.spreads[i] = summarize(values, nr_runs);
	}
	free(values);
	free(rows);
	return mean;
}

void mean_free(struct mean *mean)
{
	free(mean->counts);
	free(mean->spreads);
}
