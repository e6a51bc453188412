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

/* @word is "-X", "--NAME" or "--NAME=VALUE". */
static bool is_option(const struct lacking_option *option, const char *word)
{
	size_t length = strcspn(word + 2, "=");

	if (word[1] != '-')
		return word[1] == option->letter;
	return length == strlen(option->name) && !strncmp(word + 2, option->name, length);
}

static _Noreturn void fail_unknown(const struct syntax *syntax, const char *command,
				   const char *word)
{
	const struct lacking_option *option;

	for (option = syntax->lacking; option && option->name; option++)
		if (is_option(option, word))
			fail(EXIT_USAGE, "%s is not an option of %s; %s", word, command,
			     option->advice);
	fail(EXIT_USAGE, "%s is not an option of %s; see 'pmcctl %s --help'", word, command,
	     command);
}

int next_option(int argc, char **argv, const struct syntax *syntax)
{
	int before = optind, option;
	const char *word;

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
	/* In the middle of "-Gname", optind has not moved, and the word is the one before it. */
	if (optopt && (optind == before || strncmp(word, "--", 2)))
		word = format("-%c", optopt);
	fail_unknown(syntax, argv[0], word);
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
