/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A compiled expression: a list of nodes, each of which uses only earlier ones. A node may be
 * used many times, so a metric that others are built on is held and computed once.
 */
#ifndef PMCCTL_FORMULA_H
#define PMCCTL_FORMULA_H

#include "util/reading.h"

/* Baselines hold digests of nodes, so add to this and to enum count_operator only at the end. */
enum node_kind { NODE_CONSTANT, NODE_INPUT, NODE_OPERATION, NODE_CHOICE };

struct node {
	enum node_kind kind;
	enum count_operator operator;
	size_t operands[3];	/* two for an operation; a choice has its condition first */
	struct count constant;
	const char *event;	/* an input, as -e takes it; NULL for the elapsed nanoseconds */
};

struct formula {
	struct node *nodes;	/* once the formula is finished, the last is its value */
	size_t count;
	size_t capacity;
};

/*
 * These return the index of a node. What is known before anything is counted becomes a constant,
 * and so does whatever needs a node that is not supported.
 */
size_t formula_constant(struct formula *formula, struct count constant);
size_t formula_number(struct formula *formula, double value);
size_t formula_unsupported(struct formula *formula, unsigned int reason);
/* @event must outlast the formula. */
size_t formula_input(struct formula *formula, const char *event);
size_t formula_operate(struct formula *formula, size_t left, enum count_operator operator,
		       size_t right);
size_t formula_choose(struct formula *formula, size_t condition, size_t then, size_t otherwise);

/* Why a node can never have a value on this machine, or 0. */
unsigned int node_absence(const struct node *node);

/* Keeps only @root and the nodes that it needs, so that no event is counted in vain. */
void formula_finish(struct formula *formula, size_t root);
/* As node_absence(), for a finished formula. */
unsigned int formula_absence(const struct formula *formula);
/* @inputs has a count for each input node, in their order. */
struct count formula_evaluate(const struct formula *formula, const struct count *inputs);
void formula_free(struct formula *formula);

#endif
