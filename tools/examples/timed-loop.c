// SPDX-License-Identifier: MIT
/* What one turn of a loop costs: timed-loop [EVENTS] */
#include <err.h>
#include <libpmc.h>
#include <stdio.h>
#include <string.h>

#define TURNS	100000
#define TRIES	15

struct sample {
	uint64_t counts[PMC_MAX_EVENTS];
	uint64_t ns;
};

static void work(unsigned long turns)
{
	asm volatile("1: nop; dec %0; jnz 1b" : "+r" (turns));
}

static void keep_least(uint64_t *least, uint64_t value)
{
	if (value < *least)
		*least = value;
}

/* An interrupt can only add to a count, so take the least of several tries. */
static void try_once(struct pmc_set *set, struct pmc_clock *clock, struct sample *least)
{
	struct sample before, after;
	int inexact;

	pmc_clock_read(clock, &before.ns);
	inexact = pmc_read(set, before.counts, PMC_MAX_EVENTS);
	work(TURNS);
	inexact |= pmc_read(set, after.counts, PMC_MAX_EVENTS);
	pmc_clock_read(clock, &after.ns);
	if (inexact)
		errx(1, "%s", inexact < 0 ? pmc_error() : "a count is not exact");

	for (size_t i = 0; i < pmc_events_count(pmc_get_events(set)); i++)
		keep_least(&least->counts[i], after.counts[i] - before.counts[i]);
	keep_least(&least->ns, after.ns - before.ns);
}

int main(int argc, char **argv)
{
	struct pmc_set *set = pmc_open(argc > 1 ? argv[1] : "instructions,cycles");
	struct pmc_clock *clock = pmc_clock_open(PMC_CLOCK_NANOSECONDS);
	const struct pmc_event_info *event;
	struct sample least;

	if (!set || !clock || pmc_start(set))
		errx(1, "%s", pmc_error());
	memset(&least, 0xff, sizeof(least));
	for (int i = 0; i < TRIES; i++)
		try_once(set, clock, &least);

	for (size_t i = 0; (event = pmc_events_get(pmc_get_events(set), i)); i++)
		printf("%.2f %s a turn\n", (double)least.counts[i] / TURNS, event->name);
	printf("%.2f ns a turn\n", (double)least.ns / TURNS);
	pmc_clock_close(clock);
	pmc_close(set);
	return 0;
}
