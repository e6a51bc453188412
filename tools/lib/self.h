/* SPDX-License-Identifier: MIT */
/*
 * Who is calling, in a few instructions and with no system call. Thread ids and
 * stack addresses are reused and survive fork(), so neither would do.
 */
#ifndef LIBPMC_SELF_H
#define LIBPMC_SELF_H

#include "util.h"

#define PAGE_SIZE	4096

/* The kernel zeroes this page in a child, however that was forked. */
extern union pmc__process {
	uint64_t mark;
	char page[PAGE_SIZE];
} pmc__process __attribute__((__visibility__("hidden")));

extern __per_thread uint64_t pmc__thread_mark __attribute__((__visibility__("hidden")));

/* Never the value of pmc__self(). */
#define NOBODY	UINT64_MAX

/* What pmc__claim_self() gave the calling thread, if it called that in this process. */
static inline uint64_t pmc__self(void)
{
	return __atomic_load_n(&pmc__process.mark, __ATOMIC_RELAXED) + pmc__thread_mark;
}

/* Returns a number that no other thread of this process or its ancestors has, or NOBODY. */
uint64_t pmc__claim_self(void);

bool pmc__is_of_this_process(uint64_t self);

#endif /* LIBPMC_SELF_H */
