// SPDX-License-Identifier: GPL-2.0-only
/* Which call paths are given for a change, in profiles that have no noise. */
#include <math.h>
#include <string.h>

#include "compare/causes.h"
#include "unit.h"

#define PERIOD	1000

/* The frames are the thread's and then the functions'. Those with a capital are a library's. */
struct stack {
	const char *frames;
	unsigned int old, new;
};

#define CAUSES(...)	causes_of((struct stack[]){ __VA_ARGS__, {} })

static const struct place *place_named(const char *text, bool is_thread)
{
	static struct hash places;
	const char *name = intern(text);
	struct place *place = hash_obtain(&places, KEY(name, 0), sizeof(*place));

	*place = (struct place){ name, name, is_thread ? PLACE_THREAD : PLACE_USER,
				 !is_thread && *name >= 'a', name, name,
				 .object = intern("/program") };
	return place;
}

static void add_stack(struct calltree *tree, const char *frames, unsigned int samples)
{
	struct frame *frame = &tree->root;
	char *rest = strdupa(frames), *name;

	while (samples && (name = strsep(&rest, " "))) {
		const struct place *place = place_named(name, frame == &tree->root);

		frame = calltree_enter(tree, frame, place, place);
	}
	weight_add(&frame->self[NEW], &(struct weight){ samples, samples, samples });
}

/* pmcctl keeps its trees until it exits. */
const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

static struct causes causes_of(const struct stack *stacks)
{
	struct samples samples[NR_SIDES];
	struct summary counts[NR_SIDES];

	for (enum side side = 0; side < NR_SIDES; side++) {
		struct calltree *tree = calltree_new();

		for (const struct stack *stack = stacks; stack->frames; stack++)
			add_stack(tree, stack->frames, side == OLD ? stack->old : stack->new);
		calltree_finish(tree);
		samples[side] = (struct samples){ tree, .runs = 1 };
		counts[side] = (struct summary){ .mean = PERIOD * tree->root.total[NEW].periods };
	}
	return find_causes((const struct samples *[]){ samples, samples + 1 },
			   (const struct summary *[]){ counts, counts + 1 });
}

static void assert_path(const struct path *path, const char *functions, int samples)
{
	const char *seen = path->steps->place->label;

	for (size_t i = 1; i < path->nr_steps; i++)
		seen = intern_format("%s %s", seen, path->steps[i].place->label);
	assert_string_equal(seen, functions);
	assert_int_equal(lround(path->change), samples * PERIOD);
}

static void a_function_is_named_with_the_caller_that_has_most_of_its_change(void **state)
{
	struct causes causes = CAUSES({ "t main parse hash", 1000, 3000 },
				      { "t main emit hash", 1000, 1000 },
				      { "t main parse", 3000, 3000 },
				      { "t main emit", 4000, 4000 });

	assert_int_equal(causes.nr_paths, 1);
	assert_path(causes.paths, "hash parse main", 2000);
	assert_false(causes.paths->inclusive);
	assert_null(causes.paths->library);
	assert_null(causes.paths->thread);
}

static void a_change_in_a_library_belongs_to_the_users_caller(void **state)
{
	struct causes causes = CAUSES({ "t main copy Memcpy Inner", 500, 2500 },
				      { "t main copy", 500, 500 }, { "t main", 8000, 8000 });

	assert_int_equal(causes.nr_paths, 1);
	assert_path(causes.paths, "copy main", 2000);
	assert_non_null(causes.paths->library);
	assert_string_equal(causes.paths->library->label, "Memcpy");
}

static void a_change_that_is_spread_over_callees_is_their_callers(void **state)
{
	struct stack stacks[14] = { { "t main", 20000, 20000 } };
	struct causes causes;

	for (int i = 1; i <= 12; i++)
		stacks[i] = (struct stack){ intern_format("t main pass step%d", i), 100, 300 };
	causes = causes_of(stacks);
	assert_int_equal(causes.nr_paths, 1);
	assert_path(causes.paths, "pass main", 2400);
	assert_true(causes.paths->inclusive);
}

static void paths_that_go_the_way_of_the_whole_come_first(void **state)
{
	struct causes causes = CAUSES({ "t main gone", 3000, 0 }, { "t main small", 0, 2000 },
				      { "worker large", 0, 2500 }, { "t main", 9000, 9000 });

	assert_int_equal(causes.nr_paths, 3);
	assert_path(&causes.paths[0], "large", 2500);
	assert_path(&causes.paths[1], "small main", 2000);
	assert_path(&causes.paths[2], "gone main", -3000);
	assert_string_equal(causes.paths[0].thread->label, "worker");
}

static void a_change_within_the_sampling_error_has_no_path(void **state)
{
	assert_int_equal(CAUSES({ "t a", 5000, 5100 }, { "t b", 5000, 5000 }).nr_paths, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_is_named_with_the_caller_that_has_most_of_its_change),
		cmocka_unit_test(a_change_in_a_library_belongs_to_the_users_caller),
		cmocka_unit_test(a_change_that_is_spread_over_callees_is_their_callers),
		cmocka_unit_test(paths_that_go_the_way_of_the_whole_come_first),
		cmocka_unit_test(a_change_within_the_sampling_error_has_no_path),
	};

	return run_unit_tests(tests);
}
