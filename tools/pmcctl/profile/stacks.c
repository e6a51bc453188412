// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "profile/stacks.h"
#include "util/text.h"

#define REMEMBERED_CHAINS	(1 << 18)

static struct frame *enter(struct frame *parent, const struct place *place)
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

/* A return address lies after its call, perhaps in the next function. */
static uint64_t call_address(const struct pmc_record_sample *sample, size_t index)
{
	uint64_t caller = sample->callers[index];
	uint64_t callee = index ? sample->callers[index - 1] : sample->head.site;

	/* Where a program entered the kernel, there was no call. */
	return is_kernel_address(callee) && !is_kernel_address(caller) ? caller : caller - 1;
}

static struct frame *enter_code(struct frame *parent, struct moment moment, uint64_t address,
				enum grouping by)
{
	bool as_functions = by == BY_THREAD || by == BY_SITE;
	const struct place *place = code_place(moment, address, as_functions ? BY_FUNCTION : by);

	return by == BY_OBJECT && place->label == parent->label ? parent : enter(parent, place);
}

/* Most chains come again and again, so a fingerprint saves placing each of their addresses. */
static struct frame *enter_callers(struct frame *frame, struct moment moment,
				   const struct pmc_record_sample *sample, enum grouping by)
{
	static struct {
		struct key print;
		struct frame *frame;
	} remembered[REMEMBERED_CHAINS], *slot;
	struct key print = fingerprint(era_of(moment), (uintptr_t)frame);
	size_t depth = sample_depth(sample);

	for (size_t i = 0; i < depth; i++)
		print = fingerprint(print, call_address(sample, i));
	slot = &remembered[print.major % REMEMBERED_CHAINS];
	if (!slot->frame || memcmp(&slot->print, &print, sizeof(print))) {
		while (depth--)
			frame = enter_code(frame, moment, call_address(sample, depth), by);
		slot->print = print;
		slot->frame = frame;
	}
	return slot->frame;
}

void stacks_add(struct frame *root, const struct pmc_record_sample *sample, enum grouping by)
{
	struct moment moment = moment_of(&sample->head);
	struct frame *frame = enter(root, thread_place(sample, by == BY_THREAD));

	frame = enter_callers(frame, moment, sample, by);
	frame = enter_code(frame, moment, sample->head.site, by);
	if (by == BY_SITE && sample->bytecode)
		frame = enter(frame, site_place(moment, sample->bytecode, true));
	frame->periods += sample->periods;
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp((*(struct frame *const *)a)->label, (*(struct frame *const *)b)->label);
}

void stacks_finish(struct frame *root)
{
	if (root->nr_children)
		qsort(root->children, root->nr_children, sizeof(*root->children), compare_labels);
	root->total = root->periods;
	for (size_t i = 0; i < root->nr_children; i++) {
		stacks_finish(root->children[i]);
		root->total += root->children[i]->total;
	}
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
