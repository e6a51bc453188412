// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdlib.h>

#include "metric/formula.h"

static size_t nr_operands(const struct node *node)
{
	if (node->kind == NODE_CHOICE)
		return 3;
	return node->kind == NODE_OPERATION ? 2 : 0;
}

static size_t append(struct formula *formula, struct node node)
{
	if (formula->count == formula->capacity) {
		formula->capacity = 2 * formula->capacity + 16;
		formula->nodes = allocated(reallocarray(formula->nodes, formula->capacity,
							sizeof(node)));
	}
	formula->nodes[formula->count] = node;
	return formula->count++;
}

size_t formula_constant(struct formula *formula, struct count constant)
{
	return append(formula, (struct node){ .kind = NODE_CONSTANT, .constant = constant });
}

size_t formula_number(struct formula *formula, double value)
{
	return formula_constant(formula, count_exact(value));
}

size_t formula_unsupported(struct formula *formula, unsigned int reason)
{
	return formula_constant(formula,
				count_mark(count_exact(0), PMC_STATUS_NOT_SUPPORTED, reason));
}

size_t formula_input(struct formula *formula, const char *event)
{
	return append(formula, (struct node){ .kind = NODE_INPUT, .event = event });
}

unsigned int node_absence(const struct node *node)
{
	return node->constant.status == PMC_STATUS_NOT_SUPPORTED ? node->constant.reason : 0;
}

static struct count compute(const struct node *node, const struct count *operands)
{
	if (node->kind == NODE_CHOICE)
		return count_choose(operands[0], operands[1], operands[2]);
	return count_derive(operands[0], node->operator, operands[1]);
}

static size_t fold_or_append(struct formula *formula, struct node node)
{
	struct count operands[ARRAY_SIZE(node.operands)] = {};
	bool constant = true;

	for (size_t i = 0; i < nr_operands(&node); i++) {
		const struct node *operand = &formula->nodes[node.operands[i]];

		if (node_absence(operand))
			return node.operands[i];
		constant &= operand->kind == NODE_CONSTANT;
		operands[i] = operand->constant;
	}
	if (constant)
		return formula_constant(formula, compute(&node, operands));
	return append(formula, node);
}

size_t formula_operate(struct formula *formula, size_t left, enum count_operator operator,
		       size_t right)
{
	return fold_or_append(formula, (struct node){
		.kind = NODE_OPERATION,
		.operator = operator,
		.operands = { left, right },
	});
}

size_t formula_choose(struct formula *formula, size_t condition, size_t then, size_t otherwise)
{
	const struct node *known = &formula->nodes[condition];

	/* Drop the branch that is never taken. The choice stays if the condition has marks. */
	if (known->kind == NODE_CONSTANT) {
		then = known->constant.value ? then : otherwise;
		otherwise = then;
		if (is_exact(&known->constant))
			return then;
	}
	return fold_or_append(formula, (struct node){
		.kind = NODE_CHOICE,
		.operands = { condition, then, otherwise },
	});
}

void formula_finish(struct formula *formula, size_t root)
{
	size_t *moved_to = new_array(root + 1, sizeof(*moved_to));
	bool *needed = new_array(root + 1, sizeof(*needed));

	needed[root] = true;
	for (size_t i = root + 1; i--;)
		for (size_t n = 0; needed[i] && n < nr_operands(&formula->nodes[i]); n++)
			needed[formula->nodes[i].operands[n]] = true;
	formula->count = 0;
	for (size_t i = 0; i <= root; i++) {
		struct node node = formula->nodes[i];

		if (!needed[i])
			continue;
		for (size_t n = 0; n < nr_operands(&node); n++)
			node.operands[n] = moved_to[node.operands[n]];
		moved_to[i] = append(formula, node);
	}
	free(needed);
	free(moved_to);
}

unsigned int formula_absence(const struct formula *formula)
{
	return node_absence(&formula->nodes[formula->count - 1]);
}

struct count formula_evaluate(const struct formula *formula, const struct count *inputs)
{
	struct count *values = new_array(formula->count, sizeof(*values)), result;

	for (size_t i = 0; i < formula->count; i++) {
		const struct node *node = &formula->nodes[i];
		struct count operands[ARRAY_SIZE(node->operands)] = {};

		for (size_t n = 0; n < nr_operands(node); n++)
			operands[n] = values[node->operands[n]];
		if (node->kind == NODE_CONSTANT)
			values[i] = node->constant;
		else if (node->kind == NODE_INPUT)
			values[i] = *inputs++;
		else
			values[i] = compute(node, operands);
	}
	result = values[formula->count - 1];
	free(values);
	return result;
}

void formula_free(struct formula *formula)
{
	free(formula->nodes);
	*formula = (struct formula){};
}
