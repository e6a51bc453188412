// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "profile/calltree.h"

#define CACHE_SIZE	(1 << 18)
#define FEW_CHILDREN	8	/* most frames have no more, and need no room in the hash table */

/* Most addresses and chains repeat. A cache by their hash saves resolving them again. */
struct slot {
	struct key digest;
	struct frame *frame;
	struct cause *cause;	/* why a sampled address has no name, or NULL */
};

struct loader {
	struct calltree *tree;
	struct calltree_options options;
	struct slot *cache;
};

struct calltree *calltree_new(void)
{
	static const struct place all = { .label = "all", .short_label = "all",
					  .kind = PLACE_THREAD };
	struct calltree *tree = new_array(1, sizeof(*tree));

	tree->root.place = &all;
	return tree;
}

static struct frame *find_child(const struct calltree *tree, const struct frame *parent,
				const void *identity)
{
	if (parent->nr_children > FEW_CHILDREN)
		return hash_get(&tree->frames, KEY(parent, identity));
	for (size_t i = 0; i < parent->nr_children; i++)
		if (parent->children[i]->identity == identity)
			return parent->children[i];
	return NULL;
}

struct frame *calltree_enter(struct calltree *tree, struct frame *parent,
			     const struct place *place, const void *identity)
{
	struct frame *frame = find_child(tree, parent, identity);
	size_t hashed = parent->nr_children > FEW_CHILDREN ? parent->nr_children : 0;

	if (frame)
		return frame;
	frame = new_array(1, sizeof(*frame));
	*frame = (struct frame){ .place = place, .identity = identity, .parent = parent };
	*APPEND(parent->children, parent->nr_children) = frame;
	for (size_t i = hashed; parent->nr_children > FEW_CHILDREN && i < parent->nr_children; i++)
		hash_put(&tree->frames, KEY(parent, parent->children[i]->identity),
			 parent->children[i]);
	return frame;
}

static int compare_labels(const void *first, const void *second)
{
	const struct frame *a = *(struct frame *const *)first, *b = *(struct frame *const *)second;

	return strcmp(a->place->label, b->place->label);
}

static void finish_frame(struct frame *frame)
{
	if (frame->nr_children)
		qsort(frame->children, frame->nr_children, sizeof(*frame->children),
		      compare_labels);
	memcpy(frame->total, frame->self, sizeof(frame->total));
	for (size_t i = 0; i < frame->nr_children; i++) {
		finish_frame(frame->children[i]);
		weights_add(frame->total, frame->children[i]->total);
	}
}

void calltree_finish(struct calltree *tree)
{
	finish_frame(&tree->root);
}

static struct frame *enter(struct loader *loader, struct frame *parent, const struct place *place)
{
	return calltree_enter(loader->tree, parent, place,
			      loader->options.by_label ? (const void *)place->label : place);
}

static struct frame *enter_code(struct loader *loader, struct frame *frame, struct moment moment,
				uint64_t address)
{
	const struct calltree_options *options = &loader->options;
	enum grouping by = groups_code(options->by) ? options->by : BY_FUNCTION;
	const struct place_list *places = code_places(moment, address, by, options->inlines);

	for (size_t i = options->callers ? places->count : 1; i--;) {
		const struct place *place = places->at[i];
		bool same = options->by_label ? place->label == frame->place->label :
						place == frame->place;

		if (by != BY_OBJECT || !same)
			frame = enter(loader, frame, place);
	}
	return frame;
}

static bool holds(const struct slot *slot, struct key digest)
{
	return slot->frame && !memcmp(&slot->digest, &digest, sizeof(digest));
}

static struct frame *enter_callers(struct loader *loader, struct frame *frame, struct moment moment,
				   const struct pmc_record_sample *sample)
{
	struct key digest = fingerprint(address_space_key(moment), (uintptr_t)frame);
	size_t depth = sample_depth(sample);
	struct slot *slot;

	for (size_t i = 0; i < depth; i++)
		digest = fingerprint(digest, caller_address(sample, i));
	slot = &loader->cache[digest.major % CACHE_SIZE];
	if (!holds(slot, digest)) {
		while (depth--)
			frame = enter_code(loader, frame, moment, caller_address(sample, depth));
		*slot = (struct slot){ digest, frame, NULL };
	}
	return slot->frame;
}

static struct frame *enter_site(struct loader *loader, struct frame *frame, struct moment moment,
				const struct pmc_record_sample *sample)
{
	uint64_t address = sample->head.site;
	/* The complement keeps this apart from a chain of one caller at the same address. */
	struct key digest = fingerprint(fingerprint(address_space_key(moment), ~(uintptr_t)frame),
					address);
	struct slot *slot = &loader->cache[digest.major % CACHE_SIZE];

	if (!holds(slot, digest)) {
		*slot = (struct slot){ digest, enter_code(loader, frame, moment, address), NULL };
		if (loader->options.by != BY_OBJECT)
			slot->cause = code_frames(moment, address, DETAIL_FUNCTION)->cause;
	}
	note_unnamed(slot->cause, sample->periods);
	return slot->frame;
}

static struct frame *enter_region(struct loader *loader, struct frame *frame,
				  const struct open_region *region)
{
	if (region && region->parent)
		frame = enter_region(loader, frame, region->parent);
	return enter(loader, frame, region_place(region));
}

static struct frame *enter_stack(struct loader *loader, const struct pmc_record_sample *sample)
{
	const struct calltree_options *options = &loader->options;
	struct moment moment = moment_of(&sample->head);
	struct frame *frame = &loader->tree->root;

	if (options->threads != NO_THREADS)
		frame = enter(loader, frame,
			      thread_place(sample, options->threads == THREADS_APART));
	if (options->by == BY_REGION)
		frame = enter_region(loader, frame, region_of_sample(sample));
	if (options->callers)
		frame = enter_callers(loader, frame, moment, sample);
	if (options->callers || groups_code(options->by))
		frame = enter_site(loader, frame, moment, sample);
	if (options->by == BY_SITE && (sample->bytecode || !options->callers))
		frame = enter(loader, frame, site_place(moment, sample->bytecode, true));
	return frame;
}

static void add_sample(const struct pmc_record_sample *sample, void *data)
{
	struct weight weight = { 1, sample->periods, (double)sample->periods * sample->periods };
	struct loader *loader = data;

	if (loader->options.region && !sample_in_region(sample, loader->options.region))
		return;
	weight_add(&enter_stack(loader, sample)->self[NEW], &weight);
	loader->tree->has_chains[NEW] |= sample_depth(sample) > 0;
	loader->tree->has_kernel |= is_kernel_address(sample->head.site);
}

struct calltree *calltree_load(const char *path, const struct calltree_options *options)
{
	struct calltree *tree = calltree_new();
	struct pmc_reader *reader = read_history(path, &tree->summary[NEW]);
	struct loader loader = {
		.tree = tree,
		.options = *options,
		.cache = new_array(CACHE_SIZE, sizeof(*loader.cache)),
	};

	tree->path[NEW] = path;
	read_samples(reader, &tree->summary[NEW], add_sample, &loader);
	pmc_reader_close(reader);
	free(loader.cache);
	calltree_finish(tree);
	return tree;
}
