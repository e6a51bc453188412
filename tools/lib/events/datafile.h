/* SPDX-License-Identifier: MIT */
/*
 * The file of event data, which tools/event-data makes from perf's lists.
 *
 * After the header come parts. A part is an array of records followed by their strings, and
 * a record names a string by its offset in the part. A reader needs only the part that lists
 * the CPUs, and then one part of its own CPU. Numbers are little-endian.
 */
#ifndef LIBPMC_DATAFILE_H
#define LIBPMC_DATAFILE_H

#include <string.h>

#include "../util.h"

#define DATA_MAGIC	"PMCEVNT\n"
#define DATA_VERSION	1
#define MAX_PART_SIZE	(16 << 20)

#define VENDOR_LENGTH	12	/* of CPUID's string, which has no NUL */
#define NR_STEPPINGS	16

/* perf's names for the counters of a CPU's cores. */
enum core_pmu { PMU_CPU, PMU_CORE, PMU_ATOM, PMU_LOW_POWER, NR_PMUS };

#define PMU_NAMES	{ "cpu", "cpu_core", "cpu_atom", "cpu_lowpower" }

enum part_kind { PART_EVENTS, PART_UNCORE, PART_METRICS, NR_PART_KINDS };

struct data_part {
	uint32_t offset;
	uint32_t size;		/* a multiple of 8; the last byte is NUL */
	uint32_t count;
	uint32_t checksum;
};

struct data_header {
	char magic[8];
	uint32_t version;
	uint32_t padding;
	char source[32];	/* as "Linux 7.3.8" */
	struct data_part cpus;
};

/* The first that matches holds. */
struct data_cpu {
	char vendor[VENDOR_LENGTH];
	uint32_t family;
	uint8_t first_model, last_model;
	uint16_t steppings;	/* a bit for each */
	struct data_part parts[NR_PART_KINDS];
};

#define DATA_FIXED	(1U << 0)	/* listed for a fixed counter */
#define DATA_LATENCY	(1U << 1)	/* its second register is the load-latency threshold */

/* In the order of their names, then of their PMUs. */
struct data_event {
	uint64_t select;
	uint64_t extra;
	uint32_t name;
	uint32_t description;
	uint32_t counters;	/* 0 if every general counter will do */
	uint16_t pmu;
	uint16_t flags;
};

/* Only the name is kept, to tell it from a typing mistake. */
struct data_uncore {
	uint32_t name;
};

enum metric_text {
	METRIC_NAME,
	METRIC_EXPRESSION,
	METRIC_THRESHOLD,
	METRIC_GROUPS,
	METRIC_DESCRIPTION,
	METRIC_UNIT,
	NR_METRIC_TEXTS
};

struct data_metric {
	double scale;
	uint32_t texts[NR_METRIC_TEXTS];
	uint32_t pmu;
	uint32_t padding;
};

/* This guards against damage, which could otherwise turn one event's code into another's. */
static inline uint32_t data_checksum(const char *bytes, size_t size)
{
	uint64_t sum = size, word;

	for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, bytes + at, sizeof(word));
		sum = (sum ^ word) * 0x9e3779b97f4a7c15;
		sum ^= sum >> 32;
	}
	return sum;
}

struct cpu_id {
	char vendor[VENDOR_LENGTH];
	unsigned int family, model, stepping;
};

/* A part in memory, with every offset and number in its records checked. Free it with free(). */
struct part {
	size_t count;
	char bytes[];
};

/*
 * Returns 0 or a negated errno: ENODEV if the file has no list for @cpu, EPROTO if its format is
 * another version's, E2BIG if a part exceeds MAX_PART_SIZE, and EBADMSG if it is damaged.
 * With ENODEV, @header is valid.
 */
int pmc__read_part(const char *path, const struct cpu_id *cpu, enum part_kind kind,
		   struct data_header *header, struct part **part);

/* location.c */
const char *pmc__data_path(void);

#endif /* LIBPMC_DATAFILE_H */
