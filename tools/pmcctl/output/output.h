/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where results go, and their three forms. Machine output never follows the locale. */
#ifndef PMCCTL_OUTPUT_H
#define PMCCTL_OUTPUT_H

#include <stdio.h>

#include "util/util.h"

enum form { FORM_TABLE, FORM_CSV, FORM_JSON };

struct output {
	enum form form;
	const char *separator;	/* of CSV fields */
	const char *path;	/* NULL for the command's usual stream; "-" for standard output */
	bool append;
	FILE *file;
	bool in_record;		/* a CSV field has been written on this line */
};

/* For a command's getopt_long() tables. Its own long-only options start at OPTION_OWN. */
enum { OPTION_APPEND = 256, OPTION_OWN = 512 };
#define OUTPUT_LETTERS "x:jo:"
#define OUTPUT_OPTIONS						\
	{ "field-separator", required_argument, NULL, 'x' },	\
	{ "json", no_argument, NULL, 'j' },			\
	{ "json-output", no_argument, NULL, 'j' },		\
	{ "output", required_argument, NULL, 'o' },		\
	{ "append", no_argument, NULL, OPTION_APPEND }
#define OUTPUT_HELP								\
	"  -x, --field-separator SEP  write CSV\n"				\
	"  -j, --json                 write JSON\n"				\
	"  -o, --output FILE          write to FILE; with --append, at its end\n"

/* Returns false for an option that is not one of these. */
bool output_option(struct output *output, int option, const char *argument);
void output_open(struct output *output, int usual_descriptor);
/* Ends pmcctl if anything could not be written. */
void output_flush(struct output *output);

#endif
