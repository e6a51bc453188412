// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metric/expression.h"

struct parser {
	struct compiler *compiler;
	struct formula *formula;
	resolve_fn *resolve;
	const char *next;
};

static const struct infix {
	char symbol;
	int precedence;
	enum count_operator operator;
	bool perf_only;
} infixes[] = {
	{ '|', 1, COUNT_OR, true },
	{ '^', 2, COUNT_XOR, true },
	{ '&', 3, COUNT_AND, true },
	{ '<', 4, COUNT_LESS, true },
	{ '>', 4, COUNT_GREATER, true },
	{ '+', 5, COUNT_PLUS, false },
	{ '-', 5, COUNT_MINUS, false },
	{ '*', 6, COUNT_TIMES, false },
	{ '/', 6, COUNT_DIVIDED_BY, false },
	{ '%', 6, COUNT_REMAINDER, true },
};

static size_t parse_expression(struct parser *parser);
static size_t parse_factor(struct parser *parser);

/* Keeps the first error. From then on peek() sees no input, so that the recursion unwinds. */
static size_t syntax_error(struct parser *parser, const char *expected)
{
	if (!parser->compiler->expected) {
		parser->compiler->expected = expected;
		parser->compiler->position = parser->next;
	}
	return formula_unsupported(parser->formula, PMC_REASON_SYNTAX);
}

static unsigned char peek(struct parser *parser)
{
	while (isspace((unsigned char)*parser->next))
		parser->next++;
	return parser->compiler->expected ? 0 : *parser->next;
}

static bool take(struct parser *parser, char symbol)
{
	if (peek(parser) != symbol)
		return false;
	parser->next++;
	return true;
}

/* Names */

static size_t own_name_length(const char *text)
{
	const unsigned char *end = (const unsigned char *)text;

	while (isalnum(*end) || (*end && strchr("_.:", *end)) || (*end == '-' && isalpha(end[1])))
		end++;
	return (const char *)end - text;
}

static size_t perf_name_length(const char *text)
{
	const char *end = text + (*text == '#');
	bool in_terms = false;

	for (; *end && !isspace((unsigned char)*end); end++) {
		if (*end == '\\' && end[1])
			end++;
		else if (*end == '@')
			in_terms = !in_terms;
		else if (!in_terms && !isalnum((unsigned char)*end) && !strchr("_.:", *end))
			break;
	}
	return end - text;
}

static void drop_backslashes(char *name)
{
	for (const char *from = name; *from; from++)
		if (*from != '\\')
			*name++ = *from;
	*name = '\0';
}

static const char *take_text(struct parser *parser, size_t length)
{
	char *text = allocated(strndup(parser->next, length));
	const char *name;

	parser->next += length;
	if (parser->compiler->perf_grammar)
		drop_backslashes(text);
	name = intern(text);
	free(text);
	return name;
}

static bool take_word(struct parser *parser, const char *word)
{
	if (!peek(parser) || strncmp(parser->next, word, strlen(word)) ||
	    perf_name_length(parser->next) != strlen(word))
		return false;
	parser->next += strlen(word);
	return true;
}

size_t compile_name(struct compiler *compiler, const char *name, resolve_fn *resolve)
{
	struct key key = KEY(intern(name), resolve);
	/* A value must not be NULL, so the table holds the index plus 1. */
	size_t known = (size_t)hash_get(&compiler->names, key), node;

	if (known)
		return known - 1;
	node = resolve(compiler, intern(name));
	if (!compiler->expected)
		hash_put(&compiler->names, key, (void *)(node + 1));
	return node;
}

/* Factors */

static size_t parse_bracketed(struct parser *parser)
{
	size_t value = parse_expression(parser);

	return take(parser, ')') ? value : syntax_error(parser, "')'");
}

static size_t parse_pair(struct parser *parser, enum count_operator operator)
{
	size_t first = parse_expression(parser);

	if (!take(parser, ','))
		return syntax_error(parser, "','");
	return formula_operate(parser->formula, first, operator, parse_bracketed(parser));
}

static size_t parse_has_event(struct parser *parser)
{
	size_t event = parse_bracketed(parser);

	return formula_number(parser->formula, !node_absence(&parser->formula->nodes[event]));
}

/* How many uncore units perf has summed. A core event has one source. */
static size_t parse_source_count(struct parser *parser)
{
	size_t event = parse_bracketed(parser);

	if (node_absence(&parser->formula->nodes[event]))
		return event;
	return formula_number(parser->formula, 1);
}

static bool is_call(struct parser *parser, const char *name, const char *function)
{
	return !strcasecmp(name, function) && take(parser, '(');
}

static size_t parse_name(struct parser *parser, const char *name)
{
	bool perf = parser->compiler->perf_grammar;

	if (is_call(parser, name, "min"))
		return parse_pair(parser, COUNT_MIN);
	if (is_call(parser, name, "max"))
		return parse_pair(parser, COUNT_MAX);
	if (perf && is_call(parser, name, "d_ratio"))
		return parse_pair(parser, COUNT_RATIO);
	if (perf && is_call(parser, name, "has_event"))
		return parse_has_event(parser);
	if (perf && is_call(parser, name, "source_count"))
		return parse_source_count(parser);
	return compile_name(parser->compiler, name, parser->resolve);
}

static size_t parse_quoted_name(struct parser *parser)
{
	const char *end = strchr(parser->next + 1, *parser->next), *name;

	if (!end)
		return syntax_error(parser, "a name with a closing quote");
	parser->next++;
	name = take_text(parser, end - parser->next);
	parser->next++;
	return parse_name(parser, name);
}

static size_t parse_number(struct parser *parser)
{
	char *end;
	double value = strtod(parser->next, &end);

	if (end == parser->next || !isfinite(value))
		return syntax_error(parser, "a number, an event or '('");
	parser->next = end;
	return formula_number(parser->formula, value);
}

static size_t parse_negation(struct parser *parser)
{
	size_t zero = formula_number(parser->formula, 0);

	return formula_operate(parser->formula, zero, COUNT_MINUS, parse_factor(parser));
}

static size_t parse_operand(struct parser *parser)
{
	bool perf = parser->compiler->perf_grammar;
	unsigned char first = peek(parser);

	if (take(parser, '-'))
		return parse_negation(parser);
	if (take(parser, '('))
		return parse_bracketed(parser);
	if (perf && (isalpha(first) || first == '#' || first == '_'))
		return parse_name(parser, take_text(parser, perf_name_length(parser->next)));
	if (isalpha(first))
		return parse_name(parser, take_text(parser, own_name_length(parser->next)));
	if (!perf && (first == '"' || first == '\''))
		return parse_quoted_name(parser);
	return parse_number(parser);
}

static size_t parse_nested(struct parser *parser, size_t (*parse)(struct parser *parser))
{
	size_t value;

	if (parser->compiler->depth == MAX_DEPTH)
		return syntax_error(parser, "at most 63 levels of nesting");
	parser->compiler->depth++;
	value = parse(parser);
	parser->compiler->depth--;
	return value;
}

static size_t parse_factor(struct parser *parser)
{
	return parse_nested(parser, parse_operand);
}

/* Operators */

/* Takes the next operator if it binds tighter than @precedence. */
static const struct infix *take_infix(struct parser *parser, int precedence)
{
	for (const struct infix *infix = infixes; infix < infixes + ARRAY_SIZE(infixes); infix++)
		if (infix->precedence > precedence &&
		    (parser->compiler->perf_grammar || !infix->perf_only) &&
		    take(parser, infix->symbol))
			return infix;
	return NULL;
}

static size_t parse_infixes(struct parser *parser, int precedence)
{
	size_t value = parse_factor(parser);

	for (const struct infix *infix; (infix = take_infix(parser, precedence));)
		value = formula_operate(parser->formula, value, infix->operator,
					parse_infixes(parser, infix->precedence));
	return value;
}

static size_t parse_expression(struct parser *parser)
{
	size_t value = parse_infixes(parser, 0), condition;

	if (!parser->compiler->perf_grammar || !take_word(parser, "if"))
		return value;
	condition = parse_infixes(parser, 0);
	if (!take_word(parser, "else"))
		return syntax_error(parser, "'else'");
	return formula_choose(parser->formula, condition, value,
			      parse_nested(parser, parse_expression));
}

size_t compile(struct compiler *compiler, const char *text, resolve_fn *resolve)
{
	struct parser parser = { compiler, &compiler->formula, resolve, text };
	size_t value = parse_expression(&parser);

	return peek(&parser) ? syntax_error(&parser, "an operator") : value;
}

struct formula compiler_finish(struct compiler *compiler, size_t root)
{
	if (compiler->expected)
		root = formula_unsupported(&compiler->formula, PMC_REASON_SYNTAX);
	formula_finish(&compiler->formula, root);
	free(compiler->names.slots);
	return compiler->formula;
}
