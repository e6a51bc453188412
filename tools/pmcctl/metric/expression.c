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
	double (*lookup)(const char *name, void *context);
	void *context;
	int depth;
	struct evaluation result;
};

static double parse_sum(struct parser *parser);
static double parse_factor(struct parser *parser);

/* Keeps the first error, and empties the input so that the recursion unwinds. */
static double syntax_error(struct parser *parser, const char *expected)
{
	if (!parser->result.expected) {
		parser->result.expected = expected;
		parser->result.position = parser->next;
	}
	parser->next = "";
	return NAN;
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

static double parse_bracketed(struct parser *parser)
{
	double value = parse_sum(parser);

	return take(parser, ')') ? value : syntax_error(parser, "')'");
}

static double parse_extreme(struct parser *parser, double (*choose)(double, double))
{
	double first = parse_sum(parser), second;

	if (!take(parser, ','))
		return syntax_error(parser, "','");
	second = parse_bracketed(parser);
	/* fmin() and fmax() ignore a NAN, which would hide a missing input. */
	return isnan(first) || isnan(second) ? NAN : choose(first, second);
}

static size_t name_length(const char *text)
{
	const unsigned char *end = (const unsigned char *)text;

	while (isalnum(*end) || (*end && strchr("_.:", *end)) || (*end == '-' && isalpha(end[1])))
		end++;
	return (const char *)end - text;
}

static double parse_name(struct parser *parser, size_t length, bool quoted)
{
	char *name = allocated(strndup(parser->next + quoted, length));
	double value;

	parser->next += length + 2 * quoted;
	if (!strcasecmp(name, "min") && take(parser, '('))
		value = parse_extreme(parser, fmin);
	else if (!strcasecmp(name, "max") && take(parser, '('))
		value = parse_extreme(parser, fmax);
	else
		value = parser->lookup(name, parser->context);
	free(name);
	return value;
}

static double parse_quoted_name(struct parser *parser)
{
	const char *end = strchr(parser->next + 1, *parser->next);

	if (!end)
		return syntax_error(parser, "a name with a closing quote");
	return parse_name(parser, end - parser->next - 1, true);
}

static double parse_operand(struct parser *parser)
{
	unsigned char first = peek(parser);
	double value;
	char *end;

	if (take(parser, '-'))
		return 0 - parse_factor(parser);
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
	return value;
}

static double parse_factor(struct parser *parser)
{
	double value;

	if (parser->depth == MAX_DEPTH)
		return syntax_error(parser, "less nesting");
	parser->depth++;
	value = parse_operand(parser);
	parser->depth--;
	return value;
}

static double divide(struct parser *parser, double dividend, double divisor)
{
	if (divisor != 0)
		return dividend / divisor;
	parser->result.divided_by_zero = true;
	return NAN;
}

static double parse_product(struct parser *parser)
{
	double value = parse_factor(parser);

	for (;;) {
		if (take(parser, '*'))
			value *= parse_factor(parser);
		else if (take(parser, '/'))
			value = divide(parser, value, parse_factor(parser));
		else
			return value;
	}
}

static double parse_sum(struct parser *parser)
{
	double value = parse_product(parser);

	for (;;) {
		if (take(parser, '+'))
			value += parse_product(parser);
		else if (take(parser, '-'))
			value -= parse_product(parser);
		else
			return value;
	}
}

struct evaluation evaluate(const char *text, double (*lookup)(const char *name, void *context),
			   void *context)
{
	struct parser parser = { .next = text, .lookup = lookup, .context = context };
	double value = parse_sum(&parser);

	parser.result.value = peek(&parser) ? syntax_error(&parser, "an operator") : value;
	return parser.result;
}
