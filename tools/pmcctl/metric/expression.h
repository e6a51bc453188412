/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Compiling arithmetic over named counts. Users write:
 *
 *	sum     = product { ("+" | "-") product }
 *	product = factor { ("*" | "/") factor }
 *	factor  = number | name | "-" factor | "(" sum ")" | ("min" | "max") "(" sum "," sum ")"
 *
 * A name starts with a letter and holds letters, digits and "_.:", and hyphens
 * that a letter follows. Any other name goes in single or double quotes.
 *
 * perf's grammar, in which the vendors' lists are written, adds "%" to the products. Below the
 * sums, ever looser, come "<" and ">", "&", "^", "|", and "A if CONDITION else B". It also has
 * d_ratio(A, B), has_event(NAME) and source_count(NAME). Its names may start with "#" and hold
 * "@...@". They have no quotes, and a hyphen, comma or "=" in one follows a backslash.
 */
#ifndef PMCCTL_EXPRESSION_H
#define PMCCTL_EXPRESSION_H

#include "metric/formula.h"
#include "util/lookup.h"

/* The limit on nesting. A name that stands for another expression is a level too. */
#define MAX_DEPTH 64

struct compiler;

/* Gives the node that an interned name stands for, perhaps by calling compile(). */
typedef size_t resolve_fn(struct compiler *compiler, const char *name);

/* Starts out zeroed, but for the first two members. */
struct compiler {
	bool perf_grammar;
	const void *context;	/* for the resolvers */
	struct formula formula;
	const char *expected;	/* after a syntax error, what should have stood... */
	const char *position;	/* ...here */
	struct hash names;	/* the node of each name that a resolver has been asked for */
	int depth;
};

/* Adds an expression to the formula, and returns the node of its value. */
size_t compile(struct compiler *compiler, const char *text, resolve_fn *resolve);
/* The node of a name. Each resolver is asked for each name only once. */
size_t compile_name(struct compiler *compiler, const char *name, resolve_fn *resolve);
/* The formula of one node; after a syntax error it is not supported. Frees all else. */
struct formula compiler_finish(struct compiler *compiler, size_t root);

#endif
