// SPDX-License-Identifier: MIT
/* A caller's number has its process in the top bits and its thread in the rest. */
#include <sys/mman.h>

#include "self.h"

#define THREAD_BITS	44
#define THREAD_MASK	((1ULL << THREAD_BITS) - 1)

union pmc__process pmc__process __attribute__((__aligned__(PAGE_SIZE)));
__per_thread uint64_t pmc__thread_mark;

/* A child inherits these, so its numbers differ from all that it can have copies of. */
static uint64_t processes, threads;

static bool mark_process(void)
{
	uint64_t unmarked = 0, mark;

	if (__atomic_load_n(&pmc__process.mark, __ATOMIC_ACQUIRE))
		return true;
	if (madvise(&pmc__process, sizeof(pmc__process), MADV_WIPEONFORK))
		return false;
	mark = __atomic_add_fetch(&processes, 1, __ATOMIC_RELAXED) << THREAD_BITS;
	__atomic_compare_exchange_n(&pmc__process.mark, &unmarked, mark, false, __ATOMIC_RELEASE,
				    __ATOMIC_RELAXED);
	return true;
}

uint64_t pmc__claim_self(void)
{
	if (!mark_process())
		return NOBODY;
	if (!pmc__thread_mark)
		pmc__thread_mark = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
	return pmc__self();
}

bool pmc__is_of_this_process(uint64_t self)
{
	return (self & ~THREAD_MASK) == (pmc__self() & ~THREAD_MASK);
}
