/* SPDX-License-Identifier: MIT */
/*
 * Reading counters with rdpmc, through a set's struct pmc_page. Only the thread
 * that the set counts may do so.
 *
 * The page works like a seqcount. The driver changes it only while that thread
 * is interrupted, so a reader needs compiler barriers but no memory barriers.
 */
#ifndef LIBPMC_PAGE_H
#define LIBPMC_PAGE_H

#include "../util.h"

#define PAGE_READ(field)	(*(const volatile typeof(field) *)&(field))

/* Added to the size of n events, this gives the offset in the page of events[n - 1].field. */
#define OF_EVENT_BEFORE(field) \
	(offsetof(struct pmc_page, events[0].field) - sizeof(struct pmc_page_event))

/*
 * Read the totals of the first @count events, between fences. This is assembly so
 * that one register, counting down to zero, indexes both arrays and ends the loop.
 * Compilers use three registers for that.
 */
static inline void pmc__read_counters(const struct pmc_page *page, uint64_t *values, size_t count)
{
	size_t index = count * sizeof(*values);

	asm volatile("lfence\n"
		     "1: mov %c[number](%[page], %[index], %c[scale]), %%ecx\n"
		     "rdpmc\n"
		     "shl $32, %%rdx\n"
		     "or %%rdx, %%rax\n"
		     "sub %c[base](%[page], %[index], %c[scale]), %%rax\n"
		     "and %c[mask](%[page], %[index], %c[scale]), %%rax\n"
		     "add %c[offset](%[page], %[index], %c[scale]), %%rax\n"
		     "mov %%rax, -8(%[values], %[index])\n"
		     "sub $8, %[index]\n"
		     "jnz 1b\n"
		     "lfence"
		     : [index] "+&r" (index)
		     : [page] "r" (page), [values] "r" (values),
		       [scale] "i" (sizeof(*page->events) / sizeof(*values)),
		       [number] "i" (OF_EVENT_BEFORE(index)),
		       [base] "i" (OF_EVENT_BEFORE(base)),
		       [mask] "i" (OF_EVENT_BEFORE(mask)),
		       [offset] "i" (OF_EVENT_BEFORE(offset))
		     : "rax", "rcx", "rdx", "cc", "memory");
}

/* Fills @values from the counters, and ends with a fence. It defines the meaning of @n. */
typedef void page_reader_t(const struct pmc_page *page, uint64_t *values, size_t n);

/* One attempt. It fails if the driver has disabled the page, or changes it meanwhile. */
static __inlined bool pmc__try_page(page_reader_t *read, const struct pmc_page *page,
				    uint64_t *values, size_t n)
{
	uint32_t sequence = PAGE_READ(page->sequence);

	/* After a barrier plain loads are safe, and each compiles into its comparison. */
	asm volatile("" : : : "memory");
	if (unlikely(!page->nr_events))
		return false;
	read(page, values, n);
	return likely(sequence == page->sequence);
}

/* Retry until a read is consistent. Returns false if the caller must use the ioctl instead. */
static __inlined bool pmc__read_page(page_reader_t *read, const struct pmc_page *page,
				     uint64_t *values, size_t n)
{
	for (int tries = 1; !pmc__try_page(read, page, values, n); tries++)
		if (tries == PMC_PAGE_TRIES || !PAGE_READ(page->nr_events))
			return false;
	return true;
}

#endif /* LIBPMC_PAGE_H */
