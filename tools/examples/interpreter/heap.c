// SPDX-License-Identifier: MIT
/*
 * Mark and sweep. The mark queue is bounded: an object that finds it full stays
 * marked but unscanned, and another pass over the heap picks it up.
 */
#include <err.h>
#include <stdlib.h>

#include "runtime.h"

#define QUEUE_SIZE		32
#define COLLECT_AFTER_BYTES	(64 * 1024)

static struct object *objects;
static size_t bytes_since_collection;

static struct object *queue[QUEUE_SIZE];
static int queue_length;
static bool overflowed;

static struct {
	uint64_t sweeps, objects_swept, survivors, bytes_swept, heap_passes;
	bool queue_entry_used[QUEUE_SIZE];
} books;

static size_t size_of(long length)
{
	return sizeof(struct object) + length * sizeof(struct value);
}

static void mark_values(const struct value *values, long count)
{
	for (long i = 0; i < count; i++) {
		struct object *object = values[i].object;

		if (!object || object->state != UNMARKED)
			continue;
		object->state = MARKED;
		++*counters[PMC_APP_GC_DEFERRALS];
		if (queue_length == QUEUE_SIZE)
			overflowed = true;
		else
			queue[queue_length++] = object;
		pmc_mark_raise(counters[PMC_APP_GC_DEFERRALS_MAX], queue_length);
	}
}

static void scan(struct object *object)
{
	object->state = SCANNED;
	mark_values(object->fields, object->length);
}

static void drain_queue(void)
{
	while (queue_length) {
		books.queue_entry_used[--queue_length] = true;
		scan(queue[queue_length]);
	}
}

static void rescan_heap(void)
{
	books.heap_passes++;
	for (struct object *object = objects; object; object = object->next) {
		if (object->state == MARKED) {
			scan(object);
			drain_queue();
		}
	}
}

static void sweep(void)
{
	struct object **link = &objects, *object;

	books.sweeps++;
	books.heap_passes++;
	while ((object = *link)) {
		if (object->state == UNMARKED) {
			*link = object->next;
			books.objects_swept++;
			books.bytes_swept += size_of(object->length);
			*counters[PMC_APP_BYTES_FREED] += size_of(object->length);
			free(object);
		} else {
			books.survivors++;
			object->state = UNMARKED;
			link = &object->next;
		}
	}
}

static void collect(void)
{
	pmc_region_begin("mark");
	for (int i = 0; i < NR_THREADS; i++) {
		mark_values(threads[i].stack, threads[i].depth);
		drain_queue();
	}
	while (overflowed) {
		overflowed = false;
		++*counters[PMC_APP_GC_RESCANS];
		rescan_heap();
	}
	pmc_region_end("mark");

	pmc_region_begin("sweep");
	sweep();
	pmc_region_end("sweep");
	++*counters[PMC_APP_GC_RUNS];
}

struct object *new_object(long length)
{
	struct object *object;

	if (bytes_since_collection >= COLLECT_AFTER_BYTES) {
		collect();
		bytes_since_collection = 0;
	}
	object = calloc(1, size_of(length));
	if (!object)
		errx(1, "out of memory");
	object->length = length;
	object->next = objects;
	objects = object;
	bytes_since_collection += size_of(length);
	++*counters[PMC_APP_OBJECTS_ALLOCATED];
	*counters[PMC_APP_BYTES_ALLOCATED] += size_of(length);
	return object;
}

/*
 * Derive the totals without the published counters. Each allocated object was either
 * swept or is still live, and each one that survived a sweep was offered to the queue.
 */
void tally_heap(uint64_t *tally)
{
	tally[PMC_APP_OBJECTS_ALLOCATED] = books.objects_swept;
	tally[PMC_APP_BYTES_ALLOCATED] = books.bytes_swept;
	for (const struct object *object = objects; object; object = object->next) {
		tally[PMC_APP_OBJECTS_ALLOCATED]++;
		tally[PMC_APP_BYTES_ALLOCATED] += size_of(object->length);
	}
	tally[PMC_APP_BYTES_FREED] = books.bytes_swept;
	tally[PMC_APP_GC_RUNS] = books.sweeps;
	tally[PMC_APP_GC_DEFERRALS] = books.survivors;
	for (int i = 0; i < QUEUE_SIZE; i++)
		tally[PMC_APP_GC_DEFERRALS_MAX] += books.queue_entry_used[i];
	tally[PMC_APP_GC_RESCANS] = books.heap_passes - books.sweeps;
}
