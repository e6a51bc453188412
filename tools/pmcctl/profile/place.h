/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a sample fell, in the terms that a report groups by. */
#ifndef PMCCTL_PLACE_H
#define PMCCTL_PLACE_H

#include "profile/history.h"

enum grouping { BY_FUNCTION, BY_LINE, BY_OBJECT, BY_THREAD, BY_SITE };

enum place_kind { PLACE_USER, PLACE_KERNEL, PLACE_RUNTIME, PLACE_THREAD };

/* Equal places are the same pointer. Texts are interned, and NULL where they do not apply. */
struct place {
	const char *label;	/* its name as a frame of a stack */
	enum place_kind kind;
	const char *function, *line, *object, *site, *thread;
	uint64_t pid, tid;

	/* For the table. */
	uint64_t samples, periods;
	const struct pmc_record **records;
	size_t nr_records;
};

/* @by is BY_FUNCTION, BY_LINE or BY_OBJECT, and the same in every call. */
struct place *code_place(struct moment moment, uint64_t address, enum grouping by);
/* With @separate, each thread is a place; otherwise each name. */
struct place *thread_place(const struct pmc_record_sample *sample, bool separate);
struct place *site_place(struct moment moment, uint64_t site, bool bytecode);

#endif
