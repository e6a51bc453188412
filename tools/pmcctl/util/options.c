// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/options.h"

static bool needs_argument(const struct syntax *syntax, int value)
{
	for (const struct option *option = syntax->options; option->name; option++)
		if (option->val == value)
			return option->has_arg == required_argument;
	return false;
}

int next_option(int argc, char **argv, const struct syntax *syntax)
{
	const char *word;
	int option;

	opterr = 0;
	option = getopt_long(argc, argv, syntax->letters, syntax->options, NULL);
	if (option != '?')
		return option;
	word = argv[optind - 1];
	if (optopt == 'h' || (!optopt && !strcmp(word, "--help"))) {
		fputs(syntax->help, stdout);
		exit(EXIT_SUCCESS);
	}
	if (needs_argument(syntax, optopt) && optind == argc)
		fail(EXIT_USAGE, "%s needs an argument; see 'pmcctl %s --help'", word, argv[0]);
	if (optopt && strncmp(word, "--", 2))
		word = format("-%c", optopt);
	fail(EXIT_USAGE, "%s is not an option of %s; see 'pmcctl %s --help'", word, argv[0],
	     argv[0]);
}

void limit_operands(int argc, char **argv, int most)
{
	if (argc - optind > most)
		fail(EXIT_USAGE, "unexpected argument '%s'; see 'pmcctl %s --help'",
		     argv[optind + most], argv[0]);
}

long parse_number(const char *option, const char *text, long least, long most)
{
	long number;
	char *end;

	errno = 0;
	number = strtol(text, &end, 10);
	if (errno || end == text || end[strspn(end, " \t\r\n")] || number < least || number > most)
		fail(EXIT_USAGE, "%s takes a whole number from %ld to %ld, not '%s'", option, least,
		     most, text);
	return number;
}

int parse_descriptor(const char *option, const char *text)
{
	int descriptor = parse_number(option, text, 0, INT_MAX);
	int flags = fcntl(descriptor, F_GETFD);

	/* One that closes on exec was not inherited, so it is pmcctl's own. */
	if (flags < 0 || flags & FD_CLOEXEC)
		fail(EXIT_USAGE, "descriptor %d of %s is not open", descriptor, option);
	return descriptor;
}
