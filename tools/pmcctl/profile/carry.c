// SPDX-License-Identifier: GPL-2.0-or-later
/* This reads the profile as report will, and writes down what the target's files answer. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "profile/carry.h"
#include "profile/frames.h"
#include "profile/profile.h"
#include "profile/target.h"
#include "util/events.h"

#define CHAIN_CACHE_SIZE	(1 << 16)

struct object {
	const char *path;
	struct image *image;
	struct pmc_record_object record;
};

struct carrier {
	struct pmc_writer *writer;
	uint64_t time;
	struct hash texts;	/* their numbers */
	struct hash objects;	/* by binary */
	struct hash done;	/* offsets in binaries, and symbols */
	struct key chains[CHAIN_CACHE_SIZE];
};

/* A pipe cannot be read back, so what goes into one is written to a temporary file first. */
static struct destination {
	const char *path;
	int fd;		/* reads what the writer has written */
	FILE *pipe;
} destination;

static bool is_new(struct carrier *carrier, struct key key)
{
	return !hash_get(&carrier->done, key) && hash_put(&carrier->done, key, carrier);
}

/* @text is interned or NULL. */
static uint64_t text_number(struct carrier *carrier, const char *text)
{
	struct pmc_record_text record = {
		.head = { .tag = PMC_TAG_TEXT, .time = carrier->time },
		.number = (uintptr_t)hash_get(&carrier->texts, KEY(text, 0)),
	};

	if (text && !record.number) {
		record.number = carrier->texts.count + 1;
		hash_put(&carrier->texts, KEY(text, 0), (void *)(uintptr_t)record.number);
		checked(pmc_writer_add_text(carrier->writer, &record.head, text));
	}
	return record.number;
}

static const char *open_object(struct object *object)
{
	const struct target_file *file = target_file(object->path, object->record.inode);
	const char *problem = NULL;
	int fd;

	if (!file || file->fd < 0)
		return file ? intern(file->problem) : NULL;
	fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		fail(EXIT_TROUBLE, "cannot open the files of the sampled processes: %m");
	object->image = image_open(fd, file->root, file->path, false, &problem);
	return problem;
}

static struct object *object_of(struct carrier *carrier, const struct binary *binary)
{
	struct object *object = hash_obtain(&carrier->objects, KEY(binary, 0), sizeof(*object));

	if (!object->path) {
		object->path = binary_path(binary);
		object->record.number = carrier->objects.count;
		object->record.inode = binary_inode(binary);
		object->record.problem = text_number(carrier, open_object(object));
	}
	return object;
}

static void carry_code(struct carrier *carrier, const struct binary *binary, uint64_t offset)
{
	const struct object *object = object_of(carrier, binary);
	struct pmc_record_code *record;
	struct code code;
	size_t size;

	if (!object->image || !image_describe(object->image, offset, true, &code))
		return;
	size = sizeof(*record) + code.depth * sizeof(*record->sources);
	record = new_array(1, size);
	record->head = (struct pmc_record){ .tag = PMC_TAG_CODE, .size = size, .site = offset,
					    .time = carrier->time };
	record->object = object->record.number;
	record->address = code.address;
	record->start = code.start;
	for (size_t i = 0; i < code.depth; i++) {
		record->sources[i].symbol = text_number(carrier, code.sources[i].symbol);
		record->sources[i].file = text_number(carrier, code.sources[i].file);
		record->sources[i].line = code.sources[i].line;
	}
	checked(pmc_writer_add(carrier->writer, &record->head));
	free(record);
}

static void carry_objects(struct carrier *carrier)
{
	struct object **objects = hash_values(&carrier->objects);

	for (size_t i = 0; i < carrier->objects.count; i++) {
		struct pmc_record_object *record = &objects[i]->record;
		struct image *image = objects[i]->image;

		record->head = (struct pmc_record){ .tag = PMC_TAG_OBJECT, .time = now_ns() };
		if (image)
			record->problem = text_number(carrier, image->problem);
		if (!image)
			record->state = PMC_OBJECT_UNREAD;
		else if (!image->units.count || image->lines_problem)
			record->state = PMC_OBJECT_NO_LINES;
		checked(pmc_writer_add_text(carrier->writer, &record->head, objects[i]->path));
	}
	free(objects);
}

/* In the order in which they were added, which decides between symbols of one time. */
static void carry_generated(struct carrier *carrier)
{
	const struct index *all = generated_symbols();

	for (size_t i = 0; i < all->count; i++) {
		const struct symbol *symbol = all->entries[i].value;
		struct pmc_record_generated record = {
			.head = { .tag = PMC_TAG_GENERATED, .site = symbol->start,
				  .time = symbol->rank, .pid = all->entries[i].key.major },
			.length = symbol->end - symbol->start,
			.earliest = symbol->earliest,
		};

		if (hash_get(&carrier->done, KEY(symbol, 0)))
			checked(pmc_writer_add_text(carrier->writer, &record.head, symbol->name));
	}
}

static void carry_address(struct carrier *carrier, struct moment moment, uint64_t address)
{
	const struct mapping *mapping;
	struct generated generated;
	uint64_t offset;

	if (is_kernel_address(address))
		return;
	generated = generated_at(moment, address);
	is_new(carrier, KEY(generated.symbol, 0));
	is_new(carrier, KEY(generated.rival, 0));
	mapping = mapping_near(moment, address);
	if (!mapping)
		return;
	offset = address - mapping->start + mapping->offset;
	if (is_new(carrier, KEY(mapping->binary, offset)))
		carry_code(carrier, mapping->binary, offset);
}

static void carry_sample(struct carrier *carrier, const struct pmc_record_sample *sample)
{
	struct moment moment = moment_of(&sample->head);
	struct key digest = address_space_key(moment), *known;
	size_t depth = sample_depth(sample);

	carry_address(carrier, moment, sample->head.site);
	for (size_t i = 0; i < depth; i++)
		digest = fingerprint(digest, caller_address(sample, i));
	known = &carrier->chains[digest.major % CHAIN_CACHE_SIZE];
	if (!depth || !memcmp(known, &digest, sizeof(digest)))
		return;
	*known = digest;
	for (size_t i = 0; i < depth; i++)
		carry_address(carrier, moment, caller_address(sample, i));
}

static void carry_names(struct pmc_writer *writer, const char *path)
{
	struct carrier *carrier = new_array(1, sizeof(*carrier));
	struct profile_summary first = {}, again = {};
	const struct pmc_record *record;
	struct pmc_reader *reader;

	carrier->writer = writer;
	carrier->time = now_ns();
	carry_flush(writer);
	reader = checked_object(pmc_reader_open(path));
	history_reset();
	while ((record = next_record(reader, &first)))
		history_add(record);
	target_finish();
	history_finish();
	checked(pmc_reader_rewind(reader));
	while (again.samples < first.samples && (record = next_record(reader, &again)))
		if (record->tag == PMC_TAG_SAMPLE)
			carry_sample(carrier, (const void *)record);
	pmc_reader_close(reader);
	carry_generated(carrier);
	carry_objects(carrier);
	history_reset();
	free(carrier);
}

struct pmc_writer *carry_open(const char *path, uint64_t start_ns)
{
	struct pmc_writer *writer;
	FILE *temporary = NULL;
	struct stat status;

	destination = (struct destination){ .path = path };
	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		destination.pipe = fopen(path, "we");
		if (!destination.pipe)
			fail(EXIT_TROUBLE, "cannot write %s: %m", path);
		temporary = tmpfile();
		if (!temporary)
			fail(EXIT_TROUBLE, "cannot make a temporary copy of the profile: %m");
		path = intern_format("/proc/self/fd/%d", fileno(temporary));
	}
	writer = checked_object(pmc_writer_open(path));
	/* The file may be renamed or deleted meanwhile. */
	destination.fd = open(path, O_RDONLY | O_CLOEXEC);
	if (destination.fd < 0)
		fail(EXIT_TROUBLE, "cannot read %s back: %m", destination.path);
	if (temporary)
		fclose(temporary);
	target_begin(writer, start_ns);
	return writer;
}

static void pass_on(void)
{
	char buffer[1 << 16];
	ssize_t size;

	while (destination.pipe && (size = read(destination.fd, buffer, sizeof(buffer))))
		if (size < 0 || !fwrite(buffer, size, 1, destination.pipe) ||
		    fflush(destination.pipe))
			fail(EXIT_TROUBLE, "cannot write %s: %m", destination.path);
}

void carry_flush(struct pmc_writer *writer)
{
	target_poll();
	checked(pmc_writer_flush(writer));
	pass_on();
}

void carry_close(struct pmc_writer *writer)
{
	carry_names(writer, intern_format("/proc/self/fd/%d", destination.fd));
	checked(pmc_writer_close(writer));
	pass_on();
	close(destination.fd);
	if (destination.pipe)
		fclose(destination.pipe);
}
