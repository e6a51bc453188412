/* SPDX-License-Identifier: MIT */
/* A set, and the read without a system call. */
#ifndef LIBPMC_SET_H
#define LIBPMC_SET_H

#include "../events/events.h"
#include "../self.h"

struct pmc_set {
	uint64_t reader;		/* the pmc__self() that may use @page, or NOBODY */
	const struct pmc_page *page;
	struct pmc_events events;	/* a view, whose room follows this struct */
	int fd;
	bool readable_by_rdpmc;		/* as far as its events and flags tell */
	bool has_target;
	unsigned int nr_clocks;
};

/* Copy a caller's options, which may be those of an earlier or a later release. */
int pmc__copy_options(struct pmc_options *options, const struct pmc_options *given, size_t size);

/* A stopped set that counts the calling thread alone. */
struct pmc_set *pmc__open_own(const struct pmc_events *events);

/* The driver sees a stand-in for an event that libpmc knows to be absent. Give its own reason. */
void pmc__explain_absent(const struct pmc_events *events, void *readings, size_t size);

/* Only the compiler can reorder a read of the page: it changes while its thread is stopped. */
#define PAGE_READ(field)	(*(const volatile typeof(field) *)&(field))

/* Where a field of events[n - 1] lies in the page, less the size of n events. */
#define OF_EVENT_BEFORE(field) \
	(offsetof(struct pmc_page, events[0].field) - sizeof(struct pmc_page_event))

/*
 * Each event's total, between fences. One index, running down to zero, serves
 * both arrays and ends the loop; compilers spend three registers on that.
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

/*
 * One try, which fails if the page is out of use or changes meanwhile. Only the
 * page's own thread may call this, and @count is the number of the set's events.
 */
static inline bool pmc__try_page(const struct pmc_page *page, uint64_t *values, size_t count)
{
	uint32_t sequence = PAGE_READ(page->sequence);

	/* Between barriers, plain loads do, and each folds into its comparison. */
	asm volatile("" : : : "memory");
	if (unlikely(!page->nr_events))
		return false;
	pmc__read_counters(page, values, count);
	return likely(sequence == page->sequence);
}

/* As many tries as it takes. Returns false if the kernel must be asked instead. */
static inline bool pmc__read_page(const struct pmc_page *page, uint64_t *values, size_t count)
{
	while (PAGE_READ(page->nr_events))
		if (pmc__try_page(page, values, count))
			return true;
	return false;
}

static inline bool pmc__may_read_page(const struct pmc_set *set)
{
	return __atomic_load_n(&set->reader, __ATOMIC_RELAXED) == pmc__self();
}

#endif /* LIBPMC_SET_H */
