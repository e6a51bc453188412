// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "printable.h"
#include "stacks.h"

struct frame *frame_enter(struct frame *parent, const struct place *place)
{
	static struct hash frames;
	struct frame *frame = hash_obtain(&frames, KEY(parent, place->label), sizeof(*frame));

	if (!frame->parent) {
		frame->label = place->label;
		frame->kind = place->kind;
		frame->parent = parent;
		*APPEND(parent->children, parent->nr_children) = frame;
	}
	return frame;
}

void frame_count(struct frame *leaf, uint64_t periods)
{
	leaf->periods += periods;
	for (struct frame *frame = leaf; frame; frame = frame->parent)
		frame->total += periods;
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp((*(struct frame *const *)a)->label, (*(struct frame *const *)b)->label);
}

void frames_sort(struct frame *root)
{
	if (root->nr_children)
		qsort(root->children, root->nr_children, sizeof(*root->children), compare_labels);
	for (size_t i = 0; i < root->nr_children; i++)
		frames_sort(root->children[i]);
}

/* The format has no escapes, so a name's own semicolons become colons. */
static void print_stack(FILE *file, const struct frame *frame)
{
	if (frame->parent->parent) {
		print_stack(file, frame->parent);
		putc_unlocked(';', file);
	}
	for (const char *next = printable(frame->label); *next; next++)
		putc_unlocked(*next == ';' ? ':' : *next, file);
}

void print_folded(FILE *file, const struct frame *root)
{
	if (root->periods) {
		print_stack(file, root);
		fprintf(file, " %" PRIu64 "\n", root->periods);
	}
	for (size_t i = 0; i < root->nr_children; i++)
		print_folded(file, root->children[i]);
}
