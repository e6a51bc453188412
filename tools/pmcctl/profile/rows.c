// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>
#include <string.h>

#include "profile/rows.h"
#include "util/text.h"

#define MAX_CANDIDATES	5

struct row *row_of(struct rows *rows, const struct place *place, const struct place *thread)
{
	struct row *row;

	thread = rows->by_thread ? thread : NULL;
	row = hash_obtain(&rows->by_place, KEY(place, thread), sizeof(*row));
	if (!row->place) {
		row->place = place;
		row->thread = thread;
		*APPEND(rows->all, rows->count) = row;
	}
	return row;
}

/* Only the outermost of a row's frames on a stack adds its total, which includes the others'. */
static void enter_row(struct row *row, const struct frame *frame)
{
	if (row && !row->on_stack++)
		weights_add(row->total, frame->total);
}

static void leave_row(struct row *row)
{
	if (row)
		row->on_stack--;
}

static bool is_code(const struct frame *frame)
{
	return frame->place->kind != PLACE_THREAD;
}

static void add_places(struct rows *rows, const struct frame *frame, const struct place *thread)
{
	struct row *row = NULL;

	if (!is_code(frame))
		thread = frame->place;
	if (is_code(frame) || frame->self[NEW].samples) {
		row = row_of(rows, frame->place, thread);
		weights_add(row->self, frame->self);
	}
	enter_row(row, frame);
	for (size_t i = 0; i < frame->nr_children; i++)
		add_places(rows, frame->children[i], thread);
	leave_row(row);
}

void rows_of_places(struct rows *rows, const struct calltree *tree)
{
	add_places(rows, &tree->root, NULL);
}

struct search {
	struct rows *rows;
	const char *name;
	enum relation relation;
	struct row subject;
};

static const char *whole_name(const struct place *place)
{
	return place->function ?: place->object;
}

static const char *short_name(const struct place *place)
{
	return place->function ? place->short_function : base_name(place->object);
}

static bool has_name(const struct frame *frame, const char *name)
{
	return is_code(frame) && (!strcmp(whole_name(frame->place), name) ||
				  !strcmp(short_name(frame->place), name));
}

#define PSEUDO_PLACE(name) \
	{ .label = name, .short_label = name, .function = name, .short_function = name }

/* The neighbour to which the call from @frame's parent to @frame counts, or NULL. */
static const struct place *neighbour_at(const struct search *search, const struct frame *frame)
{
	static const struct place no_caller = PSEUDO_PLACE("[no caller]");
	bool from = frame->parent && has_name(frame->parent, search->name);
	bool to = has_name(frame, search->name);

	if (search->relation == CALLEES)
		return from && !to ? frame->place : NULL;
	if (from || !to)
		return NULL;
	return is_code(frame->parent) ? frame->parent->place : &no_caller;
}

static void add_neighbours(struct search *search, const struct frame *frame,
			   const struct place *thread)
{
	static const struct place self = PSEUDO_PLACE("[self]");
	const struct place *neighbour = neighbour_at(search, frame);
	struct row *subject = has_name(frame, search->name) ? &search->subject : NULL;
	struct row *row = neighbour ? row_of(search->rows, neighbour, thread) : NULL;

	if (!is_code(frame))
		thread = frame->place;
	if (subject) {
		subject->place = frame->place;
		weights_add(subject->self, frame->self);
	}
	if (subject && search->relation == CALLEES &&
	    (frame->self[NEW].samples || frame->self[OLD].samples))
		weights_add(row_of(search->rows, &self, thread)->total, frame->self);
	enter_row(subject, frame);
	enter_row(row, frame);
	for (size_t i = 0; i < frame->nr_children; i++)
		add_neighbours(search, frame->children[i], thread);
	leave_row(row);
	leave_row(subject);
}

struct row rows_of_neighbours(struct rows *rows, const struct calltree *tree, const char *name,
			      enum relation relation)
{
	struct search search = { .rows = rows, .name = name, .relation = relation };

	add_neighbours(&search, &tree->root, NULL);
	return search.subject;
}

static int compare_totals(const void *first, const void *second)
{
	const struct row *a = *(struct row *const *)first, *b = *(struct row *const *)second;

	return COMPARE(b->total[NEW].periods, a->total[NEW].periods);
}

static _Noreturn void fail_ambiguous(const char *typed, const char **names, size_t count)
{
	char *list = NULL;

	for (size_t i = 0; i < count && i < MAX_CANDIDATES; i++)
		append_item(&list, ", ", printable(names[i]));
	fail(EXIT_USAGE, "'%s' is part of %zu names; choose one: %s%s", printable(typed), count,
	     list, count > MAX_CANDIDATES ? ", ..." : "");
}

const char *function_meant(const struct calltree *tree, const char *typed)
{
	static struct hash seen;
	static struct rows rows;
	const char **names = NULL, *name, *alike = NULL;
	size_t count = 0, nr_alike = 0;

	rows_of_places(&rows, tree);
	if (rows.count)
		qsort(rows.all, rows.count, sizeof(*rows.all), compare_totals);
	for (size_t i = 0; i < rows.count; i++) {
		const struct place *place = rows.all[i]->place;

		name = intern(short_name(place));
		if (!strcmp(name, typed) || !strcmp(whole_name(place), typed)) {
			free(names);
			return typed;
		}
		if (!strcasestr(name, typed) || hash_get(&seen, KEY(name, 0)))
			continue;
		*APPEND(names, count) = hash_put(&seen, KEY(name, 0), (void *)name);
		if (!strcasecmp(name, typed) && !nr_alike++)
			alike = name;
	}
	if (!count)
		fail(EXIT_VERDICT, "no stack has '%s'; --children lists what they have",
		     printable(typed));
	if (count > 1 && nr_alike != 1)
		fail_ambiguous(typed, names, count);
	name = alike ?: names[0];
	free(names);
	return name;
}
