// SPDX-License-Identifier: GPL-2.0-or-later
#include <fcntl.h>
#include <json-c/json.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "output.h"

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

static void csv_field(struct output *output, const char *prefix, const char *text)
{
	bool quoted = strpbrk(text, "\"\r\n") || strpbrk(text, output->separator);

	if (output->in_record)
		fputs(output->separator, output->file);
	output->in_record = true;
	if (!quoted) {
		fprintf(output->file, "%s%s", prefix, text);
		return;
	}
	fprintf(output->file, "\"%s", prefix);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', output->file);
		fputc(*text, output->file);
	}
	fputc('"', output->file);
}

void csv_text(struct output *output, const char *text)
{
	char first = text ? text[strspn(text, " ")] : '\0';

	/* Spreadsheets take an apostrophe to mean that text follows. */
	csv_field(output, first && strchr("=+-@\t\r", first) ? "'" : "", text ? text : "");
}

void csv_number(struct output *output, const char *text, ...)
{
	char number[512];
	va_list args;

	va_start(args, text);
	vsnprintf(number, sizeof(number), text, args);
	va_end(args);
	csv_field(output, "", number);
}

void csv_real(struct output *output, double value, int decimals)
{
	if (isfinite(value))
		csv_number(output, "%.*f", decimals, value);
	else
		csv_text(output, NULL);
}

void csv_keys(struct output *output, json_object *object)
{
	json_object_iter member;

	json_object_object_foreachC(object, member)
		csv_text(output, member.key);
}

void csv_values(struct output *output, json_object *object)
{
	json_object_iter member;

	json_object_object_foreachC(object, member) {
		if (!member.val || json_object_is_type(member.val, json_type_string))
			csv_text(output, json_object_get_string(member.val));
		else
			csv_number(output, "%s", json_object_get_string(member.val));
	}
}

void csv_end(struct output *output)
{
	fputc('\n', output->file);
	output->in_record = false;
}

json_object *json_put(json_object *parent, const char *key, json_object *value)
{
	if (key ? json_object_object_add(parent, key, value) : json_object_array_add(parent, value))
		allocated(NULL);
	return value;
}

/* JSON must be UTF-8, but the kernel cuts a thread's name at a byte, even within a character. */
static void replace_stray_bytes(char *text)
{
	static locale_t utf8;
	locale_t previous;

	while (*text > 0)
		text++;
	if (!*text)
		return;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	while (*text) {
		ssize_t length = mbrlen(text, MB_CUR_MAX, &(mbstate_t){});

		if (length > 0)
			text += length;
		else
			*text++ = '?';
	}
	uselocale(previous);
}

void json_put_text(json_object *parent, const char *key, const char *text)
{
	char *copy;

	if (!text) {
		json_put(parent, key, NULL);
		return;
	}
	copy = allocated(strdup(text));
	replace_stray_bytes(copy);
	json_put(parent, key, allocated(json_object_new_string(copy)));
	free(copy);
}

void json_put_count(json_object *parent, const char *key, uint64_t count)
{
	json_put(parent, key, allocated(json_object_new_uint64(count)));
}

void json_put_bool(json_object *parent, const char *key, bool value)
{
	json_put(parent, key, allocated(json_object_new_boolean(value)));
}

void json_put_real(json_object *parent, const char *key, double value, int decimals)
{
	char *text = format("%.*f", decimals, value);

	json_put(parent, key,
		 isfinite(value) ? allocated(json_object_new_double_s(value, text)) : NULL);
	free(text);
}

json_object *json_new(void)
{
	return allocated(json_object_new_object());
}

json_object *json_put_object(json_object *parent, const char *key)
{
	return json_put(parent, key, json_new());
}

json_object *json_put_array(json_object *parent, const char *key)
{
	return json_put(parent, key, allocated(json_object_new_array()));
}

static void json_print(FILE *file, json_object *object, int flags)
{
	const char *text = json_object_to_json_string_ext(object,
							  flags | JSON_C_TO_STRING_NOSLASHESCAPE);

	fprintf(file, "%s\n", (char *)allocated((char *)text));
	json_object_put(object);
}

void json_print_line(FILE *file, json_object *object)
{
	json_print(file, object, JSON_C_TO_STRING_PLAIN);
}

void json_print_document(FILE *file, json_object *object)
{
	json_print(file, object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}
