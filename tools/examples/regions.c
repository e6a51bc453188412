// SPDX-License-Identifier: MIT
/* Where a program's work goes: pmcctl stat --regions -e instructions ./regions */
#include <libpmc.h>
#include <pthread.h>

#define NR_THREADS	2
#define NR_FILES	10

/* Two instructions a turn, one of them a branch. */
static void work(unsigned long turns)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns));
}

static void compile(void)
{
	pmc_region_begin("compile");

	pmc_region_begin("parse");
	work(100000);
	pmc_region_end("parse");

	pmc_region_begin("optimize");
	work(300000);
	pmc_region_end("optimize");

	work(50000);
	pmc_region_end("compile");
}

static void *compile_files(void *result)
{
	for (int i = 0; i < NR_FILES; i++)
		compile();
	return result;
}

int main(void)
{
	pthread_t threads[NR_THREADS];

	for (int i = 0; i < NR_THREADS; i++)
		if (pthread_create(&threads[i], NULL, compile_files, NULL))
			return 1;
	for (int i = 0; i < NR_THREADS; i++)
		pthread_join(threads[i], NULL);

	pmc_region_begin("link");
	work(1000000);
	pmc_region_end("link");
	return 0;
}
