// SPDX-License-Identifier: GPL-2.0-only
/* A player: threads that each draw operations from the table. */
#include <stdio.h>
#include <sys/mman.h>

#include "fuzz.h"

__thread uint64_t dice;
__thread struct scratch *scratch;

#define OPERATIONS_PER_WINDOW	32

#define OPERATION(name, weight)		{ #name, op_##name, weight, true }
#define PARENTS_OPERATION(name, weight)	{ #name, op_##name, weight, false }

/* The slow ones are rare. */
static const struct operation {
	const char *name;
	void (*run)(int fd);
	unsigned int weight;
	bool suits_child;
} operations[] = {
	OPERATION(new_set, 250),	OPERATION(new_own_set, 60),
	OPERATION(new_sampler, 40),	OPERATION(new_publisher, 30),
	OPERATION(reopen, 40),		OPERATION(share, 20),
	OPERATION(configure, 150),	OPERATION(sample, 100),
	OPERATION(attach, 800),		OPERATION(start, 1200),
	OPERATION(stop, 700),		OPERATION(reset, 500),
	OPERATION(read, 1500),		OPERATION(rows, 500),
	OPERATION(info, 50),		OPERATION(query, 300),
	OPERATION(declare, 100),	OPERATION(read_app, 200),
	OPERATION(sites, 30),		OPERATION(unknown, 20),
	OPERATION(poll, 200),		OPERATION(perf, 10),

	OPERATION(map, 200),		OPERATION(unmap, 100),
	OPERATION(remap, 100),		OPERATION(protect, 100),
	OPERATION(advise, 150),		OPERATION(touch, 400),
	OPERATION(rdpmc, 100),

	OPERATION(browse, 100),		OPERATION(reread, 300),

	OPERATION(spin, 500),		OPERATION(yield, 300),
	OPERATION(migrate, 150),	OPERATION(thread, 40),
	PARENTS_OPERATION(fork, 25),	PARENTS_OPERATION(signal, 80),
	PARENTS_OPERATION(hotplug, 2),
};

#define NR_OPERATIONS	(sizeof(operations) / sizeof(*operations))

static unsigned int player_number, operations_each;

static const struct operation *draw(void)
{
	const struct operation *operation = operations;
	unsigned int total = 0;

	for (unsigned int i = 0; i < NR_OPERATIONS; i++)
		total += operations[i].weight;
	for (unsigned int left = below(total); left >= operation->weight; operation++)
		left -= operation->weight;
	return operation;
}

/*
 * Each operation has a stream of its own, so that what it finds, which depends
 * on the other threads, has no effect on the operations after it.
 */
static void run_operations(unsigned int thread, unsigned int count, bool as_child)
{
	for (unsigned int i = 0; i < count && !peek(world->failed); i++) {
		const struct operation *operation = draw();
		int fd = FIRST_SLOT + below(NR_SLOTS);
		uint64_t own = roll(), rest = dice;

		if (as_child && !operation->suits_child)
			continue;
		if (world->verbose && !as_child)
			dprintf(STDOUT_FILENO, "# round %u player %u thread %u step %u: %s %d\n",
				world->round, player_number, thread, i, operation->name, fd);

		dice = own;
		operation->run(fd);
		dice = rest;
		if (!as_child && !(tally(world->operations) % OPERATIONS_PER_WINDOW))
			wake_bystander();
	}
}

void play_as_child(unsigned int count)
{
	prepare_faults();
	run_operations(0, count, true);
}

static void *play_thread(void *number)
{
	unsigned int thread = (uintptr_t)number;

	dice = world->seed;
	dice = roll() + (world->round * NR_PLAYERS + player_number) * MAX_THREADS + thread;
	scratch = mmap((void *)SCRATCH(thread), sizeof(*scratch), PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	check(scratch != MAP_FAILED);
	prepare_faults();
	announce_task();
	run_operations(thread, operations_each, false);
	return NULL;
}

/* Player 0 is root. It returns with everything still open, mapped and running. */
void play(unsigned int player, unsigned int threads, unsigned int count)
{
	pthread_t others[MAX_THREADS];

	player_number = player;
	operations_each = count;
	if (player) {
		use_private_dev();
		become(ALICE, 0);
	}
	prepare_memory();
	prepare_tasks();
	for (int fd = FIRST_SLOT; fd < FIRST_SLOT + NR_SLOTS; fd++)
		op_reopen(fd);

	for (uintptr_t thread = 1; thread < threads; thread++)
		others[thread] = start_thread(play_thread, (void *)thread);
	play_thread(0);
	for (unsigned int thread = 1; thread < threads; thread++)
		join_thread(others[thread]);
}
