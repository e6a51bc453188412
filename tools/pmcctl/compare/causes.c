// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The samples give each stack's share of a command, and the measured runs give the command's
 * count. So the changes of all stacks add up to the measured change.
 *
 * A stack belongs to its holder: the deepest frame of the user's own code, or the deepest of all if
 * it has none. A suspect is a function with the stacks that it holds, or with all the stacks that
 * pass through it. Of the suspects whose change is large and beyond chance, the one with the fewest
 * samples is the most telling. It becomes a path, its stacks are set aside, and the search repeats.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/causes.h"

/* In standard errors. Hundreds of functions are tried, and none may be named by chance. */
#define THRESHOLD	4
#define LEAST_PART	0.1	/* of the whole change, for a suspect */
#define LARGEST_SHARE	0.9	/* of all samples, for callees: to name main() says nothing */
#define BROKEN_SHARE	0.1	/* of the stacks, which a caller lacks if their chains are broken */
#define MAX_ROUNDS	32

enum extent { HELD, INCLUSIVE, NR_EXTENTS };

struct suspect {
	struct weight weight[NR_SIDES];
	const struct place *place;
	enum extent extent;
	bool taken;
	unsigned int nesting;		/* how many of the walk's frames are this function's */
};

/* Some of a suspect's stacks, and the frame of theirs that a path has come to. */
struct part {
	const struct frame *frame;
	const struct frame *callee;	/* the frame below it, or NULL */
	double change;
};

struct search {
	const struct samples *const *samples;
	const struct summary *const *counts;
	struct calltree *tree;
	double change;
	struct hash suspects;		/* by place and extent */

	const struct suspect *chosen;	/* whose parts the next walk collects, or NULL */
	struct part *parts;
	size_t nr_parts;
};

static double events_per_period(const struct search *search, enum side side)
{
	return search->counts[side]->mean / search->tree->root.total[side].periods;
}

static double change_of(const struct search *search, const struct weight *weight)
{
	return weight[NEW].periods * events_per_period(search, NEW) -
	       weight[OLD].periods * events_per_period(search, OLD);
}

/* A part may vary from run to run by as much as the whole does, as cycles do in a cache miss. */
static double standard_error_of(const struct search *search, const struct weight *weight)
{
	double variance = 0;

	for (enum side side = 0; side < NR_SIDES; side++)
		variance += pow(events_per_period(search, side), 2) *
				    calltree_variance(search->tree, side, &weight[side]) +
			    pow(search->counts[side]->deviation, 2) / search->samples[side]->runs;
	return sqrt(variance);
}

/* The samples that were lost may all have been in one function. */
static double doubt_of(const struct search *search)
{
	return search->samples[NEW]->lost * events_per_period(search, NEW) +
	       search->samples[OLD]->lost * events_per_period(search, OLD);
}

static struct suspect *suspect_at(struct search *search, const struct frame *frame,
				  enum extent extent)
{
	struct suspect *suspect = hash_obtain(&search->suspects, KEY(frame->place, extent),
					      sizeof(*suspect));

	suspect->place = frame->place;
	suspect->extent = extent;
	return suspect;
}

static void charge(struct search *search, struct suspect *suspect, const struct weight *weight,
		   const struct frame *frame, const struct frame *callee)
{
	weights_add(suspect->weight, weight);
	if (suspect == search->chosen)
		*APPEND(search->parts, search->nr_parts) =
			(struct part){ frame, callee, change_of(search, weight) };
}

/*
 * Adds the stacks from @frame down that are not yet set aside to their suspects, and to @sum.
 * @own is the deepest frame of the user's above it, and @callee the frame below that one.
 */
static void weigh(struct search *search, const struct frame *frame, const struct frame *own,
		  const struct frame *callee, struct weight *sum)
{
	struct suspect *inclusive = suspect_at(search, frame, INCLUSIVE), *held;
	struct weight weight[NR_SIDES] = {};

	if (inclusive->taken)
		return;
	if (frame->place->own)
		own = frame;
	callee = own && own != frame ? callee ?: frame : NULL;
	held = suspect_at(search, own ?: frame, HELD);
	if (!held->taken) {
		weights_add(weight, frame->self);
		charge(search, held, weight, own ?: frame, callee);
	}
	inclusive->nesting++;
	for (size_t i = 0; i < frame->nr_children; i++)
		weigh(search, frame->children[i], own, callee, weight);
	if (!--inclusive->nesting && !callee)
		charge(search, inclusive, weight, frame, NULL);
	weights_add(sum, weight);
}

static void weigh_all(struct search *search)
{
	struct suspect **suspects = hash_values(&search->suspects);
	struct weight sum[NR_SIDES] = {};

	for (size_t i = 0; i < search->suspects.count; i++)
		memset(suspects[i]->weight, 0, sizeof(suspects[i]->weight));
	free(suspects);
	weigh(search, &search->tree->root, NULL, NULL, sum);
}

static double share_of(const struct search *search, const struct suspect *suspect)
{
	const struct weight *all = search->tree->root.total;

	return (double)(suspect->weight[NEW].periods + suspect->weight[OLD].periods) /
	       (all[NEW].periods + all[OLD].periods);
}

static bool is_proven(const struct search *search, const struct suspect *suspect)
{
	double size = fabs(change_of(search, suspect->weight));

	return size >= LEAST_PART * fabs(search->change) &&
	       size > THRESHOLD * standard_error_of(search, suspect->weight) + doubt_of(search) &&
	       (suspect->extent == HELD || share_of(search, suspect) <= LARGEST_SHARE);
}

static bool has_ancestor(const struct frame *frame, const struct place *place)
{
	while ((frame = frame->parent))
		if (frame->place == place)
			return true;
	return false;
}

static void collect_parts(struct search *search, const struct suspect *suspect)
{
	search->chosen = suspect;
	search->nr_parts = 0;
	weigh_all(search);
	search->chosen = NULL;
}

/* A few broken chains must not make a caller seem narrower than the function that it calls. */
static double breadth_of(const struct search *search, const struct suspect *suspect)
{
	return share_of(search, suspect) / (suspect->extent == HELD ? 1 : 1 - BROKEN_SHARE);
}

/* Of two suspects with the same breadth, the deeper one. */
static bool is_more_telling(struct search *search, const struct suspect *a, const struct suspect *b)
{
	if (breadth_of(search, a) != breadth_of(search, b))
		return breadth_of(search, a) < breadth_of(search, b);
	collect_parts(search, a);
	return has_ancestor(search->parts->frame, b->place);
}

static struct suspect *choose(struct search *search)
{
	struct suspect **suspects, *best = NULL;

	weigh_all(search);
	suspects = hash_values(&search->suspects);
	for (size_t i = 0; i < search->suspects.count; i++)
		if (is_proven(search, suspects[i]) &&
		    (!best || is_more_telling(search, suspects[i], best)))
			best = suspects[i];
	free(suspects);
	return best;
}

/* Tracing a path */

typedef const void *(*trait_t)(const struct part *part);

static const void *callee_of(const struct part *part)
{
	return part->callee ? part->callee->place : NULL;
}

static const void *function_of(const struct part *part)
{
	return part->frame->place;
}

static const void *line_of(const struct part *part)
{
	return part->callee ? part->callee->call_line : part->frame->line;
}

static const void *thread_of(const struct part *part)
{
	const struct frame *frame = part->frame;

	while (frame->place->kind != PLACE_THREAD)
		frame = frame->parent;
	return frame->place;
}

/* The value of a trait whose parts have the most of a path's change, and how much of it. */
static const void *commonest(const struct search *search, const struct path *path, trait_t trait,
			     double *most)
{
	const void *best = NULL;
	struct hash sums = {};

	for (size_t i = 0; i < search->nr_parts; i++)
		*(double *)hash_obtain(&sums, KEY(trait(&search->parts[i]), 0), sizeof(double)) +=
			search->parts[i].change / path->change;
	*most = -INFINITY;
	for (size_t i = 0; i < search->nr_parts; i++) {
		const void *value = trait(&search->parts[i]);
		const double *sum = hash_get(&sums, KEY(value, 0));

		if (*sum > *most) {
			*most = *sum;
			best = value;
		}
	}
	return best;
}

/* That value if it has at least half of the change, and otherwise NULL. */
static const void *majority(const struct search *search, const struct path *path, trait_t trait)
{
	double part;
	const void *value = commonest(search, path, trait, &part);

	return part >= 0.5 ? value : NULL;
}

static void keep_parts(struct search *search, trait_t trait, const void *value)
{
	size_t kept = 0;

	for (size_t i = 0; i < search->nr_parts; i++)
		if (trait(&search->parts[i]) == value)
			search->parts[kept++] = search->parts[i];
	search->nr_parts = kept;
}

static void add_step(const struct search *search, struct path *path, const struct place *place)
{
	double unused;

	*APPEND(path->steps, path->nr_steps) =
		(struct step){ place, commonest(search, path, line_of, &unused) };
}

/* Goes from caller to caller for as long as one of them has most of the change. */
static void add_callers(struct search *search, struct path *path)
{
	const struct place *place = path->steps->place;

	while (place->kind != PLACE_THREAD) {
		for (struct part *part = search->parts; part < search->parts + search->nr_parts;
		     part++) {
			part->callee = part->frame;
			part->frame = part->frame->parent;
		}
		place = majority(search, path, function_of);
		if (!place)
			return;
		keep_parts(search, function_of, place);
		if (place->kind != PLACE_THREAD && (place->own || !path->steps->place->own))
			add_step(search, path, place);
	}
}

static struct path trace(struct search *search, const struct suspect *suspect)
{
	struct path path = {
		.inclusive = suspect->extent == INCLUSIVE,
		.change = change_of(search, suspect->weight),
		.error = NORMAL_QUANTILE * standard_error_of(search, suspect->weight),
	};

	collect_parts(search, suspect);
	if (search->tree->root.nr_children > 1)
		path.thread = majority(search, &path, thread_of);
	path.library = majority(search, &path, callee_of);
	if (path.library)
		keep_parts(search, callee_of, path.library);
	add_step(search, &path, suspect->place);
	if (path.inclusive)
		path.steps->line = NULL;
	add_callers(search, &path);
	return path;
}

static int compare_paths(const void *first, const void *second, void *change)
{
	const struct path *a = first, *b = second;
	double sign = copysign(1, *(double *)change);

	if (a->change * b->change < 0)
		return COMPARE(b->change * sign, 0);
	return COMPARE(fabs(b->change), fabs(a->change));
}

static int compare_sizes(const void *first, const void *second)
{
	const struct path *a = first, *b = second;

	return COMPARE(fabs(b->change), fabs(a->change));
}

/* A change that is too small to be proven even where there was nothing before has no causes. */
static bool can_be_located(const struct search *search)
{
	const struct weight *all = search->tree->root.total;

	return all[NEW].periods && all[OLD].periods &&
	       fabs(search->change) > THRESHOLD * THRESHOLD * events_per_period(search, NEW);
}

struct causes find_causes(const struct samples *const *samples, const struct summary *const *counts)
{
	struct search search = {
		.samples = samples,
		.counts = counts,
		.tree = calltree_merge(samples[OLD]->tree, samples[NEW]->tree),
		.change = counts[NEW]->mean - counts[OLD]->mean,
	};
	struct path paths[MAX_ROUNDS];
	struct causes causes = {};
	struct suspect *suspect;
	size_t count = 0;

	if (!can_be_located(&search))
		return causes;
	while (count < MAX_ROUNDS && (suspect = choose(&search))) {
		paths[count++] = trace(&search, suspect);
		suspect->taken = true;
	}
	free(search.parts);
	qsort(paths, count, sizeof(*paths), compare_sizes);
	causes.nr_paths = count < MAX_PATHS ? count : MAX_PATHS;
	memcpy(causes.paths, paths, causes.nr_paths * sizeof(*paths));
	qsort_r(causes.paths, causes.nr_paths, sizeof(*paths), compare_paths, &search.change);
	return causes;
}
