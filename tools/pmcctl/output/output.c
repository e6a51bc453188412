// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "output/output.h"

static void choose_form(struct output *output, enum form form)
{
	if (output->form != FORM_TABLE && output->form != form)
		fail(EXIT_USAGE, "choose either -x or -j");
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
		choose_form(output, FORM_CSV);
		return true;
	case 'j':
		choose_form(output, FORM_JSON);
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

void output_open(struct output *output, int usual_descriptor)
{
	/* A stream of its own is buffered even on standard error, and no command inherits it. */
	if (output->path && strcmp(output->path, "-"))
		output->file = fopen(output->path, output->append ? "ae" : "we");
	else
		output->file = fdopen(fcntl(output->path ? STDOUT_FILENO : usual_descriptor,
					    F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
	if (!output->file)
		fail_to_write(output);
}

void output_flush(struct output *output)
{
	if (fflush(output->file) || ferror(output->file))
		fail_to_write(output);
}
