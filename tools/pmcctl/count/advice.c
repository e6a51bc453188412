// SPDX-License-Identifier: GPL-2.0-or-later
/* The line that ends the table of --topdown: the largest loss, and the command to type next. */
#include <stdlib.h>
#include <string.h>

#include "count/results.h"
#include "count/topology.h"
#include "metric/topdown.h"
#include "util/text.h"

/* How long the next command watches targets that were given without a command. */
#define STAND_IN_COMMAND "sleep 10"

struct loss {
	const struct metric *metric;	/* NULL if there is none */
	struct count percent;
	double slots;			/* by which the losses of rows and core types compare */
	const struct row *row;
};

struct search {
	const struct results *results;
	struct loss largest;
	bool lacks_turn;		/* some share has no value, because its events rotated */
};

/* The largest part of a share of level 1, or that share itself if no part has a value. */
static struct loss largest_part(const struct metrics *metrics, const struct mean *mean,
				struct loss whole)
{
	struct loss largest = whole;

	for (size_t i = 0; i < metrics->count; i++) {
		const struct metric *part = &metrics->list[i];
		struct count percent;

		if (!part->share || part->core != whole.metric->core ||
		    share_parent(part->share) != whole.metric->share)
			continue;
		percent = metric_evaluate(part, mean->counts, mean->times.elapsed);
		if (has_value(&percent) &&
		    (largest.metric == whole.metric || percent.value > largest.percent.value)) {
			largest.metric = part;
			largest.percent = percent;
		}
	}
	return largest;
}

static void search_row(struct search *search, const struct row *row)
{
	const struct results *results = search->results;
	const struct metrics *metrics = &results->request->metrics;
	struct mean mean = mean_of_runs(results->runs, results->nr_runs, row);

	for (size_t i = 0; i < metrics->count; i++) {
		struct loss loss = { .metric = &metrics->list[i], .row = row };
		const struct share *share = loss.metric->share;

		if (!share || !share->is_loss)
			continue;
		loss.percent = metric_evaluate(loss.metric, mean.counts, mean.times.elapsed);
		if (!has_value(&loss.percent)) {
			search->lacks_turn |= loss.percent.reason == PMC_REASON_ROTATED;
			continue;
		}
		if (share->level > 1)
			continue;
		loss.slots = loss.percent.value / 100 * share_slots(loss.metric, mean.counts);
		if (loss.slots > search->largest.slots)
			search->largest = largest_part(metrics, &mean, loss);
	}
	mean_free(&mean);
}

/* A region's inclusive row would always name the outermost one, so its self row stands for it. */
static void search_rows(struct search *search, bool of_regions)
{
	const struct snapshot *run = search->results->runs;

	for (const struct row *row = run->rows; row < run->rows + run->nr_rows; row++)
		if (of_regions ? row->self : !row->region)
			search_row(search, row);
}

static void print_place(const struct request *request, const struct row *row,
			struct output *output)
{
	char *name = row->region ? NULL : row_name(row, request->split);
	const char *cgroup = targets_cgroup(&request->targets, row->set);
	const struct region *region = NULL;

	while (row->region && (region = regions_next(request->regions, region)))
		if (region->number == row->region)
			output_prose(output, " in the region %s", printable(region->path));
	if (cgroup)
		output_prose(output, " in %s", printable(cgroup));
	if (name)
		output_prose(output, " in %s", printable(name));
	free(name);
}

static void print_what_to_count(const struct results *results, struct targets targets,
				struct output *output)
{
	char *options = targets_as_options(&targets);
	char *command = results->argv ? join_words(results->argv) : NULL;

	output_prose(output, "%s -- %s", options, command ? printable(command) : STAND_IN_COMMAND);
	free(command);
	free(options);
}

static void print_stat(const struct results *results, int level, bool in_passes,
		       struct output *output)
{
	const struct request *request = results->request;

	output_prose(output, "pmcctl stat --td-level %d", level);
	if (in_passes)
		output_prose(output, " --passes");
	if (request->regions)
		output_prose(output, " --regions%s", regions_argument(request->regions));
	if (request->mode)
		output_prose(output, " --all-%s", mode_name(request->mode));
	print_what_to_count(results, request->targets, output);
}

static void print_record(const struct results *results, const struct loss *loss,
			 struct output *output)
{
	const struct metric *metric = loss->metric;
	struct culprit culprit = share_culprit(metric->share, metric->core);
	unsigned int mode = results->request->mode;

	output_prose(output, "pmcctl record -e %s", culprit.event);
	if (mode)
		output_prose(output, "%s%c", metric->core->pmu ? "" : ":", *mode_name(mode));
	if (culprit.period)
		output_prose(output, " -c %u", culprit.period);
	print_what_to_count(results, targets_of_set(&results->request->targets, loss->row->set),
			    output);
	output_prose(output, " && pmcctl report");
}

static void print_loss(const struct results *results, const struct loss *loss,
		       struct output *output)
{
	const struct request *request = results->request;
	const struct metric *metric = loss->metric;

	output_prose(output, " Largest loss");
	print_place(request, loss->row, output);
	output_prose(output, ": %s, %s%.0Lf%% of the slots. Next: ", metric->name,
		     is_exact(&loss->percent) ? "" : "about ", loss->percent.value);
	/* Regions do not rotate, and level 2 does not fit the counters. */
	if (request->topdown_level == 1 && share_has_parts(metric->share, metric->core))
		print_stat(results, 2, request->in_passes || request->regions, output);
	else
		print_record(results, loss, output);
	output_prose(output, "\n");
}

void advice_print(const struct results *results, struct output *output)
{
	const struct request *request = results->request;
	struct search search = { .results = results };

	if (!request->topdown_level || output->form != FORM_PEOPLE)
		return;
	search_rows(&search, true);
	if (!search.largest.metric)
		search_rows(&search, false);
	if (search.lacks_turn && !request->targets.count && request->split == SPLIT_NONE) {
		output_prose(output, " The command ended before each event had a turn. Next: ");
		print_stat(results, request->topdown_level, true, output);
		output_prose(output, "\n");
	} else if (search.largest.metric) {
		print_loss(results, &search.largest, output);
	}
	output_flush(output);
}
