// SPDX-License-Identifier: GPL-2.0-only
#include "metric/expression.c"
#include "metric/formula.c"
#include "util/lookup.c"
#include "util/util.c"
#include "unit.h"

enum precedence { SUM, PRODUCT, FACTOR };

struct evaluation {
	struct count count;
	const char *expected, *position;
	char inputs[256];	/* those that would be counted, each followed by a space */
};

static bool perf_grammar;

static size_t resolve(struct compiler *compiler, const char *name)
{
	if (!strcmp(name, "lacking"))
		return formula_unsupported(&compiler->formula, PMC_REASON_NO_SUCH_EVENT);
	if (!strcmp(name, "#guess"))
		return formula_constant(&compiler->formula,
					count_mark(count_exact(1), PMC_STATUS_ESTIMATED,
						   REASON_SMT));
	if (!strcmp(name, "circle"))
		return compile(compiler, "circle + circle", resolve);
	/* "x3" is x2 + x2, and so on down to "x0". */
	if (*name == 'x' && atoi(name + 1) > 0 && atoi(name + 1) < 100)
		return compile(compiler, intern_format("x%1$d + x%1$d", atoi(name + 1) - 1),
			       resolve);
	return formula_input(&compiler->formula, name);
}

/* An event counts the length of its name, so a test sees where the name ended. */
static struct evaluation try(const char *text)
{
	struct compiler compiler = { .perf_grammar = perf_grammar };
	struct formula formula = compiler_finish(&compiler, compile(&compiler, text, resolve));
	struct evaluation result = { .expected = compiler.expected, .position = compiler.position };
	struct count inputs[16], *input = inputs;

	for (size_t i = 0; i < formula.count; i++) {
		const char *name = formula.nodes[i].event;

		if (!name)
			continue;
		*input++ = strcmp(name, "missing") ? count_exact(strlen(name)) :
						     count_absent(PMC_REASON_NO_TARGET);
		strcat(strcat(result.inputs, name), " ");
	}
	result.count = formula_evaluate(&formula, inputs);
	formula_free(&formula);
	return result;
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
	static const char alphabet[] = "()+-*/,'\" .1e:minax@#\\<\xff";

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

static void users_lack_perfs_additions(void **state)
{
	assert_error("1 if 2 else 3", "an operator", "if 2 else 3");
	assert_error("1 < 2", "an operator", "< 2");
	assert_error("5 % 2", "an operator", "% 2");
	assert_error("d_ratio(1, 2)", "an operator", "(1, 2)");
	assert_error("#SMT_on", "a number, an event or '('", "#SMT_on");
}

static void perfs_precedence(void **state)
{
	assert_value("1 + 7 % 4 * 2", 7);
	assert_value("7.9 % 2.9", 1);
	assert_value("3 > 1 + 1", 1);
	assert_value("2 < 1 + 1", 0);
	assert_value("2 & 3 > 1", 1);
	assert_value("1 ^ 1 & 0", 1);
	assert_value("4 ^ 2", 0);
	assert_value("1 | 1 ^ 1", 1);
	assert_value("0 | 0", 0);
	assert_value("5 + 1 if 0 | 1 else 2", 6);
	assert_value("1 if 0 else 2 if 0 else 3 + 1", 4);
	assert_value("2 * (1 if abc > 2 else 5)", 2);
	assert_value("2 * (1 if ab > 2 else 5)", 10);
	assert_error("1 if 2", "'else'", "");
}

static void perfs_functions(void **state)
{
	assert_value("d_ratio(abc, 2) + d_ratio(abc, 0)", 1.5);
	assert_value("has_event(abc) + 2 * has_event(lacking)", 1);
	assert_value("source_count(abc)", 1);
	assert_value("source_count(lacking)", NAN);
	assert_int_equal(try("abc % 0.5").count.reason, REASON_DIVISION_BY_ZERO);
}

static void perfs_names(void **state)
{
	assert_string_equal(try("a-b").inputs, "a b ");
	assert_string_equal(try("topdown\\-fe\\-bound/A.1_B:k").inputs,
			    "topdown-fe-bound A.1_B:k ");
	assert_string_equal(try("min(cpu@A\\,cmask\\=1@u, msr@tsc\\,cpu=x@)").inputs,
			    "cpu@A,cmask=1@u msr@tsc,cpu=x@ ");
	assert_string_equal(try("iffy if elsewhere else #x").inputs, "iffy elsewhere #x ");
}

static void a_branch_that_is_never_taken_is_not_counted(void **state)
{
	assert_string_equal(try("a / 2 if 0 > 1 else b").inputs, "b ");
	assert_string_equal(try("lacking if has_event(lacking) else b").inputs, "b ");
	assert_string_equal(try("a if #guess else lacking").inputs, "a ");
	assert_int_equal(try("a if #guess else b").count.marks, PMC_MARK_ESTIMATED);
	assert_value("1 if missing else 2", NAN);
}

static void nothing_is_counted_for_what_is_not_supported(void **state)
{
	assert_string_equal(try("a + (b if c else lacking)").inputs, "");
	assert_int_equal(try("a + 0 * lacking").count.reason, PMC_REASON_NO_SUCH_EVENT);
}

static void references_cost_no_more_than_their_text(void **state)
{
	assert_value("x60", 0x1p61);
	assert_string_equal(try("x70").expected, "at most 63 levels of nesting");
	assert_string_equal(try("circle").expected, "at most 63 levels of nesting");
}

static int use_perf_grammar(void **state)
{
	perf_grammar = true;
	return 0;
}

#define perf_test(test) cmocka_unit_test_setup(test, use_perf_grammar)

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
		cmocka_unit_test(users_lack_perfs_additions),
		perf_test(perfs_precedence),
		perf_test(perfs_functions),
		perf_test(perfs_names),
		perf_test(a_branch_that_is_never_taken_is_not_counted),
		perf_test(nothing_is_counted_for_what_is_not_supported),
		perf_test(references_cost_no_more_than_their_text),
		perf_test(random_text_is_read_within_bounds),
	};

	return run_unit_tests(tests);
}
