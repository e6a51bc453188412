// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A baseline has three arrays. "names" holds each text once. "places" and "frames" hold numbers,
 * those of one entry in one string, since JSON arrays of them would take five times the room. A
 * place is its kind, whether it is the user's own, and five numbers of names. A frame is the number
 * of its parent, that of its place, and the samples, periods and squares that end in it. Numbers
 * count from 1, and 0 is no name or the root.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "compare/samples.h"
#include "util/statistics.h"
#include "util/text.h"

/* The functions that walk a tree recurse. */
#define MAX_DEPTH	8192

enum { LABEL, FUNCTION, SHORT_FUNCTION, OBJECT, LINE, NR_NAMES };

/* Places are equal if their interned texts are, whichever run or file they come from. */
static const struct place *place_of(enum place_kind kind, bool own, const char *const *names)
{
	static struct hash places;
	struct key key = KEY(kind, own);
	struct place *place;

	for (size_t i = 0; i < NR_NAMES; i++)
		key = fingerprint(key, (uintptr_t)names[i]);
	place = hash_obtain(&places, key, sizeof(*place));
	*place = (struct place){
		.kind = kind,
		.own = own,
		.label = names[LABEL],
		.short_label = names[LABEL],
		.function = names[FUNCTION],
		.short_function = names[SHORT_FUNCTION],
		.object = names[OBJECT],
		.line = names[LINE],
	};
	return place;
}

static void get_names(const struct place *place, const char **names)
{
	names[LABEL] = place->short_label;
	names[FUNCTION] = place->function;
	names[SHORT_FUNCTION] = place->short_function;
	names[OBJECT] = place->object;
	names[LINE] = place->line;
}

static void add_frames(struct calltree *tree, struct frame *to, const struct frame *from)
{
	weight_add(&to->self[NEW], &from->self[NEW]);
	for (size_t i = 0; i < from->nr_children; i++) {
		const struct place *place = from->children[i]->place;
		const char *names[NR_NAMES];

		get_names(place, names);
		place = place_of(place->kind, place->own, names);
		add_frames(tree, calltree_enter(tree, to, place, place), from->children[i]);
	}
}

void samples_add(struct samples *samples, const char *path, const char *region)
{
	struct calltree_options options = {
		.by = BY_LINE,
		.threads = THREADS_BY_NAME,
		.callers = true,
		.inlines = true,
		.region = region,
	};
	struct calltree *run = calltree_load(path, &options);

	samples->tree = samples->tree ?: calltree_new();
	samples->runs++;
	samples->lost += run->summary[NEW].lost;
	samples->taken += run->summary[NEW].samples;
	for (unsigned int state = PMC_CHAIN_BROKEN; state < NR_CHAIN_STATES; state++)
		samples->broken += run->summary[NEW].chains.samples[state];
	add_frames(samples->tree, &samples->tree->root, &run->root);
	calltree_finish(samples->tree);
}

void samples_warn(const struct samples *samples, const char *command)
{
	if (samples->lost)
		warnx("%.1f%% of the samples of '%s' were lost, which hides changes of that size",
		      percent_of(samples->lost, samples->lost + samples->taken),
		      printable(command));
	if (samples->broken > samples->taken / 10)
		warnx("%.0f%% of the call chains of '%s' are broken; %s",
		      percent_of(samples->broken, samples->taken), printable(command),
		      "'pmcctl record --call-graph dwarf' says why");
	warn_of_unnamed();
}

/* Saving */

struct saver {
	json_object *names, *places, *frames;
	struct hash numbers;		/* of the names and places that have been saved */
};

static size_t append(json_object *array, const char *text)
{
	json_put_text(array, NULL, text);
	return json_object_array_length(array);
}

static size_t save_name(struct saver *saver, const char *name)
{
	size_t *number = hash_obtain(&saver->numbers, KEY(name, 0), sizeof(*number));

	if (name && !*number)
		*number = append(saver->names, name);
	return *number;
}

static size_t save_place(struct saver *saver, const struct place *place)
{
	size_t *number = hash_obtain(&saver->numbers, KEY(place, 0), sizeof(*number));
	const char *names[NR_NAMES];
	char *entry;

	if (*number)
		return *number;
	entry = format("%d %d", place->kind, place->own);
	get_names(place, names);
	for (size_t i = 0; i < NR_NAMES; i++)
		append_item(&entry, " ", intern_format("%zu", save_name(saver, names[i])));
	*number = append(saver->places, entry);
	free(entry);
	return *number;
}

static void save_children(struct saver *saver, const struct frame *parent, size_t number)
{
	for (size_t i = 0; i < parent->nr_children; i++) {
		const struct frame *frame = parent->children[i];
		const struct weight *self = &frame->self[NEW];
		char *entry = format("%zu %zu %" PRIu64 " %" PRIu64 " %.0f", number,
				     save_place(saver, frame->place), self->samples, self->periods,
				     self->squares);

		save_children(saver, frame, append(saver->frames, entry));
		free(entry);
	}
}

void samples_save(const struct samples *samples, json_object *object)
{
	struct saver saver = {};

	json_put_count(object, "runs", samples->runs);
	json_put_count(object, "lost", samples->lost);
	saver.names = json_put_array(object, "names");
	saver.places = json_put_array(object, "places");
	saver.frames = json_put_array(object, "frames");
	save_children(&saver, &samples->tree->root, 0);
}

/* Loading */

struct loaded_frame {
	struct frame *frame;
	size_t depth;
};

struct loader {
	struct calltree *tree;
	const char **names;
	const struct place **places;
	struct loaded_frame *frames;
	size_t nr_names, nr_places, nr_frames;
};

static bool load_name(struct loader *loader, const char *entry)
{
	*APPEND(loader->names, loader->nr_names) = intern(entry);
	return true;
}

static bool load_place(struct loader *loader, const char *entry)
{
	const char *names[NR_NAMES];
	unsigned int kind, own;
	size_t at[NR_NAMES];

	if (sscanf(entry, "%u %u %zu %zu %zu %zu %zu", &kind, &own, &at[LABEL], &at[FUNCTION],
		   &at[SHORT_FUNCTION], &at[OBJECT], &at[LINE]) != 2 + NR_NAMES ||
	    kind > PLACE_THREAD)
		return false;
	for (size_t i = 0; i < NR_NAMES; i++) {
		bool needed = i == LABEL || (i != LINE && kind != PLACE_THREAD);

		if (at[i] >= loader->nr_names || (needed && !at[i]))
			return false;
		names[i] = loader->names[at[i]];
	}
	*APPEND(loader->places, loader->nr_places) = place_of(kind, own, names);
	return true;
}

static bool load_frame(struct loader *loader, const char *entry)
{
	const struct place *place;
	struct loaded_frame frame;
	size_t parent, number;
	struct weight self;

	if (sscanf(entry, "%zu %zu %" SCNu64 " %" SCNu64 " %lf", &parent, &number, &self.samples,
		   &self.periods, &self.squares) != 5 ||
	    parent >= loader->nr_frames || !number || number >= loader->nr_places ||
	    self.samples > self.periods || self.periods > UINT32_MAX || !isfinite(self.squares) ||
	    self.squares < self.periods || loader->frames[parent].depth == MAX_DEPTH)
		return false;
	place = loader->places[number];
	frame.frame = calltree_enter(loader->tree, loader->frames[parent].frame, place, place);
	frame.depth = loader->frames[parent].depth + 1;
	weight_add(&frame.frame->self[NEW], &self);
	*APPEND(loader->frames, loader->nr_frames) = frame;
	return true;
}

static bool load_array(struct loader *loader, json_object *object, const char *key,
		       bool (*load)(struct loader *loader, const char *entry))
{
	json_object *array = json_object_object_get(object, key);

	if (!json_object_is_type(array, json_type_array))
		return false;
	for (size_t i = 0; i < json_object_array_length(array); i++) {
		json_object *entry = json_object_array_get_idx(array, i);

		if (!json_object_is_type(entry, json_type_string) ||
		    !load(loader, json_object_get_string(entry)))
			return false;
	}
	return true;
}

const char *samples_load(struct samples *samples, json_object *object)
{
	struct loader loader = { .tree = calltree_new() };
	const char *wrong = NULL;

	*samples = (struct samples){
		.tree = loader.tree,
		.runs = json_object_get_uint64(json_object_object_get(object, "runs")),
		.lost = json_object_get_uint64(json_object_object_get(object, "lost")),
	};
	*APPEND(loader.names, loader.nr_names) = NULL;
	*APPEND(loader.places, loader.nr_places) = NULL;
	APPEND(loader.frames, loader.nr_frames)->frame = &loader.tree->root;
	if (!samples->runs)
		wrong = "runs";
	else if (!load_array(&loader, object, "names", load_name))
		wrong = "names";
	else if (!load_array(&loader, object, "places", load_place))
		wrong = "places";
	else if (!load_array(&loader, object, "frames", load_frame))
		wrong = "frames";
	calltree_finish(loader.tree);
	free(loader.names);
	free(loader.places);
	free(loader.frames);
	return wrong;
}
