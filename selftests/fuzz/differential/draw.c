// SPDX-License-Identifier: GPL-2.0-only
/* Draws a workload, and adds up what it is known to do. */
#include <err.h>
#include <stdarg.h>
#include <stdlib.h>

#include "differential.h"

#define MAX_NESTING		3
#define BOTH_CPUS		3
#define STEP_OVERHEAD		300
#define ITEM_OVERHEAD		30	/* for each page, signal or yield */
#define MARKERS_OVERHEAD	5000	/* the first use of a region looks its name up */
#define STEADY_TURNS		10000000

/* The task whose steps are being drawn. */
struct task {
	struct workload *workload;
	unsigned int cpus;
	unsigned int nesting;
	unsigned int region_depth;
	bool is_leader;
	bool is_counted;
};

void add_word(struct words *words, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (words->count == MAX_WORDS ||
	    vasprintf(&words->list[words->count++], format, arguments) < 0)
		errx(2, "no room for a word");
	va_end(arguments);
}

void free_words(struct words *words)
{
	while (words->count)
		free(words->list[--words->count]);
}

static void add_work(struct work *sum, struct work work)
{
	sum->turns += work.turns;
	sum->faults += work.faults;
	sum->sleeps += work.sleeps;
	sum->moves += work.moves;
	sum->overhead += work.overhead + STEP_OVERHEAD;
}

static void add_step(struct task *task, enum step step, uint64_t n, struct work work)
{
	add_word(&task->workload->steps, n ? "%c%lu" : "%c", step, n);
	if (task->is_counted)
		add_work(&task->workload->counted, work);
	for (unsigned int depth = 0; depth < task->region_depth; depth++)
		add_work(&task->workload->regions[depth], work);
}

static void add_plain_step(struct task *task, enum step step)
{
	add_step(task, step, 0, (struct work){});
}

/* A count of a CPU is compared with perf's of the tasks, so they must stay on it. */
static void draw_move(struct task *task)
{
	unsigned int cpus = task->workload->is_pinned ? 1 << below(2) : 1 + below(BOTH_CPUS);

	if (task->workload->target == TARGET_CPU)
		return;
	add_step(task, STEP_MOVE, cpus, (struct work){ .moves = !(cpus & task->cpus) });
	task->cpus = cpus;
}

static void draw_simple_step(struct task *task)
{
	enum step step = ONE_OF(enum step, STEP_LOOP, STEP_LOOP, STEP_TOUCH, STEP_POPULATE,
				STEP_SEGV, STEP_SIGNAL, STEP_SLEEP, STEP_YIELD, STEP_MOVE);
	uint64_t n = 1 + below(step == STEP_LOOP ? 300000 : step == STEP_SLEEP ? 12 : 100);

	if (step == STEP_MOVE) {
		draw_move(task);
		return;
	}
	add_step(task, step, n, (struct work){
		.turns = step == STEP_LOOP ? n : 0,
		.faults = step == STEP_TOUCH || step == STEP_SEGV ? n : 0,
		.sleeps = step == STEP_SLEEP,
		.overhead = step == STEP_LOOP ? 0 : n * ITEM_OVERHEAD,
	});
}

static void draw_region(struct task *task)
{
	add_step(task, STEP_REGION, 0, (struct work){ .overhead = MARKERS_OVERHEAD });
	task->workload->regions[task->region_depth++].regions++;
	for (int steps = 1 + below(3); steps; steps--) {
		if (task->region_depth < REGION_DEPTH && one_in(4))
			draw_region(task);
		else
			draw_simple_step(task);
	}
	add_plain_step(task, STEP_END);
	task->region_depth--;
}

static void draw_exec(struct task *task)
{
	bool by_thread = one_in(2);

	add_step(task, STEP_EXEC, by_thread, (struct work){});
	task->workload->nr_images++;
	if (by_thread && task->workload->inherits)
		task->workload->nr_tasks++;
	else if (by_thread)
		task->is_counted = false;
}

static void draw_block(struct task *task);

static void draw_child(struct task *parent)
{
	struct task child = *parent;

	child.nesting++;
	child.is_leader = one_in(2);
	child.is_counted = child.workload->inherits;
	child.workload->nr_tasks += child.is_counted;
	child.workload->nr_images += child.is_leader;
	add_plain_step(parent, child.is_leader ? STEP_FORK : STEP_THREAD);
	draw_block(&child);
	add_plain_step(parent, STEP_END);
	if (child.workload->is_steady || one_in(4))
		add_plain_step(parent, STEP_WAIT);
}

static void draw_steady_block(struct task *task)
{
	uint64_t turns = STEADY_TURNS + below(STEADY_TURNS);

	add_step(task, STEP_LOOP, turns, (struct work){ .turns = turns });
	if (task->nesting < MAX_NESTING - 1)
		draw_child(task);
	draw_move(task);
	add_step(task, STEP_LOOP, turns, (struct work){ .turns = turns });
}

static void draw_block(struct task *task)
{
	int steps = 1 + below(task->nesting ? 5 : 12);

	if (task->workload->is_steady) {
		draw_steady_block(task);
		return;
	}
	for (; steps && task->workload->steps.count < MAX_STEPS / 2; steps--) {
		if (task->nesting < MAX_NESTING && one_in(3))
			draw_child(task);
		else if (task->is_leader && one_in(10))
			draw_exec(task);
		else if (one_in(5))
			draw_region(task);
		else
			draw_simple_step(task);
	}
}

void draw_workload(struct workload *workload, bool clock_is_steady)
{
	struct task task = { .workload = workload, .is_leader = true, .is_counted = true };

	*workload = (struct workload){ .nr_tasks = 1, .nr_images = 1 };
	workload->target = one_in(2) ? TARGET_COMMAND : 1 + below(TARGET_CPU);
	workload->is_steady = clock_is_steady && one_in(8);
	workload->is_pinned = workload->target == TARGET_CPU || !one_in(3);
	workload->inherits = workload->target == TARGET_CPU || workload->is_steady || !one_in(5);
	/* The tools run on CPU 0, and so does a command that they start. */
	workload->first_cpu = workload->target != TARGET_COMMAND;
	task.cpus = 1 << workload->first_cpu;
	if (workload->target != TARGET_COMMAND)
		add_plain_step(&task, STEP_GATE);
	draw_block(&task);
}
