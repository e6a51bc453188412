// SPDX-License-Identifier: MIT
/* Writing a profile. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../descriptor.h"
#include "../error.h"
#include "record.h"

/* This does its own buffering. With stdio, a forked child would write the buffer again at exit. */
struct pmc_writer {
	int fd;
	int error;		/* of the first write that failed */
	unsigned int quality;
	uint64_t checksum;
	size_t used;
	char pending[2 * PMC_MAX_RECORD_SIZE] __attribute__((__aligned__(CELL_SIZE)));
	union record_buffer scratch;
	char path[];
};

static int check_error(const struct pmc_writer *writer)
{
	if (!writer->error)
		return 0;
	return pmc__fail(writer->error, PMC_REASON_SYSTEM, "cannot write %s: %s", writer->path,
			 strerror(writer->error));
}

struct pmc_writer *pmc_writer_open(const char *path)
{
	struct pmc_writer *writer = calloc(1, sizeof(*writer) + strlen(path) + 1);

	if (!writer) {
		no_memory();
		return NULL;
	}
	memcpy(writer->path, path, strlen(path));
	/* Only the owner may read it: a profile reveals addresses, including the kernel's. */
	writer->fd = pmc__open(path, O_WRONLY | O_CREAT | O_TRUNC);
	if (writer->fd < 0) {
		writer->error = errno;
		check_error(writer);
		free(writer);
		return NULL;
	}
	memcpy(writer->pending, &pmc__file_header, sizeof(pmc__file_header));
	writer->used = sizeof(pmc__file_header);
	return writer;
}

int pmc_writer_flush(struct pmc_writer *writer)
{
	size_t done = 0;

	while (done < writer->used && !writer->error) {
		ssize_t written = write(writer->fd, writer->pending + done, writer->used - done);

		if (written >= 0)
			done += written;
		else if (errno != EINTR)
			writer->error = errno;
	}
	writer->used = 0;
	return check_error(writer);
}

static int append(struct pmc_writer *writer, const struct pmc_record *record)
{
	struct pmc_record *copy;

	if (writer->used + record->size > sizeof(writer->pending))
		pmc_writer_flush(writer);
	copy = memcpy(writer->pending + writer->used, record, record->size);
	writer->used += record->size;
	writer->quality |= record->flags & PMC_RECORD_QUALITY;
	copy->flags |= writer->quality;
	writer->checksum = pmc__record_checksum(writer->checksum, copy);
	return check_error(writer);
}

int pmc_writer_add(struct pmc_writer *writer, const struct pmc_record *record)
{
	if (pmc__record_check(record))
		return -1;
	if (record->tag == PMC_TAG_END)
		return misuse("only pmc_writer_close() can end a profile");
	return append(writer, record);
}

int pmc_writer_add_text(struct pmc_writer *writer, const struct pmc_record *record,
			const char *text)
{
	if (pmc__record_with_text(&writer->scratch, record, text))
		return -1;
	return pmc_writer_add(writer, &writer->scratch.record);
}

int pmc_writer_close(struct pmc_writer *writer)
{
	defer_cancellation();
	struct pmc_record_end end = { .head = { .tag = PMC_TAG_END, .size = sizeof(end) } };
	int result;

	if (!writer)
		return 0;
	end.head.time = pmc__record_time();
	end.checksum = writer->checksum;
	append(writer, &end.head);
	pmc_writer_flush(writer);
	if (close(writer->fd) && !writer->error)
		writer->error = errno;
	result = check_error(writer);
	free(writer);
	return result;
}
