// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "output/output.h"
#include "profile/profile.h"
#include "util/events.h"
#include "util/options.h"

static const struct syntax syntax = {
	.help = "Usage: pmcctl dump [-i FILE]\n"
		"Print each record of a profile: offset, site, type, trap state, flags and cells.\n\n"
		INPUT_HELP,
	.letters = "i:",
	.options = (const struct option[]){ INPUT_OPTION, {} },
};

int dump_main(int argc, char **argv)
{
	const struct pmc_record *record;
	struct profile_summary summary = {};
	struct output output = {};
	struct pmc_reader *reader;
	const char *path = NULL;

	while (next_option(argc, argv, &syntax) != -1)
		path = optarg;
	reader = checked_object(pmc_reader_open(profile_path(path, argc, argv)));
	output_open(&output, STDOUT_FILENO);
	while (!ferror(output.file) && (record = next_record(reader, &summary))) {
		char *line = allocated(pmc_record_format(record));

		fprintf(output.file, "0x%06" PRIx64 " %s\n", pmc_reader_offset(reader), line);
		free(line);
	}
	output_flush(&output);
	if (summary.truncation)
		warnx("%s", summary.truncation);
	pmc_reader_close(reader);
	return EXIT_SUCCESS;
}
