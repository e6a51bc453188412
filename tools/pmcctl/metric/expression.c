// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metric/expression.h"
#include "util/util.h"

#define MAX_DEPTH 64

struct parser {
	const char *next;
	struct count (*lookup)(const char *name, void *context);
	void *context;
	int depth;
	struct evaluation result;
};

static struct count parse_sum(struct parser *parser);
static struct count parse_factor(struct parser *parser);

/* Keeps the first error, and empties the input so that the recursion unwinds. */
static struct count syntax_error(struct parser *parser, const char *expected)
{
	if (!parser->result.expected) {
		parser->result.expected = expected;
		parser->result.position = parser->next;
	}
	parser->next = "";
	return count_absent(PMC_REASON_SYNTAX);
}

static unsigned char peek(struct parser *parser)
{
	while (isspace((unsigned char)*parser->next))
		parser->next++;
	return *parser->next;
}

static bool take(struct parser *parser, char symbol)
{
	if (peek(parser) != symbol)
		return false;
	parser->next++;
	return true;
}

static struct count parse_bracketed(struct parser *parser)
{
	struct count value = parse_sum(parser);

	return take(parser, ')') ? value : syntax_error(parser, "')'");
}

static struct count parse_extreme(struct parser *parser, enum count_operator operator)
{
	struct count first = parse_sum(parser), second;

	if (!take(parser, ','))
		return syntax_error(parser, "','");
	second = parse_bracketed(parser);
	return count_derive(first, operator, second);
}

static size_t name_length(const char *text)
{
	const unsigned char *end = (const unsigned char *)text;

	while (isalnum(*end) || (*end && strchr("_.:", *end)) || (*end == '-' && isalpha(end[1])))
		end++;
	return (const char *)end - text;
}

static struct count parse_name(struct parser *parser, size_t length, bool quoted)
{
	char *name = allocated(strndup(parser->next + quoted, length));
	struct count value;

	parser->next += length + 2 * quoted;
	if (!strcasecmp(name, "min") && take(parser, '('))
		value = parse_extreme(parser, COUNT_MIN);
	else if (!strcasecmp(name, "max") && take(parser, '('))
		value = parse_extreme(parser, COUNT_MAX);
	else
		value = parser->lookup(name, parser->context);
	free(name);
	return value;
}

static struct count parse_quoted_name(struct parser *parser)
{
	const char *end = strchr(parser->next + 1, *parser->next);

	if (!end)
		return syntax_error(parser, "a name with a closing quote");
	return parse_name(parser, end - parser->next - 1, true);
}

static struct count parse_operand(struct parser *parser)
{
	unsigned char first = peek(parser);
	double value;
	char *end;

	if (take(parser, '-'))
		return count_derive(count_exact(0), COUNT_MINUS, parse_factor(parser));
	if (take(parser, '('))
		return parse_bracketed(parser);
	if (first == '"' || first == '\'')
		return parse_quoted_name(parser);
	if (isalpha(first))
		return parse_name(parser, name_length(parser->next), false);
	value = strtod(parser->next, &end);
	if (end == parser->next || !isfinite(value))
		return syntax_error(parser, "a number, an event or '('");
	parser->next = end;
	return count_exact(value);
}

static struct count parse_factor(struct parser *parser)
{
	struct count value;

	if (parser->depth == MAX_DEPTH)
		return syntax_error(parser, "at most 63 levels of nesting");
	parser->depth++;
	value = parse_operand(parser);
	parser->depth--;
	return value;
}

static struct count parse_product(struct parser *parser)
{
	struct count value = parse_factor(parser);

	for (;;) {
		if (take(parser, '*'))
			value = count_derive(value, COUNT_TIMES, parse_factor(parser));
		else if (take(parser, '/'))
			value = count_derive(value, COUNT_DIVIDED_BY, parse_factor(parser));
		else
			return value;
	}
}

static struct count parse_sum(struct parser *parser)
{
	struct count value = parse_product(parser);

	for (;;) {
		if (take(parser, '+'))
			value = count_derive(value, COUNT_PLUS, parse_product(parser));
		else if (take(parser, '-'))
			value = count_derive(value, COUNT_MINUS, parse_product(parser));
		else
			return value;
	}
}

struct evaluation evaluate(const char *text,
			   struct count (*lookup)(const char *name, void *context), void *context)
{
	struct parser parser = { .next = text, .lookup = lookup, .context = context };
	struct count value = parse_sum(&parser);

	parser.result.count = peek(&parser) ? syntax_error(&parser, "an operator") : value;
	return parser.result;
}
