// SPDX-License-Identifier: MIT
/* Reading a profile. The file is untrusted, so each record is checked. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "record.h"

struct pmc_reader {
	FILE *file;
	uint64_t first;		/* the offset of the first record */
	uint64_t offset;	/* and of the one in @buffer */
	size_t filled;		/* bytes of it that have been read */
	bool delivered;
	uint64_t checksum;	/* of the records before it */
	union record_buffer buffer;
	char stream_buffer[1 << 16];
	char path[];
};

static int fail_to_read(const struct pmc_reader *reader)
{
	return pmc__fail(errno, PMC_REASON_SYSTEM, "cannot read %s: %m", reader->path);
}

static int damaged(const struct pmc_reader *reader, const char *defect)
{
	return pmc__fail(EBADMSG, PMC_REASON_DAMAGED,
			"%s is damaged: the record at offset %#" PRIx64 " %s",
			reader->path, reader->offset, defect);
}

/* What was read stays in the buffer, so a call that failed can be made again. */
static int fill(struct pmc_reader *reader, size_t size)
{
	if (reader->filled < size) {
		clearerr_unlocked(reader->file);
		reader->filled += fread_unlocked(reader->buffer.bytes + reader->filled, 1,
						 size - reader->filled, reader->file);
	}
	if (reader->filled >= size)
		return 0;
	if (ferror(reader->file))
		return fail_to_read(reader);
	return pmc__fail(ENODATA, PMC_REASON_TRUNCATED,
			"%s is truncated: it is whole only up to offset %#" PRIx64,
			reader->path, reader->offset);
}

static void start_at_first(struct pmc_reader *reader)
{
	reader->offset = reader->first;
	reader->filled = 0;
	reader->delivered = false;
	reader->checksum = 0;
}

static int read_header(struct pmc_reader *reader)
{
	struct pmc_file_header header;
	int result = fill(reader, sizeof(header));

	if (ferror(reader->file))
		return -1;
	memcpy(&header, reader->buffer.bytes, sizeof(header));
	if (memcmp(header.magic, PMC_FILE_MAGIC, sizeof(header.magic)))
		return pmc__fail(EBADMSG, PMC_REASON_NOT_A_PROFILE, "%s is %s", reader->path,
				reader->filled ? "not a pmc profile" : "empty");
	if (result)
		return -1;
	if (header.version > PMC_FILE_VERSION)
		return pmc__fail(EPROTONOSUPPORT, PMC_REASON_NEWER_PROFILE,
				"%s is a profile of version %u; it needs a newer pmc",
				reader->path, header.version);
	if (!header.version || header.size < sizeof(header) || header.size % CELL_SIZE ||
	    header.size > sizeof(reader->buffer))
		return pmc__fail(EBADMSG, PMC_REASON_DAMAGED, "%s is damaged: its header is wrong",
				reader->path);
	reader->first = header.size;
	return fill(reader, header.size);
}

struct pmc_reader *pmc_reader_open(const char *path)
{
	defer_cancellation();
	struct pmc_reader *reader = calloc(1, sizeof(*reader) + strlen(path) + 1);

	if (!reader) {
		no_memory();
		return NULL;
	}
	memcpy(reader->path, path, strlen(path));
	reader->file = fopen(path, "re");
	if (!reader->file) {
		fail_to_read(reader);
		free(reader);
		return NULL;
	}
	setvbuf(reader->file, reader->stream_buffer, _IOFBF, sizeof(reader->stream_buffer));
	if (read_header(reader)) {
		pmc_reader_close(reader);
		return NULL;
	}
	start_at_first(reader);
	return reader;
}

static int check_end(struct pmc_reader *reader)
{
	const struct pmc_record_end *end = (const struct pmc_record_end *)&reader->buffer;

	if (end->checksum && end->checksum != reader->checksum)
		return pmc__fail(EBADMSG, PMC_REASON_DAMAGED,
				"%s is damaged: its records do not match their checksum",
				reader->path);
	if (ungetc(getc(reader->file), reader->file) != EOF)
		return damaged(reader, "ends the profile, but more follows");
	return 0;
}

int pmc_reader_next(struct pmc_reader *reader, const struct pmc_record **record)
{
	const struct pmc_record *next = &reader->buffer.record;
	const char *defect;

	if (reader->delivered) {
		if (next->tag == PMC_TAG_END)
			return 0;
		reader->checksum = pmc__record_checksum(reader->checksum, next);
		reader->offset += next->size;
		reader->filled = 0;
		reader->delivered = false;
	}
	if (fill(reader, sizeof(*next)))
		return -1;
	/* Check the size before reading the rest, so that damage is not reported as truncation. */
	defect = pmc__header_defect(next);
	if (!defect && fill(reader, next->size))
		return -1;
	defect = pmc__record_defect(next);
	if (defect)
		return damaged(reader, defect);
	if (next->tag == PMC_TAG_END && check_end(reader))
		return -1;
	reader->delivered = true;
	*record = next;
	return 1;
}

uint64_t pmc_reader_offset(const struct pmc_reader *reader)
{
	return reader->offset;
}

int pmc_reader_rewind(struct pmc_reader *reader)
{
	if (fseeko(reader->file, reader->first, SEEK_SET))
		return pmc__fail(errno, PMC_REASON_SYSTEM, "cannot read %s twice: %m",
				 reader->path);
	start_at_first(reader);
	return 0;
}

void pmc_reader_close(struct pmc_reader *reader)
{
	defer_cancellation();
	int error = errno;

	if (reader)
		fclose(reader->file);
	free(reader);
	errno = error;
}
