/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a sample fell, in the terms that a report groups by. */
#ifndef PMCCTL_PLACE_H
#define PMCCTL_PLACE_H

#include "profile/frames.h"
#include "profile/regions.h"

enum grouping { BY_FUNCTION, BY_LINE, BY_OBJECT, BY_THREAD, BY_SITE, BY_ADDRESS, BY_REGION };

/* Equal places are the same pointer. Texts are interned, and NULL where they do not apply. */
struct place {
	const char *label;	/* its name as a frame of a stack */
	const char *short_label;
	enum place_kind kind;
	bool own;		/* as in struct code_frame */
	const char *function, *short_function, *line, *address, *object, *site, *region, *thread;
	uint64_t pid, tid;
};

struct place_list {
	size_t count;
	struct place *at[];
};

/*
 * @by is BY_FUNCTION, BY_LINE, BY_ADDRESS or BY_OBJECT. With @inlines, the first two give a place
 * for each inlined function too, innermost first.
 */
const struct place_list *code_places(struct moment moment, uint64_t address, enum grouping by,
				     bool inlines);
struct place *code_place(struct moment moment, uint64_t address, enum grouping by);
/* With @separate, each thread is a place; otherwise each name. */
struct place *thread_place(const struct pmc_record_sample *sample, bool separate);
struct place *site_place(struct moment moment, uint64_t site, bool bytecode);
/* NULL gives the place of all that is outside any region. */
struct place *region_place(const struct open_region *region);

#endif
