// SPDX-License-Identifier: MIT
/*
 * The slow program of top-down.rst. It sorts random sizes into powers of two, by comparisons that
 * the CPU cannot predict; or with the argument "fast", without a branch.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define NR_SIZES	65536
#define NR_BUCKETS	16
#define ROUNDS		50

static uint16_t sizes[NR_SIZES];
static unsigned long buckets[NR_BUCKETS];

/* As many sizes of each length in bits. */
static void __attribute__((noinline)) make_sizes(void)
{
	uint64_t state = 1;

	for (int i = 0; i < NR_SIZES; i++) {
		state = state * 6364136223846793005 + 1442695040888963407;
		sizes[i] = (state >> 32 & 0xffff) >> (state >> 60) | 1;
	}
}

static void __attribute__((noinline)) tally_by_search(void)
{
	for (int i = 0; i < NR_SIZES; i++) {
		int bucket;

#pragma GCC unroll 16
		for (bucket = 0; bucket < NR_BUCKETS - 1; bucket++)
			if (sizes[i] < 2 << bucket)
				break;
		buckets[bucket]++;
	}
}

static void __attribute__((noinline)) tally_by_bit_scan(void)
{
	for (int i = 0; i < NR_SIZES; i++)
		buckets[31 - __builtin_clz(sizes[i])]++;
}

int main(int argc, char **argv)
{
	int fast = argc > 1 && !strcmp(argv[1], "fast");

	make_sizes();
	for (int round = 0; round < ROUNDS; round++) {
		if (fast)
			tally_by_bit_scan();
		else
			tally_by_search();
	}
	for (int bucket = 0; bucket < NR_BUCKETS; bucket++)
		printf("%lu%c", buckets[bucket], bucket == NR_BUCKETS - 1 ? '\n' : ' ');
	return 0;
}
