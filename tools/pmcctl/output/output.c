// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "output/writer.h"
#include "util/lookup.h"
#include "util/text.h"

void output_choose_form(struct output *output, enum form form)
{
	if (output->form != FORM_PEOPLE && output->form != form)
		fail(EXIT_USAGE, "choose either %s", output->form == FORM_MARKDOWN ||
		     form == FORM_MARKDOWN ? "--markdown, -x or -j" : "-x or -j");
	output->form = form;
}

bool output_option(struct output *output, int option, const char *argument)
{
	switch (option) {
	case 'x':
		if (!*argument || strpbrk(argument, "\"\r\n"))
			fail(EXIT_USAGE,
			     "-x needs a separator without quotes or line ends, as in -x,");
		output->separator = strcmp(argument, "\\t") ? argument : "\t";
		output_choose_form(output, FORM_CSV);
		return true;
	case 'j':
		output_choose_form(output, FORM_JSON);
		return true;
	case 'o':
		output->path = argument;
		return true;
	case OPTION_APPEND:
		output->append = true;
		return true;
	}
	return false;
}

static _Noreturn void fail_to_write(const struct output *output)
{
	fail(EXIT_TROUBLE, "cannot write %s: %m", output->path ? output->path : "the results");
}

static bool has_named_file(const struct output *output)
{
	return output->path && strcmp(output->path, "-");
}

void output_open(struct output *output, int usual_descriptor)
{
	/* A duplicate closes on exec, and gets a buffered stream even if it is standard error. */
	if (has_named_file(output))
		output->file = fopen(output->path, output->append ? "ae" : "we");
	else
		output->file = fdopen(fcntl(output->path ? STDOUT_FILENO : usual_descriptor,
					    F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
	if (!output->file)
		fail_to_write(output);
}

void output_prose(struct output *output, const char *text, ...)
{
	va_list args;

	if (!is_for_people(output))
		return;
	va_start(args, text);
	vfprintf(output->file, text, args);
	va_end(args);
}

const char *output_quote(const struct output *output, const char *text)
{
	char *code = output->form == FORM_MARKDOWN ? markdown_code(text) : NULL;

	text = intern(code ?: printable(text));
	free(code);
	return text;
}

char *output_number(const struct output *output, long double value, int decimals)
{
	return output->plain_numbers ? format("%.*Lf", decimals, value) :
				       grouped_number(value, decimals);
}

double percent_error(const struct summary *summary)
{
	return summary->count > 1 ? percent_of(standard_error(summary), summary->mean) : NAN;
}

char *describe_spread(const struct output *output, const struct summary *spread, int decimals)
{
	char *median, *min, *max, *text;

	if (spread->count < 2)
		return NULL;
	median = output_number(output, spread->median, decimals);
	min = output_number(output, spread->min, decimals);
	max = output_number(output, spread->max, decimals);
	text = format("+- %.2f%%  (median %s; %s to %s)", percent_error(spread), median, min, max);
	free(median);
	free(min);
	free(max);
	return text;
}

void output_start_time(struct output *output)
{
	time_t now = time(NULL);

	if (has_named_file(output) && output->form != FORM_JSON)
		fprintf(output->file, "# started on %s\n", ctime(&now));
}

json_object *output_document(struct output *output)
{
	if (!output->document)
		output->document = json_new();
	return output->document;
}

void output_warning(struct output *output, const char *key, const char *subject, const char *text)
{
	json_put_text(output_document(output), key, text);
	if (!text || output->form == FORM_JSON)
		return;
	/* On a terminal, the warning comes after the results that it is about. */
	fflush(output->file);
	warnx("%s: %s", subject, text);
}

void output_flush(struct output *output)
{
	if (output->document && output->form == FORM_JSON)
		json_print_document(output->file, output->document);
	else
		json_object_put(output->document);
	output->document = NULL;
	if (fflush(output->file) || ferror(output->file))
		fail_to_write(output);
}
