/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Arithmetic over named counts:
 *
 *	sum     = product { ("+" | "-") product }
 *	product = factor { ("*" | "/") factor }
 *	factor  = number | name | "-" factor | "(" sum ")" | ("min" | "max") "(" sum "," sum ")"
 *
 * A name starts with a letter and holds letters, digits and "_.:", and hyphens
 * that a letter follows. Any other name goes in single or double quotes.
 */
#ifndef PMCCTL_EXPRESSION_H
#define PMCCTL_EXPRESSION_H

#include <count.h>

struct evaluation {
	struct count count;
	const char *expected;	/* after a syntax error, what should have stood... */
	const char *position;	/* ...here */
};

/* Calls lookup() for every name, from left to right. */
struct evaluation evaluate(const char *text,
			   struct count (*lookup)(const char *name, void *context), void *context);

#endif
