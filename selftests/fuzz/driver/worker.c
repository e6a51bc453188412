// SPDX-License-Identifier: GPL-2.0-only
/* A worker: threads that each draw operations from the table. */
#include <stdio.h>
#include <sys/mman.h>

#include "fuzz.h"

__thread uint64_t random_state;
__thread struct scratch *scratch;

#define OPERATIONS_PER_WINDOW	32

#define OPERATION(name, weight)		{ #name, op_##name, weight, true }
#define PARENTS_OPERATION(name, weight)	{ #name, op_##name, weight, false }

/* Slow operations have small weights. */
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
	OPERATION(seal, 60),		OPERATION(file_id, 20),
	OPERATION(new_from, 30),	OPERATION(new_on_removed, 10),

	OPERATION(map, 200),		OPERATION(unmap, 100),
	OPERATION(remap, 100),		OPERATION(protect, 100),
	OPERATION(advise, 150),		OPERATION(touch, 400),
	OPERATION(rdpmc, 100),		OPERATION(change_code, 150),
	OPERATION(run_code, 150),

	OPERATION(browse, 100),		OPERATION(reread, 300),

	OPERATION(spin, 350),		OPERATION(spin_off_stack, 150),
	OPERATION(yield, 300),		PARENTS_OPERATION(guest, 100),
	OPERATION(migrate, 150),	OPERATION(thread, 40),
	PARENTS_OPERATION(fork, 25),	PARENTS_OPERATION(signal, 80),
	PARENTS_OPERATION(hotplug, 2),	OPERATION(move, 40),
};

#define NR_OPERATIONS	(sizeof(operations) / sizeof(*operations))

static unsigned int worker_number, operations_each;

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
 * Each operation gets its own random stream. How many numbers it draws depends on the other
 * threads, and must not change the operations that follow it.
 */
static void run_operations(unsigned int thread, unsigned int count, bool as_child)
{
	for (unsigned int i = 0; i < count && !load_acquire(shared->failed); i++) {
		const struct operation *operation = draw();
		int fd = FIRST_SLOT + below(NR_SLOTS);
		uint64_t own = random_u64(), rest = random_state;

		if (as_child && !operation->suits_child)
			continue;
		if (shared->verbose && !as_child)
			dprintf(STDOUT_FILENO, "# round %u worker %u thread %u step %u: %s %d\n",
				shared->round, worker_number, thread, i, operation->name, fd);

		random_state = own;
		operation->run(fd);
		random_state = rest;
		if (!as_child && !(tally(shared->operations) % OPERATIONS_PER_WINDOW))
			wake_bystander();
	}
}

void run_in_child(unsigned int count)
{
	prepare_faults();
	run_operations(0, count, true);
}

static void *worker_thread(void *number)
{
	unsigned int thread = (uintptr_t)number;

	random_state = shared->seed;
	random_state = random_u64() +
		       (shared->round * NR_WORKERS + worker_number) * MAX_THREADS + thread;
	scratch = mmap((void *)SCRATCH(thread), sizeof(*scratch), PROT_READ | PROT_WRITE,
		       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	check(scratch != MAP_FAILED);
	prepare_faults();
	announce_task();
	run_operations(thread, operations_each, false);
	return NULL;
}

/* Worker 0 is root, unless there is a spy. It returns with everything still open and running. */
void run_worker(unsigned int worker, unsigned int threads, unsigned int count)
{
	pthread_t others[MAX_THREADS];

	worker_number = worker;
	operations_each = count;
	if (worker || has_spy()) {
		use_private_dev();
		become(ALICE, 0);
	}
	prepare_memory();
	prepare_tasks();
	for (int fd = FIRST_SLOT; fd < FIRST_SLOT + NR_SLOTS; fd++)
		op_reopen(fd);

	for (uintptr_t thread = 1; thread < threads; thread++)
		others[thread] = start_thread(worker_thread, (void *)thread);
	worker_thread(0);
	for (unsigned int thread = 1; thread < threads; thread++)
		join_thread(others[thread]);
}
