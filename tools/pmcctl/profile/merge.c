// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Merging the trees of two profiles, which usually come from different builds. Functions match by
 * their names and their objects' file names, and threads by their names. What only the old profile
 * has is then matched with what only the new one has, so that a program may be renamed, and a
 * function may change its parameters.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "profile/calltree.h"
#include "util/events.h"
#include "util/statistics.h"
#include "util/text.h"

/* The name of a thread, or the file name of an object. */
struct group {
	bool present[NR_SIDES];
	struct group *successor;	/* of one that only the old profile has */
	size_t votes;			/* for the successor */
};

struct groups {
	struct hash by_name;
	struct hash by_function;	/* those that only the new profile has */
	struct hash votes;		/* by old and new group */
};

struct function {
	struct place place;		/* without a line */
	bool present[NR_SIDES];
	const struct group *object;
	struct function *successor;
};

/* The functions of one object and one stem that only one of the profiles has. */
struct namesakes {
	struct function *last[NR_SIDES];
	size_t count[NR_SIDES];
};

struct merger {
	struct calltree *tree;
	enum side side;			/* of the tree that is being walked */
	struct groups threads, objects;
	struct hash functions;		/* by object and name */
	struct hash namesakes;		/* by object and stem */
	struct hash lines;		/* the periods of each choice for a line of a frame */
};

typedef void visit_t(struct merger *merger, const struct place *thread, const struct place *code);

static void walk(struct merger *merger, const struct frame *parent, const struct place *thread,
		 visit_t *visit)
{
	for (size_t i = 0; i < parent->nr_children; i++) {
		const struct frame *frame = parent->children[i];

		if (frame->place->kind == PLACE_THREAD)
			thread = frame->place;
		else
			visit(merger, thread, frame->place);
		walk(merger, frame, thread, visit);
	}
}

static void walk_side(struct merger *merger, const struct calltree *tree, enum side side,
		      visit_t *visit)
{
	merger->side = side;
	walk(merger, &tree->root, tree->root.place, visit);
}

static bool is_known(const char *name)
{
	return name && strcmp(name, UNKNOWN);
}

static struct group *thread_group(struct merger *merger, const struct place *thread)
{
	return hash_obtain(&merger->threads.by_name, KEY(thread->label, 0), sizeof(struct group));
}

static struct group *object_group(struct merger *merger, const struct place *code)
{
	return hash_obtain(&merger->objects.by_name, KEY(intern(base_name(code->object)), 0),
			   sizeof(struct group));
}

static void note_groups(struct merger *merger, const struct place *thread, const struct place *code)
{
	thread_group(merger, thread)->present[merger->side] = true;
	object_group(merger, code)->present[merger->side] = true;
}

/* A group's successor is the new group in which most of its frames' functions are found. */
static void vote(struct groups *groups, struct group *group, enum side side, const char *function)
{
	struct group *holder = hash_get(&groups->by_function, KEY(function, 0));
	size_t *votes;

	if (group->present[OLD] && group->present[NEW])
		return;
	if (side == NEW && !holder)
		hash_put(&groups->by_function, KEY(function, 0), group);
	if (side == NEW || !holder)
		return;
	votes = hash_obtain(&groups->votes, KEY(group, holder), sizeof(*votes));
	if (++*votes > group->votes) {
		group->votes = *votes;
		group->successor = holder;
	}
}

static void match_groups(struct merger *merger, const struct place *thread,
			 const struct place *code)
{
	vote(&merger->threads, thread_group(merger, thread), merger->side, code->function);
	if (is_known(code->function))
		vote(&merger->objects, object_group(merger, code), merger->side, code->function);
}

static struct place without_line(const struct place *code)
{
	struct place place = *code;

	if (is_known(code->function)) {
		place.label = code->function;
		place.short_label = code->short_function;
	} else if (is_known(code->line)) {
		place.label = intern_format("[%s]", base_name(code->object));
		place.short_label = place.label;
	}
	place.line = NULL;
	return place;
}

static struct function *function_of(struct merger *merger, const struct place *code)
{
	const struct group *object = object_group(merger, code);
	struct function *function;

	object = object->successor ?: object;
	function = hash_obtain(&merger->functions, KEY(object, code->function), sizeof(*function));
	if (!function->object) {
		function->object = object;
		function->place = without_line(code);
	}
	return function;
}

static void note_function(struct merger *merger, const struct place *thread __always_unused,
			  const struct place *code)
{
	function_of(merger, code)->present[merger->side] = true;
}

/* A name without its parameters, or the suffixes with which compilers mark their copies. */
static const char *stem_of(const struct place *place)
{
	static const char *const suffixes[] = {
		" [clone ", ".constprop.", ".isra.", ".llvm.", ".lto_priv.", ".part.",
	};
	const char *name = place->short_function, *end = name + strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		const char *suffix = strstr(name, suffixes[i]);

		if (suffix && suffix < end)
			end = suffix;
	}
	return intern_format("%.*s", (int)(end - name), name);
}

/* With several namesakes on a side, there is no telling which became which, so none match. */
static void match_functions(struct merger *merger)
{
	struct function **functions = hash_values(&merger->functions);
	struct hash *by_stem = &merger->namesakes;
	struct namesakes **all;

	for (size_t i = 0; i < merger->functions.count; i++) {
		struct function *function = functions[i];
		enum side side = function->present[NEW] ? NEW : OLD;
		struct namesakes *namesakes;

		if (function->present[NEW] && function->present[OLD])
			continue;
		namesakes = hash_obtain(by_stem, KEY(function->object, stem_of(&function->place)),
					sizeof(*namesakes));
		namesakes->last[side] = function;
		namesakes->count[side]++;
	}
	all = hash_values(by_stem);
	for (size_t i = 0; i < by_stem->count; i++)
		if (all[i]->count[OLD] == 1 && all[i]->count[NEW] == 1)
			all[i]->last[OLD]->successor = all[i]->last[NEW];
	free(all);
	free(functions);
}

static struct frame *enter_match(struct merger *merger, struct frame *parent,
				 const struct place *place)
{
	const struct function *function;
	const struct group *thread;

	if (place->kind == PLACE_THREAD) {
		thread = thread_group(merger, place);
		return calltree_enter(merger->tree, parent, place, thread->successor ?: thread);
	}
	function = function_of(merger, place);
	function = function->successor ?: function;
	return calltree_enter(merger->tree, parent, &function->place, function);
}

/* Adds to the periods of @line, and makes it the choice if it now has the most. */
static void weigh_line(struct merger *merger, const char **choice, const char *line,
		       uint64_t periods)
{
	uint64_t *sum, *most;

	if (!is_known(line))
		return;
	sum = hash_obtain(&merger->lines, KEY(choice, line), sizeof(*sum));
	most = hash_get(&merger->lines, KEY(choice, *choice));
	*sum += periods;
	if (!most || *sum > *most)
		*choice = line;
}

static void copy_frames(struct merger *merger, struct frame *to, const struct frame *from)
{
	weight_add(&to->self[merger->side], &from->self[NEW]);
	/* The new side's totals are known by the time that the old side is copied. */
	if (from->parent && (merger->side == NEW || !to->total[NEW].samples)) {
		weigh_line(merger, &to->line, from->place->line, from->self[NEW].periods);
		weigh_line(merger, &to->call_line, from->parent->place->line,
			   from->total[NEW].periods);
	}
	for (size_t i = 0; i < from->nr_children; i++)
		copy_frames(merger, enter_match(merger, to, from->children[i]->place),
			    from->children[i]);
}

static void copy_side(struct merger *merger, const struct calltree *from, enum side side)
{
	struct calltree *tree = merger->tree;

	tree->summary[side] = from->summary[NEW];
	tree->path[side] = from->path[NEW];
	tree->has_chains[side] = from->has_chains[NEW];
	tree->has_kernel |= from->has_kernel;
	merger->side = side;
	copy_frames(merger, &tree->root, &from->root);
	calltree_finish(tree);
}

/*
 * Equal for two spellings of an event. Without a modifier, an event has samples in the kernel only
 * if whole CPUs were sampled. A name that this machine cannot parse must match as it stands.
 */
static const char *sampled_event(const struct calltree *tree)
{
	const char *name = tree->summary[NEW].event, *identity = name;
	struct pmc_events *events = events_new();

	if (!name || !tree->summary[NEW].period)
		fail(EXIT_TROUBLE, "%s does not say which event it sampled", tree->path[NEW]);
	/* "@FILE" would read a file that the profile names. */
	if (!strchr(name, '@') && !pmc_events_add(events, name) && pmc_events_count(events))
		identity = event_identity(pmc_events_get(events, 0), tree->has_kernel);
	pmc_events_free(events);
	return identity;
}

static const char *describe_event(const struct calltree *tree)
{
	return intern_format("%s has samples of %s%s", tree->path[NEW],
			     printable(tree->summary[NEW].event),
			     tree->has_kernel ? " with the kernel" : "");
}

void calltree_check_events(const struct calltree *old, const struct calltree *new)
{
	if (sampled_event(old) != sampled_event(new))
		fail(EXIT_USAGE, "%s, but %s; record both with the same -e", describe_event(old),
		     describe_event(new));
}

struct calltree *calltree_merge(const struct calltree *old, const struct calltree *new)
{
	static visit_t *const steps[] = { note_groups, match_groups, note_function };
	struct merger *merger = new_array(1, sizeof(*merger));

	merger->tree = calltree_new();
	/* The new side goes first, so that what both have is shown under its new name. */
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		walk_side(merger, new, NEW, steps[i]);
		walk_side(merger, old, OLD, steps[i]);
	}
	match_functions(merger);
	copy_side(merger, new, NEW);
	copy_side(merger, old, OLD);
	return merger->tree;
}

/*
 * Sampling by period fixes the number of a profile's samples, and leaves to chance which of them
 * fall in the part: a binomial error. One more sample stands for the events after the last one,
 * and keeps the error of a part with no samples, or with all of them, above zero.
 */
double calltree_variance(const struct calltree *tree, enum side side, const struct weight *part)
{
	const struct weight *all = &tree->root.total[side];
	double share = all->periods ? (double)part->periods / all->periods : 0;
	double one = all->samples ? all->squares / all->samples : 1;

	return part->squares * (1 - share) * (1 - share) +
	       (all->squares - part->squares) * share * share + one;
}

struct sampled_change calltree_change(const struct calltree *tree,
				      const struct weight weight[NR_SIDES])
{
	struct sampled_change change = {
		.before = (long double)weight[OLD].periods * tree->summary[OLD].period,
		.after = (long double)weight[NEW].periods * tree->summary[NEW].period,
	};
	double variance = 0;

	for (enum side side = 0; side < NR_SIDES; side++)
		variance += pow(tree->summary[side].period, 2) *
			    calltree_variance(tree, side, &weight[side]);
	change.error = NORMAL_QUANTILE * sqrt(variance);
	change.change = change.after - change.before;
	return change;
}

const char *rounded_events(long double events, bool sign)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	double size = fabsl(events);
	size_t power = 0;

	for (; size >= 999.5 && power < ARRAY_SIZE(prefixes) - 1; power++)
		size /= 1000;
	return intern_format("%s%.*f%s", events < 0 ? "-" : sign && events ? "+" : "",
			     power ? (size < 99.95) + (size < 9.995) : 0, size, prefixes[power]);
}

const char *change_text(const struct calltree *tree, const struct weight weight[NR_SIDES])
{
	struct sampled_change change = calltree_change(tree, weight);
	const char *text = intern_format("%s +- %s events", rounded_events(change.change, true),
					 rounded_events(change.error, false));

	if (!change.before)
		return text;
	return intern_format("%s (%+.2Lf%%)", text, 100 * change.change / change.before);
}
