/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The tree of a profile's distinct stacks, from which every report is made. Its root has a frame
 * for each thread, and each of those has the outermost functions. Two profiles can be merged into
 * one tree, whose frames have the weights of both. Trees last as long as pmcctl.
 */
#ifndef PMCCTL_CALLTREE_H
#define PMCCTL_CALLTREE_H

#include "profile/place.h"
#include "profile/profile.h"

/* The tree of a single profile has nothing on its OLD side. */
enum side { NEW, OLD, NR_SIDES };

/* Some of a profile's samples. */
struct weight {
	uint64_t samples, periods;
	double squares;		/* the sum of the square of each sample's periods */
};

struct frame {
	const struct place *place;
	const void *identity;		/* which tells it from its siblings */
	struct frame *parent;
	struct frame **children;	/* in the order of their labels */
	size_t nr_children;
	struct weight self[NR_SIDES];	/* of the stacks that end here */
	struct weight total[NR_SIDES];	/* and of those that pass through too */

	/*
	 * In a merger of trees that were loaded BY_LINE, as "FILE:NUMBER"; otherwise NULL. These
	 * come from the new profile, unless only the old one has the frame.
	 */
	const char *line;		/* where most of its own samples fell */
	const char *call_line;		/* the line in its parent with most of its total */
};

enum thread_frames { THREADS_BY_NAME, THREADS_APART, NO_THREADS };

struct calltree_options {
	enum grouping by;		/* the same in each call */
	enum thread_frames threads;
	bool callers;			/* otherwise a stack has only its innermost frame */
	bool inlines;			/* inlined functions are frames */
	bool by_label;			/* places with one label are one frame */
	const char *region;		/* take only the samples with this path, unless NULL */
};

struct calltree {
	struct frame root;
	struct profile_summary summary[NR_SIDES];
	const char *path[NR_SIDES];	/* the OLD one is NULL unless this is a merger */
	bool has_chains[NR_SIDES];
	bool has_kernel;		/* some sample was taken in the kernel */
	struct hash frames;		/* by parent and identity, if it has many children */
};

/* In events. The error is half of the 95% confidence interval, and is that of sampling alone. */
struct sampled_change {
	long double before, after, change, error;
};

/* Afterwards the history is this profile's. A failure ends pmcctl. */
struct calltree *calltree_load(const char *path, const struct calltree_options *options);
/* Ends pmcctl if the two profiles sampled different events. */
void calltree_check_events(const struct calltree *old, const struct calltree *new);
/* One tree of the functions of two that were loaded BY_FUNCTION or BY_LINE. */
struct calltree *calltree_merge(const struct calltree *old, const struct calltree *new);
/* The variance that sampling gives to the periods of @part, which is some of that side. */
double calltree_variance(const struct calltree *tree, enum side side, const struct weight *part);
/* @weight is a frame's self or total in a merger, or a sum of those that has no sample twice. */
struct sampled_change calltree_change(const struct calltree *tree,
				      const struct weight weight[NR_SIDES]);
/* Interned text for people: "+1.23M", and "+1.23M +- 45.6k events (+19.00%)". */
const char *rounded_events(long double events, bool sign);
const char *change_text(const struct calltree *tree, const struct weight weight[NR_SIDES]);

/* For those who build a tree: an empty one, a child that is made if need be, and the last step. */
struct calltree *calltree_new(void);
struct frame *calltree_enter(struct calltree *tree, struct frame *parent,
			     const struct place *place, const void *identity);
void calltree_finish(struct calltree *tree);

/* Whether the places of this grouping come from addresses. */
static inline bool groups_code(enum grouping by)
{
	return by != BY_THREAD && by != BY_SITE && by != BY_REGION;
}

static inline void weight_add(struct weight *sum, const struct weight *part)
{
	sum->samples += part->samples;
	sum->periods += part->periods;
	sum->squares += part->squares;
}

static inline void weights_add(struct weight sum[NR_SIDES], const struct weight part[NR_SIDES])
{
	weight_add(&sum[NEW], &part[NEW]);
	weight_add(&sum[OLD], &part[OLD]);
}

static inline bool is_merger(const struct calltree *tree)
{
	return tree->path[OLD];
}

static inline bool is_significant(const struct sampled_change *change)
{
	return change->change > change->error || change->change < -change->error;
}

#endif
