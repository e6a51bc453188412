// SPDX-License-Identifier: GPL-2.0-only
/*
 * Known shares of one loop in regions, of every 100 instructions:
 *
 *   10 in none, 10 in "outer", 30 in "outer/inner", 20 in a child's "child",
 *   20 in a thread's "thread", and 10 in a coroutine's "task", which is at a site too.
 */
#include <libpmc_profile.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define NR_ROUNDS	10
#define TURNS_FOR_10	500000

static void spin(uint64_t share)
{
	uint64_t turns = share * TURNS_FOR_10 / 10;

	asm volatile("1: dec %0; jnz 1b" : "+r" (turns) : : "cc", "memory");
}

static void *spin_in_region(void *name)
{
	pmc_region_begin(name);
	spin(20 * NR_ROUNDS);
	pmc_region_end(name);
	return NULL;
}

static void run_round(struct pmc_region_stack *task)
{
	spin(10);
	pmc_region_begin("outer");
	pmc_region_begin("inner");
	spin(30);
	pmc_region_stack_switch(task);
	pmc_site_set(1, 7);
	spin(10);
	pmc_site_set(0, 0);
	pmc_region_stack_switch(NULL);
	pmc_region_unwind("outer");
	spin(10);
	pmc_region_end("outer");
}

int main(void)
{
	struct pmc_region_stack *task = pmc_region_stack_new();
	pthread_t thread;

	if (pmc_sites_enable() || pmc_name_method(1, "method"))
		return 1;
	pmc_region_stack_switch(task);
	pmc_region_begin("task");
	pmc_region_stack_switch(NULL);
	if (!fork()) {
		spin_in_region("child");
		return 0;
	}
	if (pthread_create(&thread, NULL, spin_in_region, "thread"))
		return 1;
	for (int i = 0; i < NR_ROUNDS; i++)
		run_round(task);
	pmc_region_stack_switch(task);
	pmc_region_end("task");
	return pthread_join(thread, NULL) || wait(NULL) < 0;
}
