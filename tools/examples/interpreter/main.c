// SPDX-License-Identifier: MIT
/*
 * interpreter [--wait | --hash]: run a program that makes garbage, then print
 * the runtime's own tally. With --wait it stays until the end of its input, so
 * that its counters can be read. With --hash it runs a program whose work lies
 * 7:3 in two bytecodes, which only a profile by site can tell apart.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "runtime.h"

#define ROUNDS	5000
#define WIDTH	100	/* of each thread's table: more than the mark queue holds */

enum { TABLE, CELL, INDEX };

#define PUSH(number)	{ OP_PUSH, number }
#define LOAD(local)	{ OP_LOAD, local }
#define STORE(local)	{ OP_STORE, local }
#define DO(operation)	{ OP_##operation, 0 }
#define REPEAT_FROM(start, times) \
	LOAD(INDEX), PUSH(1), DO(ADD), STORE(INDEX), \
	LOAD(INDEX), PUSH(times), { OP_JUMP_IF_LESS, start }

enum { FILL = 3, ADD_UP = 33 };

static const struct instruction garbage_code[] = {
	PUSH(WIDTH), DO(NEW), STORE(TABLE),

	/* table[index % WIDTH] = [index, new object] */
	[FILL] = PUSH(2), DO(NEW), STORE(CELL),
	LOAD(CELL), PUSH(0), LOAD(INDEX), DO(SET),
	LOAD(CELL), PUSH(1), LOAD(INDEX), PUSH(4), DO(MODULO), DO(NEW), DO(SET),
	LOAD(TABLE), LOAD(INDEX), PUSH(WIDTH), DO(MODULO), LOAD(CELL), DO(SET),
	REPEAT_FROM(FILL, ROUNDS),

	/* The sum of table[index][0], kept on the stack */
	PUSH(0), STORE(INDEX), PUSH(0),
	[ADD_UP] = LOAD(TABLE), LOAD(INDEX), DO(GET), PUSH(0), DO(GET), DO(ADD),
	REPEAT_FROM(ADD_UP, WIDTH),
	DO(HALT),
};

static const struct instruction hash_code[] = {
	LOAD(CELL), { OP_HASH, 70000 }, { OP_HASH, 30000 }, STORE(CELL),
	REPEAT_FROM(0, 250),
	LOAD(CELL), DO(HALT),
};

#define LENGTH(code)	(sizeof(code) / sizeof(*(code)))

static struct site garbage_sites[LENGTH(garbage_code)], hash_sites[LENGTH(hash_code)];

static const struct method garbage = {
	1, "garbage", garbage_code, LENGTH(garbage_code), garbage_sites
};

static const struct method hash = { 2, "hash", hash_code, LENGTH(hash_code), hash_sites };

static const char *const names[NR_COUNTERS] = {
	"bytecodes", "thread-switches", "objects-allocated", "bytes-allocated", "bytes-freed",
	"gc-runs", "gc-deferrals", "gc-deferrals-max", "gc-rescans",
};

uint64_t *counters[NR_COUNTERS];

/* A runtime must work without the module too, so a counter that is refused stays private. */
static void publish_counters(void)
{
	static uint64_t unpublished[NR_COUNTERS];

	for (int i = 0; i < NR_COUNTERS; i++) {
		unsigned int kind = i == PMC_APP_GC_DEFERRALS_MAX ? PMC_APP_MARK : PMC_APP_SUM;

		counters[i] = pmc_publish(names[i], kind) ?: &unpublished[i];
	}
	if (counters[0] == unpublished)
		warnx("not publishing: %s", pmc_error());
}

int main(int argc, char **argv)
{
	bool wait = argc == 2 && !strcmp(argv[1], "--wait");
	const struct method *method = argc == 2 && !strcmp(argv[1], "--hash") ? &hash : &garbage;
	uint64_t tally[NR_COUNTERS] = {};

	if (argc > 1 && !wait && method != &hash)
		errx(2, "usage: interpreter [--wait | --hash]");
	publish_counters();
	announce_method(method);
	pmc_region_begin("run");
	run_threads(method);
	pmc_region_end("run");
	record_sites(method);
	for (int i = 0; i < NR_THREADS && method == &garbage; i++)
		if (threads[i].result != WIDTH * (2 * ROUNDS - WIDTH - 1) / 2)
			errx(1, "thread %d came to %ld, which is wrong", i, threads[i].result);

	tally_threads(tally);
	tally_heap(tally);
	for (int i = 0; i < NR_COUNTERS; i++)
		printf("%" PRIu64 " %s\n", tally[i], names[i]);
	fflush(stdout);
	while (wait && getchar() != EOF)
		;
	return 0;
}
