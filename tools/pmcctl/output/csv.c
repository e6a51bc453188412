// SPDX-License-Identifier: GPL-2.0-or-later
#include <json-c/json.h>
#include <math.h>
#include <string.h>

#include "output/csv.h"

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
