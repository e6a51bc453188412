/* SPDX-License-Identifier: GPL-2.0-only */
/* Random choices, from a stream that each thread seeds for itself. */
#ifndef PMC_FUZZ_RANDOM_H
#define PMC_FUZZ_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

extern __thread uint64_t random_state;

/* SplitMix64, whose streams are unrelated even for neighbouring seeds. */
static inline uint64_t random_u64(void)
{
	uint64_t bits = random_state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static inline uint64_t below(uint64_t limit)
{
	return random_u64() % limit;
}

static inline bool one_in(unsigned int times)
{
	return !below(times);
}

static inline uint32_t sometimes(unsigned int times, uint32_t flag)
{
	return one_in(times) ? flag : 0;
}

#define ONE_OF(type, ...) ({					\
	const type __choices[] = { __VA_ARGS__ };		\
								\
	__choices[below(sizeof(__choices) / sizeof(type))];	\
})

#endif /* PMC_FUZZ_RANDOM_H */
