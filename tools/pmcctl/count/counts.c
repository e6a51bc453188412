// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "count/counts.h"

static struct row *add_target(struct snapshot *snapshot, const struct pmc_row *target)
{
	struct row *row = APPEND(snapshot->rows, snapshot->nr_rows);

	row->target = *target;
	row->counts = new_array(snapshot->nr_counts, sizeof(*row->counts));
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
			free(snapshot->rows[i].counts);
	}
	snapshot->nr_rows = kept;
}

static void take_rows(struct snapshot *snapshot, struct pmc_set *set)
{
	struct pmc_row_list *list = checked_object(pmc_read_rows(set, PMC_ROWS_CONSUME));

	for (size_t i = 0; i < pmc_rows_count(list); i++) {
		struct row *row = add_target(snapshot, pmc_rows_get(list, i));

		for (size_t event = 0; event < snapshot->nr_counts; event++)
			row->counts[event] = count_from_reading(pmc_rows_reading(list, i, event));
	}
	snapshot->lost_rows = pmc_rows_lost(list);
	pmc_rows_free(list);
	if (snapshot->nr_rows)
		qsort(snapshot->rows, snapshot->nr_rows, sizeof(*snapshot->rows), by_target);
}

static void take_totals(struct snapshot *snapshot, struct pmc_set *set)
{
	struct count *counts = snapshot_add_row(snapshot)->counts;
	struct pmc_reading readings[PMC_MAX_EVENTS];

	checked(pmc_read_full(set, readings, ARRAY_SIZE(readings), sizeof(*readings)));
	for (size_t i = 0; i < snapshot->nr_counts; i++)
		counts[i] = count_from_reading(&readings[i]);
}

void snapshot_take(struct snapshot *snapshot, struct pmc_set *set, enum split split)
{
	snapshot->nr_counts = pmc_events_count(pmc_get_events(set));
	drop_live_rows(snapshot);
	if (split != SPLIT_NONE)
		take_rows(snapshot, set);
	else
		take_totals(snapshot, set);
}

struct snapshot snapshot_since(const struct snapshot *now, const struct snapshot *before)
{
	struct snapshot since = {
		.nr_counts = now->nr_counts,
		.elapsed_ns = now->elapsed_ns - before->elapsed_ns,
	};

	for (const struct row *row = now->rows; row < now->rows + now->nr_rows; row++) {
		const struct row *old = find_row(before, row);
		struct count *counts;

		if (old && (old->target.flags & PMC_ROW_EXITED))
			continue;
		counts = add_target(&since, &row->target)->counts;
		for (size_t i = 0; i < now->nr_counts; i++)
			counts[i] = old ? count_since(row->counts[i], old->counts[i]) :
					  row->counts[i];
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

void snapshot_warn_of_totals(const struct snapshot *snapshot, struct pmc_set *set)
{
	struct count unshown = {};
	struct snapshot totals = {};
	char *remark;

	snapshot_take(&totals, set, SPLIT_NONE);
	for (size_t i = 0; i < totals.nr_counts; i++)
		if (!rows_show_marks(snapshot, i, totals.rows->counts[i]))
			unshown = count_merge_marks(unshown, totals.rows->counts[i]);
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

struct count combine_runs(const struct snapshot *runs, size_t nr_runs, const struct row *row,
			  size_t index, struct summary *spread)
{
	double *values = new_array(nr_runs, sizeof(*values));
	struct count sum = {};

	for (size_t i = 0; i < nr_runs; i++) {
		const struct row *found = find_row(&runs[i], row);
		struct count count = found ? found->counts[index] :
					     count_absent(PMC_REASON_NO_SUCH_TARGET);

		sum = count_add(sum, count);
		values[i] = count.value;
	}
	if (has_value(&sum))
		*spread = summarize(values, nr_runs);
	free(values);
	return count_mean(sum, nr_runs);
}
