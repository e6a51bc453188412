// SPDX-License-Identifier: MIT
/*
 * Reading the file of event data, which is not trusted. It is read and not mapped, so that
 * neither a later change to it nor SIGBUS can reach the program.
 */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "../descriptor.h"
#include "datafile.h"
#include "events.h"

struct record_type {
	size_t size;
	bool (*is_valid)(const void *record, size_t part_size);
};

static bool is_event(const void *record, size_t part_size)
{
	const struct data_event *event = record;

	return event->name < part_size && event->description < part_size &&
	       event->pmu < NR_PMUS && !(event->select & ~ALLOWED_BITS);
}

static bool is_uncore(const void *record, size_t part_size)
{
	const struct data_uncore *uncore = record;

	return uncore->name < part_size;
}

static bool is_metric(const void *record, size_t part_size)
{
	const struct data_metric *metric = record;

	for (int text = 0; text < NR_METRIC_TEXTS; text++)
		if (metric->texts[text] >= part_size)
			return false;
	return metric->pmu < NR_PMUS && isfinite(metric->scale);
}

static const struct record_type cpu_type = { sizeof(struct data_cpu), NULL };
static const struct record_type record_types[NR_PART_KINDS] = {
	[PART_EVENTS] = { sizeof(struct data_event), is_event },
	[PART_UNCORE] = { sizeof(struct data_uncore), is_uncore },
	[PART_METRICS] = { sizeof(struct data_metric), is_metric },
};

static int read_at(int fd, void *buffer, size_t size, off_t offset)
{
	ssize_t got = pread(fd, buffer, size, offset);

	return got < 0 ? -errno : (size_t)got < size ? -EBADMSG : 0;
}

static int check_part(const struct data_part *place, const struct record_type *type,
		      const char *bytes)
{
	if (bytes[place->size - 1] || data_checksum(bytes, place->size) != place->checksum)
		return -EBADMSG;
	for (size_t i = 0; type->is_valid && i < place->count; i++)
		if (!type->is_valid(bytes + i * type->size, place->size))
			return -EBADMSG;
	return 0;
}

static int read_part(int fd, const struct data_part *place, const struct record_type *type,
		     struct part **result)
{
	struct part *part;
	int error;

	if (place->size > MAX_PART_SIZE)
		return -E2BIG;
	if (!place->size || place->size % sizeof(uint64_t) ||
	    place->count > place->size / type->size)
		return -EBADMSG;
	part = malloc(sizeof(*part) + place->size);
	if (!part)
		return -ENOMEM;
	part->count = place->count;
	error = read_at(fd, part->bytes, place->size, place->offset) ?:
		check_part(place, type, part->bytes);
	if (error)
		free(part);
	else
		*result = part;
	return error;
}

static int read_header(int fd, struct data_header *header)
{
	int error = read_at(fd, header, sizeof(*header), 0);

	if (error)
		return error;
	if (memcmp(header->magic, DATA_MAGIC, sizeof(header->magic)))
		return -EBADMSG;
	header->source[sizeof(header->source) - 1] = '\0';
	return header->version == DATA_VERSION ? 0 : -EPROTO;
}

static bool is_for(const struct data_cpu *listed, const struct cpu_id *cpu)
{
	return !memcmp(listed->vendor, cpu->vendor, VENDOR_LENGTH) &&
	       listed->family == cpu->family && listed->first_model <= cpu->model &&
	       cpu->model <= listed->last_model &&
	       listed->steppings & 1U << cpu->stepping % NR_STEPPINGS;
}

static int read_cpus_part(int fd, const struct part *cpus, const struct cpu_id *cpu,
			  enum part_kind kind, struct part **part)
{
	const struct data_cpu *listed = (const void *)cpus->bytes;

	for (size_t i = 0; i < cpus->count; i++)
		if (is_for(&listed[i], cpu))
			return read_part(fd, &listed[i].parts[kind], &record_types[kind], part);
	return -ENODEV;
}

int pmc__read_part(const char *path, const struct cpu_id *cpu, enum part_kind kind,
		   struct data_header *header, struct part **part)
{
	defer_cancellation();
	int fd = pmc__open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
	struct part *cpus = NULL;
	int error;

	if (fd < 0)
		return -errno;
	error = read_header(fd, header) ?: read_part(fd, &header->cpus, &cpu_type, &cpus) ?:
		read_cpus_part(fd, cpus, cpu, kind, part);
	free(cpus);
	pmc__close(fd);
	return error;
}
