// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../version.h"
#include "cmd/commands.h"
#include "cmd/perf.h"
#include "util/util.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "info", info_main, "describe this machine's counters" },
	{ "list", list_main, "list and search events and metrics" },
	{ "check", check_main, "test whether this machine's counts can be trusted" },
	{ "stat", stat_main, "count a command, running processes or CPUs" },
	{ "start", start_main, "leave a named set counting in the background" },
	{ "show", show_main, "print named sets, also for Prometheus, and leave them counting" },
	{ "stop", stop_main, "print a named set's totals and remove it" },
	{ "compare", compare_main, "compare commands with each other or with a baseline" },
	{ "calibrate", calibrate_main, "measure the clocks and the cost of reading" },
	{ "record", record_main, "sample a command, running processes or CPUs into a profile" },
	{ "report", report_main, "show where a profile's samples fell" },
	{ "dump", dump_main, "print a profile's records" },
};

static int usage(FILE *file, int status)
{
	fputs("Usage: pmcctl COMMAND [OPTION]...\n"
	      "       pmcctl --version\n\n", file);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(file, "  %-11s%s\n", commands[i].name, commands[i].summary);
	fputs("\n'pmcctl COMMAND --help' lists a command's options.\n", file);
	return status;
}

static int run(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	fail(EXIT_USAGE, "there is no command '%s'; %s", argv[0],
	     perf_command_advice(argv[0]) ?: "'pmcctl --help' lists them");
}

/*
 * If a standard descriptor is closed, the next file to be opened gets its number, and messages
 * land in that file. The stand-ins can be neither read nor written, and no command inherits them.
 */
static void reserve_standard_descriptors(void)
{
	for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
		if (fcntl(descriptor, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) < 0)
			fail(EXIT_TROUBLE, "cannot reserve descriptor %d: %m", descriptor);
}

int main(int argc, char **argv)
{
	reserve_standard_descriptors();
	if (argc < 2)
		return usage(stderr, EXIT_USAGE);
	if (!strcmp(argv[1], "--version")) {
		puts("pmcctl " PMC_VERSION);
		return EXIT_SUCCESS;
	}
	if (strcmp(argv[1], "help") && strcmp(argv[1], "--help") && strcmp(argv[1], "-h"))
		return run(argc - 1, argv + 1);
	if (argc > 2)
		return run(2, (char *[]){ argv[2], "--help", NULL });
	return usage(stdout, EXIT_SUCCESS);
}
