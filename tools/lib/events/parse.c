// SPDX-License-Identifier: MIT
/* A list of events as text: commas and lines, {groups}, # comments and @FILE. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../error.h"
#include "events.h"

#define MAX_FILE_SIZE	(1 << 20)
#define MAX_LIST_EVENTS	4096

#define BYTE_ORDER_MARK	"\xef\xbb\xbf"
#define NO_BREAK_SPACE	"\xc2\xa0"
#define PUNCTUATION	":/,="

struct parser {
	struct pmc_events *events;
	const char *at;
	const char *file;	/* NULL unless the text is a file's */
	unsigned int line;
	uint32_t group;		/* the number of the open group, or 0 */
	size_t group_start;
};

/* One event's text as it is being collected. */
struct token {
	char text[EVENT_TEXT_SIZE];
	size_t length;
	unsigned int slashes;
};

static int parse_list(struct parser *parser);

static size_t blank_length(const char *at)
{
	if (*at == ' ' || *at == '\t')
		return 1;
	return at[0] == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1] ? 2 : 0;
}

static void skip_blanks(struct parser *parser)
{
	for (size_t length; (length = blank_length(parser->at));)
		parser->at += length;
}

static void skip_separators(struct parser *parser)
{
	for (;; parser->at++) {
		skip_blanks(parser);
		if (*parser->at == '#')
			parser->at += strcspn(parser->at, "\r\n");
		if (*parser->at == '\n' || (*parser->at == '\r' && parser->at[1] != '\n'))
			parser->line++;
		else if (*parser->at != ',' && *parser->at != '\r')
			return;
	}
}

static bool ends_token(char c, const struct token *token)
{
	if (c == ',')
		return token->slashes != 1 || pmc__is_breakpoint(token->text);
	return !c || c == '\n' || c == '\r' || c == '#' || c == '{' || c == '}';
}

static int take(struct parser *parser, struct token *token, size_t length)
{
	if (token->length + length >= sizeof(token->text))
		return syntax_error("the event '%.24s...' is longer than %zu bytes",
				    token->length ? token->text : parser->at,
				    sizeof(token->text) - 1);
	memcpy(token->text + token->length, parser->at, length);
	parser->at += length;
	token->length += length;
	token->text[token->length] = '\0';
	return 0;
}

static int take_quoted(struct parser *parser, struct token *token)
{
	size_t length = 1 + strcspn(parser->at + 1, *parser->at == '"' ? "\"\r\n" : "'\r\n");

	if (parser->at[length] != *parser->at)
		return syntax_error("the quote in '%s%.*s' is never closed", token->text,
				    (int)length, parser->at);
	return take(parser, token, length + 1);
}

static int drop_blanks(struct parser *parser, const struct token *token)
{
	skip_blanks(parser);
	if (ends_token(*parser->at, token) || strchr(PUNCTUATION, *parser->at) ||
	    !token->length || strchr(PUNCTUATION, token->text[token->length - 1]))
		return 0;
	return syntax_error("a space follows '%s'; separate events with commas", token->text);
}

/* The length of a run of characters with no meaning in a list's syntax, to be copied at once. */
static size_t ordinary_length(const char *at)
{
	const char *end = at;

	while ((*end >= 'A' && *end <= 'z') || (*end >= '0' && *end <= ':') || *end == '-')
		end++;
	return end - at;
}

static int read_token(struct parser *parser, struct token *token)
{
	int error = 0;

	token->text[0] = '\0';
	token->length = 0;
	token->slashes = 0;
	while (!error && !ends_token(*parser->at, token)) {
		size_t ordinary = ordinary_length(parser->at);

		token->slashes += *parser->at == '/';
		if (ordinary)
			error = take(parser, token, ordinary);
		else if (blank_length(parser->at))
			error = drop_blanks(parser, token);
		else if (*parser->at == '"' || *parser->at == '\'')
			error = take_quoted(parser, token);
		else if (*parser->at == ';')
			error = syntax_error("a ';' follows '%s'; separate events with commas",
					     token->text);
		else
			error = take(parser, token, 1);
	}
	return error;
}

static int append(struct parser *parser, struct pmc_event_info *info)
{
	if (parser->events->count >= MAX_LIST_EVENTS)
		return pmc__fail(E2BIG, PMC_REASON_LIMIT, "a list holds at most %d events",
				 MAX_LIST_EVENTS);
	info->group = parser->group;
	return pmc__append(parser->events, info);
}

/* As in perf, a name that a hybrid's core types each have gives one event for each. */
static __cold int append_split(struct parser *parser, const char *text,
			       const struct parsed_event *whole)
{
	char named[EVENT_TEXT_SIZE];
	struct parsed_event parsed;

	if (parser->events->refuse_split)
		return pmc__fail(EINVAL, PMC_REASON_NEEDS_CORE_TYPE,
				 "'%s' is another event on each core type; write it inside cpu_core/.../ or cpu_atom/.../",
				 text);
	for (enum core_pmu pmu = 0; pmu < NR_PMUS; pmu++)
		if (whole->split & 1U << pmu &&
		    (pmc__name_on_pmu(text, whole, pmu, named) ||
		     pmc__parse_event(named, true, &parsed) || append(parser, &parsed.info)))
			return -1;
	return 0;
}

static int parse_event(struct parser *parser)
{
	struct parsed_event parsed;
	struct token token;

	if (read_token(parser, &token) || pmc__parse_event(token.text, true, &parsed))
		return -1;
	if (*parser->at == '{')
		return syntax_error("a '{' follows '%s'; put a comma between them", token.text);
	return parsed.split ? append_split(parser, token.text, &parsed) :
			      append(parser, &parsed.info);
}

static int open_group(struct parser *parser)
{
	if (parser->group)
		return syntax_error("a group cannot hold another; close it with '}' first");
	parser->at++;
	parser->group = parser->events->last_group + 1;
	parser->group_start = parser->events->count;
	return 0;
}

static int close_group(struct parser *parser)
{
	struct pmc_events *events = parser->events;
	struct pmc_event_info group = {};
	struct token token;

	if (!parser->group)
		return syntax_error("a '}' has no '{' before it");
	if (parser->group_start == events->count)
		return syntax_error("a group is empty; put events between its braces");
	parser->at++;
	parser->group = 0;
	if (read_token(parser, &token))
		return -1;
	if (token.length && token.text[0] != ':')
		return syntax_error("'%s' follows a group; put ',' or ':' between them",
				    token.text);
	if (token.length && pmc__parse_modifiers(token.text + 1, token.text, &group))
		return -1;

	/* As in perf, a group's modes add to those of its events. */
	for (size_t i = parser->group_start; i < events->count; i++) {
		struct pmc_event_info *info = events->items[i];

		if (info->hardware)
			info->mode |= group.mode;
		info->absent = info->absent ?: group.absent;
	}
	return 0;
}

static int read_text(const char *path, char *text)
{
	defer_cancellation();
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, MAX_FILE_SIZE + 1, file) : 0;
	int error = !file || ferror(file) ? errno : 0;

	if (file)
		fclose(file);
	errno = error;
	if (error)
		return pmc__fail(error, PMC_REASON_SYSTEM, "cannot read events from '%s': %m",
				 path);
	if (size > MAX_FILE_SIZE)
		return pmc__fail(E2BIG, PMC_REASON_LIMIT,
				 "'%s' is larger than 1 MiB, so it is no list of events", path);
	if (memchr(text, '\0', size))
		return syntax_error("'%s' is binary or UTF-16; save it as UTF-8 text", path);
	text[size] = '\0';
	return 0;
}

static int parse_file_text(struct pmc_events *events, const char *path, const char *text)
{
	struct parser parser = { .events = events, .at = text, .file = path, .line = 1 };

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		parser.at += strlen(BYTE_ORDER_MARK);
	return parse_list(&parser) ? pmc__prefix_error("%s:%u", path, parser.line) : 0;
}

static int parse_file(struct parser *parser)
{
	size_t length = strcspn(++parser->at, ",\r\n");
	char *path, *text;
	int error;

	if (parser->file || parser->group)
		return syntax_error("@FILE cannot stand inside a %s; list its events instead",
				    parser->group ? "group" : "file");
	while (length && blank_length(parser->at + length - 1))
		length--;
	path = strndup(parser->at, length);
	text = malloc(MAX_FILE_SIZE + 1);
	parser->at += length;
	if (path && text)
		error = read_text(path, text) ?: parse_file_text(parser->events, path, text);
	else
		error = no_memory();
	free(path);
	free(text);
	return error;
}

static int parse_item(struct parser *parser)
{
	switch (*parser->at) {
	case '{':
		return open_group(parser);
	case '}':
		return close_group(parser);
	case '@':
		return parse_file(parser);
	default:
		return parse_event(parser);
	}
}

static int parse_list(struct parser *parser)
{
	size_t before = parser->events->count;

	for (skip_separators(parser); *parser->at; skip_separators(parser))
		if (parse_item(parser))
			return -1;
	if (parser->group)
		return syntax_error("a group lacks its closing '}'");
	if (parser->events->count == before)
		return syntax_error("the list names no event; try 'instructions,cycles'");
	return 0;
}

int pmc_events_add(struct pmc_events *events, const char *text)
{
	struct parser parser = { .events = events, .at = text ?: "" };
	uint32_t last_group = events->last_group;
	size_t count = events->count;

	if (!parse_list(&parser))
		return 0;
	pmc__truncate(events, count);
	events->last_group = last_group;
	return -1;
}

int pmc_is_event(const char *text)
{
	struct parsed_event parsed;

	return text && strlen(text) < EVENT_TEXT_SIZE && !pmc__parse_event(text, false, &parsed);
}
