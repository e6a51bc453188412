// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/jit.h"
#include "util/text.h"

/* Room for the two numbers of a line, and for white space. */
#define MAX_LINE	(MAX_JIT_NAME + 64)

#define DUMP_MAGIC	0x4a695444
#define DUMP_VERSION	1
#define DUMP_TSC	(1 << 0)	/* times are the time-stamp counter's */

enum { DUMP_LOAD, DUMP_MOVE };

struct dump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct dump_record {
	uint32_t type, size;
	uint64_t time;
};

/* The name follows, and then the code. */
struct dump_load {
	uint32_t pid, tid;
	uint64_t start, address, length, number;
};

struct dump_move {
	uint32_t pid, tid;
	uint64_t start, old_address, address, length, number;
};

struct reader {
	const struct jit_file *file;
	struct symbols *symbols;
	FILE *stream;
	uint64_t size;		/* when reading began: the runtime may still be writing */
	uint64_t offset;	/* of the end of the present line or record */
	size_t growth, count;
};

void jit_look(struct jit_file *file)
{
	uint64_t before = now_ns(), known = 0;
	struct stat status;

	if (fstat(file->fd, &status))
		return;
	if (file->nr_growth)
		known = file->growth[file->nr_growth - 1].size;
	/* A file that has shrunk was written anew. */
	if ((uint64_t)status.st_size < known)
		file->nr_growth = 0;
	if (!file->nr_growth || (uint64_t)status.st_size > known)
		*APPEND(file->growth, file->nr_growth) =
			(struct growth){ status.st_size, file->last_look, now_ns() };
	file->last_look = before;
}

static struct reader begin(const struct jit_file *file, struct symbols *symbols)
{
	struct reader reader = { .file = file, .symbols = symbols };
	struct stat status;
	int fd = dup(file->fd);

	if (fd < 0 || fstat(fd, &status))
		fail(EXIT_TROUBLE, "cannot read %s: %m", printable(file->path));
	reader.size = file->nr_growth ? file->growth[file->nr_growth - 1].size :
					(uint64_t)status.st_size;
	reader.stream = allocated(fdopen(fd, "r"));
	rewind(reader.stream);
	return reader;
}

static void end(struct reader *reader)
{
	const char *path = printable(reader->file->path);

	if (ferror(reader->stream))
		warn("cannot read %s", path);
	if (reader->count > MAX_JIT_SYMBOLS)
		warnx("%s has more than %d symbols, so none is used", path, MAX_JIT_SYMBOLS);
	fclose(reader->stream);
}

/* With a @time of 0, the symbol is dated by when it reached the file. */
static void add(struct reader *reader, uint64_t start, uint64_t length, uint64_t time,
		const char *name)
{
	const struct jit_file *file = reader->file;
	uint64_t earliest = time;

	/* What is left out may have replaced any of the others, so it hides them all. */
	if (++reader->count > MAX_JIT_SYMBOLS) {
		reader->symbols->all.count -= MAX_JIT_SYMBOLS;
		reader->size = 0;
		return;
	}
	while (reader->growth + 1 < file->nr_growth &&
	       file->growth[reader->growth].size < reader->offset)
		reader->growth++;
	if (!time && file->nr_growth) {
		earliest = file->growth[reader->growth].after;
		time = file->growth[reader->growth].by;
	}
	symbols_add(reader->symbols, start, length, time, name)->earliest = earliest;
}

/* Returns the character that ended the line, or EOF. */
static int read_map_line(struct reader *reader, char *line)
{
	size_t length = 0;
	int next;

	for (;;) {
		next = reader->offset < reader->size ? getc_unlocked(reader->stream) : EOF;
		reader->offset += next != EOF;
		if (next == EOF || next == '\n' || next == '\r')
			break;
		if (length < MAX_LINE)
			line[length++] = next;
	}
	line[length] = '\0';
	return next;
}

/* Returns false if the line is neither a symbol nor blank. */
static bool add_map_line(struct reader *reader, char *line)
{
	uint64_t start, length;

	if (!*trim(line))
		return true;
	if (!take_hex(&line, &start) || !take_hex(&line, &length))
		return false;
	line[strnlen(line, MAX_JIT_NAME)] = '\0';
	add(reader, start, length, 0, intern(line));
	return true;
}

void jit_read_map(const struct jit_file *file, struct symbols *symbols)
{
	struct reader reader = begin(file, symbols);
	size_t number = 1, first_bad = 0;
	char line[MAX_LINE + 1];
	int last;

	do {
		last = read_map_line(&reader, line);
		if (!add_map_line(&reader, line + byte_order_mark(line)) && !first_bad)
			first_bad = number;
		number += last == '\n';
	} while (last != EOF);
	if (first_bad)
		warnx("%s:%zu: passing over lines that are not START LENGTH NAME",
		      printable(file->path), first_bad);
	end(&reader);
}

struct dump {
	struct reader reader;
	bool has_times;
	struct hash names;	/* by the code's number */
};

/* A time that is yet to come is from another clock. */
static uint64_t time_of(const struct dump *dump, const struct dump_record *record)
{
	return dump->has_times && record->time <= dump->reader.file->last_look ? record->time : 0;
}

static const char **name_of(struct dump *dump, uint64_t number)
{
	return hash_obtain(&dump->names, KEY(number, 0), sizeof(const char *));
}

static bool read_load(struct dump *dump, const struct dump_record *record)
{
	size_t size = record->size - sizeof(*record), length;
	FILE *stream = dump->reader.stream;
	char name[MAX_JIT_NAME + 1];
	struct dump_load load;

	if (size <= sizeof(load) || !fread(&load, sizeof(load), 1, stream))
		return false;
	length = fread(name, 1, MIN(size - sizeof(load), MAX_JIT_NAME), stream);
	name[length] = '\0';
	*name_of(dump, load.number) = intern(name);
	add(&dump->reader, load.address, load.length, time_of(dump, record), intern(name));
	return true;
}

static bool read_move(struct dump *dump, const struct dump_record *record)
{
	struct dump_move move;

	if (record->size < sizeof(*record) + sizeof(move) ||
	    !fread(&move, sizeof(move), 1, dump->reader.stream))
		return false;
	if (*name_of(dump, move.number))
		add(&dump->reader, move.address, move.length, time_of(dump, record),
		    *name_of(dump, move.number));
	return true;
}

/* Returns false at a record that is damaged. One that is still being written is the end. */
static bool read_records(struct dump *dump)
{
	struct reader *reader = &dump->reader;
	struct dump_record record;

	while (!fseeko(reader->stream, reader->offset, SEEK_SET) &&
	       fread(&record, sizeof(record), 1, reader->stream) &&
	       reader->offset + record.size <= reader->size) {
		if (record.size < sizeof(record))
			return false;
		reader->offset += record.size;
		if ((record.type == DUMP_LOAD && !read_load(dump, &record)) ||
		    (record.type == DUMP_MOVE && !read_move(dump, &record)))
			return false;
	}
	return true;
}

void jit_read_dump(const struct jit_file *file, struct symbols *symbols)
{
	struct dump dump = { .reader = begin(file, symbols) };
	const char *path = printable(file->path);
	struct dump_header header;

	if (!fread(&header, sizeof(header), 1, dump.reader.stream)) {
		warnx("%s is empty; its runtime may write it only when it exits", path);
	} else if (header.magic != DUMP_MAGIC || header.version != DUMP_VERSION ||
		   header.size < sizeof(header)) {
		warnx("%s is not a jitdump file of version %d", path, DUMP_VERSION);
	} else {
		dump.has_times = !(header.flags & DUMP_TSC);
		dump.reader.offset = header.size;
		if (!read_records(&dump))
			warnx("%s is damaged at offset %#" PRIx64 "; later code goes unnamed", path,
			      dump.reader.offset);
	}
	end(&dump.reader);
}
