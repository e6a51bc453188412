// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * event-data FOLDER SOURCE OUTPUT
 *
 * Make libpmc's file of event data from FOLDER, which is tools/perf/pmu-events/arch/x86 in a Linux
 * tree. SOURCE names that tree in messages. lib/events/datafile.h describes the result.
 */
#include <err.h>
#include <regex.h>
#include <stdlib.h>

#include "list.h"

#define MAX_FAMILY	0x3f
#define MAX_MODEL	0xff
#define ALL_STEPPINGS	0xffff

struct generator {
	const char *folder;
	FILE *file;
	struct data_cpu *cpus;
	size_t nr_cpus;
};

/* A row of mapfile.csv, whose pattern is over VENDOR-FAMILY-MODEL, with or without -STEPPING. */
struct row {
	regex_t pattern;
	bool has_stepping;
	struct data_cpu cpu;
};

static bool matches(const struct row *row, const char *id)
{
	return !regexec(&row->pattern, id, 0, NULL, 0);
}

/* As in perf, the family is in decimal, and the model and stepping are in hex. */
static uint16_t matching_steppings(const struct row *row, unsigned int family, unsigned int model)
{
	uint16_t steppings = 0;
	char id[64];
	int length = sprintf(id, "%.*s-%u-%X", VENDOR_LENGTH, row->cpu.vendor, family, model);

	if (matches(row, id))
		return ALL_STEPPINGS;
	for (unsigned int stepping = 0; row->has_stepping && stepping < NR_STEPPINGS; stepping++) {
		sprintf(id + length, "-%X", stepping);
		steppings |= matches(row, id) << stepping;
	}
	return steppings;
}

static void add_family(struct generator *generator, const struct row *row, unsigned int family)
{
	uint16_t previous = 0;

	for (unsigned int model = 0; model <= MAX_MODEL; model++) {
		uint16_t steppings = matching_steppings(row, family, model);
		struct data_cpu cpu = row->cpu;

		if (steppings && steppings != previous) {
			cpu.family = family;
			cpu.first_model = model;
			cpu.steppings = steppings;
			generator->cpus = allocated(reallocarray(generator->cpus,
								 generator->nr_cpus + 1,
								 sizeof(cpu)));
			generator->cpus[generator->nr_cpus++] = cpu;
		}
		if (steppings)
			generator->cpus[generator->nr_cpus - 1].last_model = model;
		previous = steppings;
	}
}

/* Dashes within brackets are ranges. */
static unsigned int count_fields(const char *pattern)
{
	unsigned int fields = 1, depth = 0;

	for (; *pattern; pattern++) {
		depth += (*pattern == '[') - (*pattern == ']');
		fields += *pattern == '-' && !depth;
	}
	return fields;
}

/* The patterns are expanded here, so that libpmc has none to compile. */
static void add_row(struct generator *generator, const char *pattern, const char *name)
{
	char *whole = format("^(%s)$", pattern), *folder = format("%s/%s", generator->folder, name);
	struct row row = { .has_stepping = count_fields(pattern) > 3 };
	size_t before = generator->nr_cpus;

	if (strcspn(pattern, "-") != VENDOR_LENGTH ||
	    regcomp(&row.pattern, whole, REG_EXTENDED | REG_NOSUB))
		errx(EXIT_FAILURE, "'%s' in mapfile.csv is not a pattern for CPUs", pattern);
	memcpy(row.cpu.vendor, pattern, VENDOR_LENGTH);
	write_list(folder, generator->file, row.cpu.parts);
	for (unsigned int family = 0; family <= MAX_FAMILY; family++)
		add_family(generator, &row, family);
	if (generator->nr_cpus == before)
		errx(EXIT_FAILURE, "'%s' in mapfile.csv matches no CPU", pattern);
	regfree(&row.pattern);
	free(folder);
	free(whole);
}

/* After the heading, each line is PATTERN,VERSION,FOLDER,TYPE. */
static void add_rows(struct generator *generator)
{
	char *path = format("%s/mapfile.csv", generator->folder), *line = NULL;
	FILE *map = fopen(path, "re");
	size_t size;

	if (!map)
		err(EXIT_FAILURE, "cannot read %s", path);
	for (unsigned int number = 1; getline(&line, &size, map) >= 0; number++) {
		char *rest = line, *pattern, *name;

		if (number == 1 || strchr("#\r\n", *line))
			continue;
		pattern = strsep(&rest, ",");
		strsep(&rest, ",");
		name = strsep(&rest, ",");
		if (!rest)
			errx(EXIT_FAILURE, "%s:%u: this line lacks its four fields", path, number);
		add_row(generator, pattern, name);
	}
	if (!generator->nr_cpus)
		errx(EXIT_FAILURE, "%s names no CPU", path);
	fclose(map);
	free(line);
	free(path);
}

static struct data_part write_cpus(struct generator *generator)
{
	struct draft draft;

	draft_init(&draft, generator->nr_cpus, sizeof(*generator->cpus));
	for (size_t i = 0; i < generator->nr_cpus; i++)
		draft_record(&draft, i, &generator->cpus[i], sizeof(*generator->cpus));
	free(generator->cpus);
	return draft_write(&draft, generator->file);
}

int main(int argc, char **argv)
{
	struct data_header header = { .version = DATA_VERSION };
	struct generator generator = {};

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: %s FOLDER SOURCE OUTPUT", argv[0]);
	generator.folder = argv[1];
	generator.file = fopen(argv[3], "we");
	if (!generator.file || fseek(generator.file, sizeof(header), SEEK_SET))
		err(EXIT_FAILURE, "cannot write %s", argv[3]);
	add_rows(&generator);

	memcpy(header.magic, DATA_MAGIC, sizeof(header.magic));
	snprintf(header.source, sizeof(header.source), "%s", argv[2]);
	header.cpus = write_cpus(&generator);
	if (fseek(generator.file, 0, SEEK_SET) ||
	    !fwrite(&header, sizeof(header), 1, generator.file) ||
	    ferror(generator.file) || fclose(generator.file))
		err(EXIT_FAILURE, "cannot write %s", argv[3]);
	return EXIT_SUCCESS;
}
