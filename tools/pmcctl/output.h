/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where results go, and their three forms. Machine output never follows the locale. */
#ifndef PMCCTL_OUTPUT_H
#define PMCCTL_OUTPUT_H

#include <json-c/json_object.h>
#include <stdio.h>

#include "util.h"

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

/* Text is quoted as RFC 4180 asks, and kept from being read as a formula. NULL is empty. */
void csv_text(struct output *output, const char *text);
__printf(2, 3) void csv_number(struct output *output, const char *text, ...);
/* Empty unless the value is finite. */
void csv_real(struct output *output, double value, int decimals);
/* A flat object as fields: its keys for a header, or its values. */
void csv_keys(struct output *output, json_object *object);
void csv_values(struct output *output, json_object *object);
void csv_end(struct output *output);

/* The json_put functions add a member to an object, or with no key an element to an array. */
json_object *json_put(json_object *parent, const char *key, json_object *value);
/* NULL gives null. */
void json_put_text(json_object *parent, const char *key, const char *text);
void json_put_count(json_object *parent, const char *key, uint64_t count);
void json_put_bool(json_object *parent, const char *key, bool value);
/* null unless the value is finite. */
void json_put_real(json_object *parent, const char *key, double value, int decimals);
json_object *json_put_object(json_object *parent, const char *key);
json_object *json_put_array(json_object *parent, const char *key);
json_object *json_new(void);
/* These write the object, on one line or indented, and free it. */
void json_print_line(FILE *file, json_object *object);
void json_print_document(FILE *file, json_object *object);

#endif
