// SPDX-License-Identifier: GPL-2.0-or-later
/* The argument of -M, and the files that it names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "metric/topdown.h"
#include "metric/vendor.h"

#define MAX_FILE_MIB 1

static bool add_ratio(struct metrics *metrics, const char *name)
{
	for (const struct ratio *ratio = ratios; ratio->scale; ratio++) {
		if (ratio->name && !strcasecmp(ratio->name, name)) {
			struct metric metric = ratio_metric(ratio);

			/* The output has the name as it was typed. */
			metric.name = intern(name);
			metric.item = metric.name;
			metrics_append(metrics, metric);
			return true;
		}
	}
	return false;
}

bool metrics_add_named(struct metrics *metrics, const char *name)
{
	return add_ratio(metrics, name) || topdown_add_share(metrics, name) ||
	       vendor_add(metrics, name) || topdown_add_group(metrics, name);
}

static _Noreturn void reject_name(const char *name)
{
	const char *advice = pmc_event_data_advice();

	fail(EXIT_USAGE,
	     "there is no metric '%s'; see 'pmcctl list metric', or write NAME=EXPRESSION%s%s",
	     name, advice ? "; as for perf's metrics, " : "", advice ?: "");
}

/* The length up to the first of @stops that is outside quotes, and a comma outside brackets too. */
static size_t item_length(const char *text, const char *stops)
{
	const char *end = text;
	char quote = 0;
	int depth = 0;

	for (; *end; end++) {
		if (quote)
			quote = *end == quote ? 0 : quote;
		else if (*end == '"' || *end == '\'')
			quote = *end;
		else if (!strchr(stops, *end) || (*end == ',' && depth > 0))
			depth += (*end == '(') - (*end == ')');
		else
			break;
	}
	return end - text;
}

void metrics_add_item(struct metrics *metrics, const char *item)
{
	char *copy = format("%s", item), *expression = copy;
	const char *name = intern(trim(strsep(&expression, "=")));

	if (expression)
		metrics_append(metrics, expression_metric(name, expression));
	else if (!metrics_add_named(metrics, name))
		reject_name(name);
	free(copy);
}

/* Takes the next item from a list, trimmed and allocated. At the end, *@list becomes NULL. */
static char *take_item(const char **list)
{
	size_t length = item_length(*list, ",");
	char *item = trim(allocated(strndup(*list, length)));

	*list = (*list)[length] ? *list + length + 1 : NULL;
	return item;
}

static char *read_file(const char *path)
{
	const size_t limit = MAX_FILE_MIB << 20;
	char *text = new_array(limit + 2, 1);
	FILE *file = fopen(path, "re");
	size_t length = file ? fread(text, 1, limit + 1, file) : 0;

	if (!file || ferror(file))
		fail(EXIT_USAGE, "cannot read metrics from '%s': %m", path);
	fclose(file);
	if (length > limit)
		fail(EXIT_USAGE, "'%s' is larger than %d MiB, so it is no list of metrics", path,
		     MAX_FILE_MIB);
	if (strlen(text) != length)
		fail(EXIT_USAGE, "'%s' is binary or UTF-16; save it as UTF-8 text", path);
	return text;
}

/* Returns whether the line has an item. */
static bool add_line(struct metrics *metrics, char *line)
{
	bool any = false;

	line[item_length(line, "#")] = '\0';
	for (const char *rest = line; rest;) {
		char *item = take_item(&rest);

		if (*item == '@')
			fail(EXIT_USAGE,
			     "@FILE cannot stand inside a file; list its metrics instead");
		if (*item) {
			metrics_add_item(metrics, item);
			any = true;
		}
		free(item);
	}
	return any;
}

static void add_file(struct metrics *metrics, const char *path)
{
	char *text = read_file(path), *rest = text + byte_order_mark(text);
	bool any = false;

	while (rest)
		any |= add_line(metrics, strsep(&rest, "\r\n"));
	if (!any)
		fail(EXIT_USAGE, "'%s' names no metric", path);
	free(text);
}

void metrics_parse(struct metrics *metrics, const char *text)
{
	while (text) {
		char *item = take_item(&text);

		/* An '=' makes it the name of an expression. */
		if (*item == '@' && !strchr(item, '='))
			add_file(metrics, item + 1);
		else
			metrics_add_item(metrics, item);
		free(item);
	}
}
