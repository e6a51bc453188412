// SPDX-License-Identifier: GPL-2.0-only
#include "metric/expression.c"
#include "util/util.c"
#include "unit.h"

enum precedence { SUM, PRODUCT, FACTOR };

/* A name stands for its length, so a test sees where the name ended. */
static struct count length_of(const char *name, void *context)
{
	if (!strcmp(name, "missing"))
		return count_absent(PMC_REASON_NO_TARGET);
	return count_exact(strlen(name));
}

static struct evaluation try(const char *text)
{
	return evaluate(text, length_of, NULL);
}

static void assert_value(const char *text, double expected)
{
	struct evaluation result = try(text);

	if (result.expected ||
	    (result.count.value != expected && !(isnan(result.count.value) && isnan(expected))))
		fail_msg("'%s' gave %Lg, expected %g", text, result.count.value, expected);
}

static void assert_error(const char *text, const char *expected, const char *rest)
{
	struct evaluation result = try(text);

	assert_non_null(result.expected);
	assert_string_equal(result.expected, expected);
	assert_string_equal(result.position, rest);
}

static void precedence_and_order(void **state)
{
	assert_value("1 + 2 * 3", 7);
	assert_value("(1+2)*3", 9);
	assert_value("8 - 4 - 2", 2);
	assert_value("8 / 4 / 2", 1);
	assert_value(" 2 * -1.5e1\r\n", -30);
	assert_value("MAX(1, min(5, 3))", 3);
}

static void names_hold_hyphens_dots_and_colons(void **state)
{
	assert_value("branch-misses:u", 15);
	assert_value("L1-dcache-loads/abc", 5);
	assert_value("a.b - c", 2);
	assert_value("abc-1", 2);
	assert_value("'cpu/a,b/' + \"x'y\"", 11);
	assert_value("min + 1", 4);
}

static void a_missing_input_spreads(void **state)
{
	assert_value("0 * missing", NAN);
	assert_value("max(1, missing)", NAN);
	assert_value("min(missing, 1)", NAN);
	assert_int_equal(try("1 / missing").count.reason, PMC_REASON_NO_TARGET);
}

static void division_by_zero_has_no_value(void **state)
{
	assert_value("1 / (1 / 0)", NAN);
	assert_int_equal(try("min(1, 0 / 0)").count.reason, REASON_DIVISION_BY_ZERO);
	assert_int_equal(try("1e308 * 10").count.reason, REASON_OVERFLOW);
}

static void errors_say_what_and_where(void **state)
{
	assert_error("", "a number, an event or '('", "");
	assert_error("1 + * 2", "a number, an event or '('", "* 2");
	assert_error("1e999", "a number, an event or '('", "1e999");
	assert_error("(1", "')'", "");
	assert_error("1 2", "an operator", "2");
	assert_error("max(1)", "','", ")");
	assert_error("'abc", "a name with a closing quote", "'abc");
}

static const char *error_at_depth(size_t depth, char opener)
{
	char *text = new_array(2 * depth + 2, 1);
	const char *expected;

	memset(text, opener, depth);
	text[depth] = '1';
	memset(text + depth + 1, opener == '(' ? ')' : ' ', depth);
	expected = try(text).expected;
	free(text);
	return expected ? expected : "none";
}

static void nesting_is_limited(void **state)
{
	assert_string_equal(error_at_depth(MAX_DEPTH - 1, '('), "none");
	assert_string_equal(error_at_depth(MAX_DEPTH, '('), "at most 63 levels of nesting");
	assert_string_equal(error_at_depth(1000000, '('), "at most 63 levels of nesting");
	assert_string_equal(error_at_depth(1000000, '-'), "at most 63 levels of nesting");
}

static double apply(char symbol, double left, double right)
{
	if (symbol == '/')
		return right ? left / right : NAN;
	if (symbol == '*')
		return left * right;
	return symbol == '+' ? left + right : left - right;
}

/* Writes a random tree with only the brackets that it needs, and returns its value. */
static double write_tree(FILE *stream, int depth, enum precedence least)
{
	int choice = lrand48() % 4;
	enum precedence own = choice < 2 ? SUM : PRODUCT;
	char symbol = "+-*/"[choice];
	double left, right;

	if (!depth || lrand48() % 5 == 0) {
		int leaf = lrand48() % 8;

		if (leaf > 4)
			fprintf(stream, "%.*s", leaf, "l1-miss");
		else
			fprintf(stream, "%d", leaf - 1);
		return leaf > 4 ? leaf : leaf - 1;
	}
	fputs(own < least ? "(" : "", stream);
	left = write_tree(stream, depth - 1, own);
	fprintf(stream, " %c ", symbol);
	right = write_tree(stream, depth - 1, own + 1);
	fputs(own < least ? ")" : "", stream);
	return apply(symbol, left, right);
}

static void random_trees_keep_their_value(void **state)
{
	srand48(1);
	for (int trial = 0; trial < 5000; trial++) {
		char text[1024];
		FILE *stream = fmemopen(text, sizeof(text), "w");
		double value = write_tree(stream, 5, SUM);

		fclose(stream);
		assert_value(text, value);
	}
}

static void random_text_is_read_within_bounds(void **state)
{
	static const char alphabet[] = "()+-*/,'\" .1e:minax\xff";

	srand48(2);
	for (int trial = 0; trial < 50000; trial++) {
		size_t length = lrand48() % 12;
		char *text = new_array(length + 1, 1);
		struct evaluation result;

		for (size_t i = 0; i < length; i++)
			text[i] = alphabet[lrand48() % (sizeof(alphabet) - 1)];
		result = try(text);
		if (result.expected)
			assert_in_range(result.position - text, 0, length);
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(precedence_and_order),
		cmocka_unit_test(names_hold_hyphens_dots_and_colons),
		cmocka_unit_test(a_missing_input_spreads),
		cmocka_unit_test(division_by_zero_has_no_value),
		cmocka_unit_test(errors_say_what_and_where),
		cmocka_unit_test(nesting_is_limited),
		cmocka_unit_test(random_trees_keep_their_value),
		cmocka_unit_test(random_text_is_read_within_bounds),
	};

	return run_unit_tests(tests);
}
