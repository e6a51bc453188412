/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where results go, and their forms. Machine output never follows the locale. */
#ifndef PMCCTL_OUTPUT_H
#define PMCCTL_OUTPUT_H

#include <stdio.h>

#include "output/json.h"
#include "util/statistics.h"
#include "util/util.h"

enum form { FORM_PEOPLE, FORM_CSV, FORM_JSON, FORM_MARKDOWN };

struct output {
	enum form form;
	const char *separator;	/* of CSV fields */
	const char *path;	/* NULL for the command's usual stream; "-" for standard output */
	bool append;
	bool plain_numbers;	/* people see no commas between the thousands */
	FILE *file;
	bool in_record;		/* a CSV field has been written on this line */
	json_object *document;	/* see output_document() */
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

static inline bool is_for_people(const struct output *output)
{
	return output->form == FORM_PEOPLE || output->form == FORM_MARKDOWN;
}

/* Returns false for an option that is not one of these. */
bool output_option(struct output *output, int option, const char *argument);
/* Ends pmcctl if an option has chosen another form. */
void output_choose_form(struct output *output, enum form form);
void output_open(struct output *output, int usual_descriptor);

/* Titles, verdicts and blank lines around the tables. Only people see them. */
__printf(2, 3) void output_prose(struct output *output, const char *text, ...);
/* The user's own text as a part of such prose, in which it is never markup. Interned. */
const char *output_quote(const struct output *output, const char *text);
/* A number for people, as allocated text. */
char *output_number(const struct output *output, long double value, int decimals);
/* The standard error of the mean, as a percentage of the mean; NAN for fewer than two values. */
double percent_error(const struct summary *summary);
/* For people: that error, the median and the range, as allocated text; or NULL. */
char *describe_spread(const struct output *output, const struct summary *spread, int decimals);
/* perf's "# started on" line and an empty one, in a named file that is not JSON. */
void output_start_time(struct output *output);
/*
 * The top-level object of a command whose JSON is one document. The command fills it in whatever
 * the form is, and output_flush() writes it if the form is JSON.
 */
json_object *output_document(struct output *output);
/* Puts @text, which may be NULL, into the document. The forms that lack one get a warning. */
void output_warning(struct output *output, const char *key, const char *subject, const char *text);

/* Ends pmcctl if anything could not be written. */
void output_flush(struct output *output);

#endif
