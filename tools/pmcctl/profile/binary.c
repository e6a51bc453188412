// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/binary.h"
#include "profile/target.h"
#include "util/text.h"

struct binary {
	const char *path;
	uint64_t inode;
	struct pmc_record_build_id *expected;
	struct pmc_record_object *carried;	/* NULL if the profile has no names for it */
	bool opened, warned, warned_of_lines;
	struct image *image;
	const char *problem;	/* why there is no image */
};

static struct hash binaries;
static struct hash texts;		/* by number */
static struct hash code_records;	/* by object and offset */

struct binary *binary_get(const char *path, uint64_t inode)
{
	struct binary *binary;

	path = intern(path);
	binary = hash_obtain(&binaries, KEY(path, inode), sizeof(*binary));
	binary->path = path;
	binary->inode = inode;
	return binary;
}

const char *binary_path(const struct binary *binary)
{
	return binary->path;
}

uint64_t binary_inode(const struct binary *binary)
{
	return binary->inode;
}

const struct pmc_record_build_id *binary_build_id(const struct binary *binary)
{
	return binary->expected;
}

int binary_fd(const struct binary *binary)
{
	const struct target_file *file = target_file(binary->path, binary->inode);

	return file ? file->fd : -1;
}

void binary_reset(void)
{
	binaries = (struct hash){};
	texts = (struct hash){};
	code_records = (struct hash){};
}

static void *copy_of(const struct pmc_record *record)
{
	return memcpy(new_array(1, record->size), record, record->size);
}

void binary_add_record(const struct pmc_record *record)
{
	const struct pmc_record_build_id *id = (const void *)record;
	const struct pmc_record_object *object = (const void *)record;
	const struct pmc_record_code *code = (const void *)record;
	const struct pmc_record_text *text = (const void *)record;
	struct binary *binary;

	switch (record->tag) {
	case PMC_TAG_BUILD_ID:
		binary = binary_get(id->path, id->inode);
		if (!binary->expected)
			binary->expected = copy_of(record);
		break;
	case PMC_TAG_OBJECT:
		binary = binary_get(object->path, object->inode);
		if (!binary->carried || binary->carried->head.time <= record->time)
			binary->carried = copy_of(record);
		break;
	case PMC_TAG_CODE:
		if (!hash_get(&code_records, KEY(code->object, record->site)))
			hash_put(&code_records, KEY(code->object, record->site), copy_of(record));
		break;
	case PMC_TAG_TEXT:
		if (text->number && !hash_get(&texts, KEY(text->number, 0)))
			hash_put(&texts, KEY(text->number, 0), (void *)intern(text->text));
		break;
	}
}

static const char *text_of(uint64_t number)
{
	return hash_get(&texts, KEY(number, 0));
}

static bool describe_carried(const struct binary *binary, uint64_t offset, struct code *code)
{
	const struct pmc_record_code *record;
	size_t depth;

	if (!binary->carried)
		return false;
	record = hash_get(&code_records, KEY(binary->carried->number, offset));
	depth = record ? (record->head.size - sizeof(*record)) / sizeof(*record->sources) : 0;
	if (!depth || depth > ARRAY_SIZE(code->sources))
		return false;
	code->address = record->address;
	code->start = record->start;
	code->depth = depth;
	for (size_t i = 0; i < depth; i++) {
		const struct pmc_source *source = &record->sources[i];

		code->sources[i] = (struct source){ text_of(source->symbol), text_of(source->file),
						    source->line };
	}
	return true;
}

static bool has_changed(const struct binary *binary, const struct image *image)
{
	struct pmc_record_build_id present = {};

	if (!binary->expected)
		return false;
	read_build_id(image->elf, &present);
	return present.length != binary->expected->length ||
	       memcmp(present.id, binary->expected->id, present.length);
}

static void open_image(struct binary *binary)
{
	int fd;

	binary->opened = true;
	/* This machine's vDSO may be another. */
	if (binary->path[0] == '[')
		return;
	fd = open_regular(binary->path);
	if (fd < 0) {
		libdw_check_memory();
		binary->problem = intern(strerror(errno));
		return;
	}
	binary->image = image_open(fd, "", binary->path, true, &binary->problem);
	if (binary->image && has_changed(binary, binary->image)) {
		binary->image = NULL;
		binary->problem = intern("its build id has changed since it was recorded");
	}
}

static bool describe_file(struct binary *binary, uint64_t offset, bool lines, struct code *code)
{
	if (!binary->opened)
		open_image(binary);
	if (!binary->image || !image_describe(binary->image, offset, lines, code))
		return false;
	if (binary->image->lines_problem && !binary->warned_of_lines) {
		binary->warned_of_lines = true;
		warnx("%s; its lines go unnamed", printable(binary->image->lines_problem));
	}
	return true;
}

static const char **symbol_of(struct code *code)
{
	return &code->sources[code->depth - 1].symbol;
}

bool binary_describe(struct binary *binary, uint64_t offset, bool lines, struct code *code)
{
	const struct pmc_record_object *carried = binary->carried;
	struct code from_file;
	bool found;

	if (!carried)
		return describe_file(binary, offset, lines, code);
	found = describe_carried(binary, offset, code);
	if (found && !(carried->state & PMC_OBJECT_NO_LINES))
		return true;
	/* A debug file may have been installed since. Only the build id shows that it fits. */
	if (!binary->expected || carried->state & PMC_OBJECT_UNREAD ||
	    !describe_file(binary, offset, lines, &from_file))
		return found;
	/* A build id does not cover the symbols, so the function may have been renamed since. */
	if (found && *symbol_of(code)) {
		*symbol_of(&from_file) = *symbol_of(code);
		from_file.start = code->start;
	}
	*code = from_file;
	return true;
}

void binary_warn(struct binary *binary)
{
	const struct pmc_record_object *carried = binary->carried;
	const char *problem = binary->image ? binary->image->problem : binary->problem;

	if (carried)
		problem = carried->number ? text_of(carried->problem) : "record could not read it";
	if (problem && !binary->warned)
		warnx("%s: %s; its functions go unnamed", printable(binary->path),
		      printable(problem));
	binary->warned = true;
}
