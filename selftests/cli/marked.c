// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program whose arguments are its markers and its work:
 *
 *	+NAME	begin a region		-NAME	end it
 *	NUMBER	that many turns of a loop of two instructions
 *	xNUMBER	that many calls of an empty region, "empty"
 *	@NUMBER	an OpenMP loop of four threads; each does that many turns in a region, "kernel"
 */
#include <libpmc.h>
#include <stdlib.h>

#define NR_THREADS 4

static void work(unsigned long turns)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns));
}

static void enter_empty_regions(unsigned long calls)
{
	/* A name near the end of a cache line would cost more than the net counts subtract. */
	static const char name[] __attribute__((aligned(64))) = "empty";

	while (calls--) {
		pmc_region_begin(name);
		pmc_region_end(name);
	}
}

static void work_in_parallel(unsigned long turns)
{
#pragma omp parallel for num_threads(NR_THREADS) schedule(static)
	for (int i = 0; i < NR_THREADS; i++) {
		pmc_region_begin("kernel");
		work(turns);
		pmc_region_end("kernel");
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *word = argv[i];

		if (*word == '+')
			pmc_region_begin(word + 1);
		else if (*word == '-')
			pmc_region_end(word + 1);
		else if (*word == 'x')
			enter_empty_regions(atol(word + 1));
		else if (*word == '@')
			work_in_parallel(atol(word + 1));
		else
			work(atol(word));
	}
	return 0;
}
