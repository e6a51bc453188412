// SPDX-License-Identifier: GPL-2.0-only
/* Regions where control does not simply return: longjmp() and coroutines. */
#include <setjmp.h>
#include <ucontext.h>

#include "regions.h"

#define NR_SLICES	10
#define STACK_SIZE	(256 << 10)

/* For each slice of a coroutine: its switches, and reads begun again. */
#define SLICE_SLACK	200

static jmp_buf handler;

static void fail_within(void)
{
	must(pmc_region_begin("parse"));
	loop(TURNS);
	must(pmc_region_begin("token"));
	loop(TURNS);
	longjmp(handler, 1);
}

TEST(unwinding_ends_the_regions_that_a_jump_skipped)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	struct pmc_region_list *list;
	const char *first;

	must(pmc_region_begin("request"));
	if (!setjmp(handler))
		fail_within();
	ASSERT_EQ(0, pmc_region_unwind("request"));
	ASSERT_EQ(0, pmc_region_unwind("request"));
	marked_loop("recover", 3 * TURNS);
	must(pmc_region_end("request"));
	list = tree_of(regions);
	EXPECT_REGION(list, 0, "request", 0, 1);
	EXPECT_TURNS(list, 1, 2 * TURNS, TURNS);
	EXPECT_REGION(list, 2, "token", 2, 1);
	EXPECT_TURNS(list, 2, TURNS, TURNS);
	EXPECT_REGION(list, 3, "recover", 1, 1);
	EXPECT_TURNS(list, 3, 3 * TURNS, 3 * TURNS);
	EXPECT_EQ(0, pmc_region_list_errors(list, &first));
}

TEST(unwinding_stops_at_the_innermost_of_a_name_or_changes_nothing)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);

	for (int i = 0; i < 2; i++) {
		must(pmc_region_begin("eval"));
		must(pmc_region_begin("apply"));
	}
	EXPECT_FAILURE(pmc_region_unwind("main"), EINVAL, PMC_REASON_UNBALANCED, "'main'");
	EXPECT_REGION(tree_of(regions), 3, "apply", 3, 0);
	EXPECT_EQ(-1, pmc_region_begin(""));
	EXPECT_EQ(0, pmc_region_unwind("eval"));
	EXPECT_REGION(tree_of(regions), 3, "apply", 3, 1);
	EXPECT_EQ(0, pmc_region_end("eval"));
	EXPECT_REGION(tree_of(regions), 1, "apply", 1, 0);
	EXPECT_EQ(0, pmc_region_unwind(NULL));
	EXPECT_REGION(tree_of(regions), 0, "eval", 0, 1);
	EXPECT_EQ(PMC_STATUS_EXACT, pmc_region_list_reading(tree_of(regions), 0, 0)->status);
}

TEST(a_child_unwinds_to_a_region_of_its_parent)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);

	must(pmc_region_begin("serve"));
	must(pmc_region_begin("accept"));
	IN_CHILD {
		must(pmc_region_begin("work"));
		EXPECT_EQ(0, pmc_region_unwind("serve"));
		EXPECT_EQ(0, pmc_region_end("serve"));
	}
	EXPECT_REGION(tree_of(regions), 1, "accept", 1, 0);
	EXPECT_REGION(tree_of(regions), 2, "work", 0, 1);
}

struct coroutine {
	const char *name;
	uint64_t turns;
	struct pmc_region_stack *regions;
	ucontext_t context;
	bool done;
};

static ucontext_t scheduler;
static struct coroutine *resumed;

static void run_coroutine(void)
{
	struct coroutine *self = resumed;

	must(pmc_region_begin(self->name));
	for (int i = 0; i < NR_SLICES; i++) {
		loop(self->turns / NR_SLICES);
		swapcontext(&self->context, &scheduler);
	}
	must(pmc_region_end(self->name));
	self->done = true;
}

static void create(struct coroutine *coroutine)
{
	coroutine->regions = given(pmc_region_stack_new());
	must(getcontext(&coroutine->context));
	coroutine->context.uc_stack.ss_sp = given(malloc(STACK_SIZE));
	coroutine->context.uc_stack.ss_size = STACK_SIZE;
	coroutine->context.uc_link = &scheduler;
	makecontext(&coroutine->context, run_coroutine, 0);
}

static void *resume(void *coroutine)
{
	resumed = coroutine;
	must(pmc_region_stack_switch(resumed->regions));
	swapcontext(&scheduler, &resumed->context);
	must(pmc_region_stack_switch(NULL));
	return NULL;
}

/* The two run 2 and 20 million instructions, in a scheduler that runs little. */
static struct pmc_region_list *interleave(const char *first, const char *second)
{
	struct coroutine pair[] = {
		{ .name = first, .turns = 1000000 }, { .name = second, .turns = 10000000 },
	};
	struct pmc_regions *regions = collect(FOUR_EVENTS);

	create(&pair[0]);
	create(&pair[1]);
	must(pmc_region_begin("scheduler"));
	while (!pair[1].done) {
		resume(&pair[0]);
		resume(&pair[1]);
	}
	must(pmc_region_end("scheduler"));
	return tree_of(regions);
}

static void expect_instructions(struct __test_metadata *_metadata, struct pmc_region_list *list,
				size_t index, uint64_t least, unsigned int slices)
{
	const struct pmc_region_count *count = pmc_region_list_reading(list, index, 0);

	TH_LOG("%s: %lu", pmc_region_list_get(list, index)->name, count->inclusive);
	EXPECT_EQ(PMC_STATUS_EXACT, count->status);
	EXPECT_BETWEEN(least, least + tolerance(least) + CALL_SLACK + slices * SLICE_SLACK,
		       count->inclusive);
}

TEST(interleaved_coroutines_get_their_own_counts)
{
	struct pmc_region_list *list = interleave("small", "large");

	EXPECT_REGION(list, 0, "scheduler", 0, 1);
	expect_instructions(_metadata, list, 0, 0, 2 * NR_SLICES);
	EXPECT_REGION(list, 1, "small", 0, 1);
	expect_instructions(_metadata, list, 1, 2000000, NR_SLICES);
	EXPECT_REGION(list, 2, "large", 0, 1);
	expect_instructions(_metadata, list, 2, 20000000, NR_SLICES);
}

TEST(coroutines_in_one_region_add_up)
{
	struct pmc_region_list *list = interleave("task", "task");

	EXPECT_REGION(list, 1, "task", 0, 2);
	expect_instructions(_metadata, list, 1, 22000000, 2 * NR_SLICES);
}

TEST(a_coroutine_moves_on_from_threads_that_have_exited)
{
	struct coroutine coroutine = { .name = "task", .turns = 1000000 };
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	struct pmc_region_list *list;

	create(&coroutine);
	while (!coroutine.done)
		in_threads(1, resume, &coroutine);
	EXPECT_REGION(tree_of(regions), 0, "task", 0, 1);
	expect_instructions(_metadata, tree_of(regions), 0, 2000000, NR_SLICES);
	list = given(pmc_regions_read(regions, PMC_REGIONS_PER_THREAD));
	EXPECT_REGION(list, 1, "task", 0, 0);
	expect_instructions(_metadata, list, 1, 2000000 / NR_SLICES, 1);
	EXPECT_REGION(list, NR_SLICES, "task", 0, 1);
}

TEST(calls_that_are_suspended_or_abandoned_are_unfinished)
{
	struct pmc_regions *regions = collect(FOUR_EVENTS);
	struct pmc_region_stack *stack;

	marked_loop("task", TURNS);
	for (int i = 0; i < 3; i++) {
		stack = given(pmc_region_stack_new());
		must(pmc_region_stack_switch(stack));
		must(pmc_region_begin("task"));
	}
	EXPECT_EQ(stack, pmc_region_stack_current());
	pmc_region_stack_free(stack);
	EXPECT_EQ(NULL, pmc_region_stack_current());
	EXPECT_EQ(3, pmc_region_list_get(tree_of(regions), 0)->unfinished);
	EXPECT_EQ(PMC_STATUS_INCOMPLETE, pmc_region_list_reading(tree_of(regions), 0, 0)->status);
}

TEST(a_stack_outlives_its_collector)
{
	struct pmc_region_stack *stack = given(pmc_region_stack_new());
	struct pmc_regions *regions = collect(FOUR_EVENTS);

	must(pmc_region_stack_switch(stack));
	must(pmc_region_begin("old"));
	must(pmc_region_stack_switch(NULL));
	pmc_regions_close(regions);
	regions = collect("instructions,branches");
	must(pmc_region_stack_switch(stack));
	marked_loop("new", TURNS);
	EXPECT_REGION(tree_of(regions), 0, "new", 0, 1);
	EXPECT_TURNS(tree_of(regions), 0, TURNS, TURNS);
}

TEST_HARNESS_MAIN
