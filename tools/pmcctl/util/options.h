/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading a command line. Every mistake ends pmcctl with a usage error. */
#ifndef PMCCTL_OPTIONS_H
#define PMCCTL_OPTIONS_H

#include <getopt.h>

#include "util/util.h"

/* An option that perf's command of the same name has, and pmcctl's does not. */
struct lacking_option {
	int letter;		/* or 0 */
	const char *name;	/* without its dashes */
	const char *advice;	/* a clause that says what to type instead */
};

struct syntax {
	const char *help;		/* printed for -h and --help */
	const char *letters;		/* as for getopt_long(); start with '+' to take a command */
	const struct option *options;
	const struct lacking_option *lacking;	/* ends with a NULL name; or is NULL */
};

/* Gives the next valid option, with optarg set, or -1 with optind at the first operand. */
int next_option(int argc, char **argv, const struct syntax *syntax);
/* After the options, fails if more than this many operands follow. */
void limit_operands(int argc, char **argv, int most);
/* A whole decimal number; 'option' names it in the error. */
long parse_number(const char *option, const char *text, long least, long most);
/* The number of a descriptor, which must be open. */
int parse_descriptor(const char *option, const char *text);

#endif
