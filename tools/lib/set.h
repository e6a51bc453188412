/* SPDX-License-Identifier: MIT */
/* A set, and the read without a system call. */
#ifndef LIBPMC_SET_H
#define LIBPMC_SET_H

#include "events.h"
#include "self.h"

struct pmc_set {
	uint64_t reader;		/* the pmc__self() that may use @page, or NOBODY */
	const struct pmc_page *page;
	struct pmc_events events;	/* a view, whose room follows this struct */
	int fd;
	bool readable_by_rdpmc;		/* as far as its events and flags tell */
	bool has_target;
	unsigned int nr_clocks;
};

/* A stopped set that counts the calling thread alone. */
struct pmc_set *pmc__open_own(const struct pmc_events *events);

/* The driver sees a stand-in for an event that libpmc knows to be absent. Give its own reason. */
void pmc__explain_absent(const struct pmc_events *events, void *readings, size_t size);

/* Only the compiler can reorder a read of the page: it changes while its thread is stopped. */
#define PAGE_READ(field)	(*(const volatile typeof(field) *)&(field))

/*
 * Each event's total, between fences. One index, running up to zero,
 * serves both arrays and ends the loop; compilers spend three registers on that.
 */
static inline void pmc__read_counters(const struct pmc_page_event *events, uint64_t *values,
				      size_t count)
{
	long index = -(long)(count * sizeof(*values));

	asm volatile("lfence\n"
		     "1: mov %c[number](%[events], %[index], %c[scale]), %%ecx\n"
		     "rdpmc\n"
		     "shl $32, %%rdx\n"
		     "or %%rdx, %%rax\n"
		     "sub %c[base](%[events], %[index], %c[scale]), %%rax\n"
		     "and %c[mask](%[events], %[index], %c[scale]), %%rax\n"
		     "add %c[offset](%[events], %[index], %c[scale]), %%rax\n"
		     "mov %%rax, (%[values], %[index])\n"
		     "add $8, %[index]\n"
		     "jnz 1b\n"
		     "lfence"
		     : [index] "+&r" (index)
		     : [events] "r" (events + count), [values] "r" (values + count),
		       [scale] "i" (sizeof(*events) / sizeof(*values)),
		       [number] "i" (offsetof(struct pmc_page_event, index)),
		       [base] "i" (offsetof(struct pmc_page_event, base)),
		       [mask] "i" (offsetof(struct pmc_page_event, mask)),
		       [offset] "i" (offsetof(struct pmc_page_event, offset))
		     : "rax", "rcx", "rdx", "cc", "memory");
}

/*
 * Returns false if the kernel must be asked instead. Only the page's own thread
 * may call this, with room for all of the set's events.
 */
static inline bool pmc__read_page(const struct pmc_page *page, uint64_t *values)
{
	uint32_t sequence, nr_events;

	do {
		sequence = PAGE_READ(page->sequence);
		nr_events = PAGE_READ(page->nr_events);
		if (unlikely(!nr_events))
			return false;
		pmc__read_counters(page->events, values, nr_events);
	} while (unlikely(sequence != PAGE_READ(page->sequence)));
	return true;
}

static inline bool pmc__may_read_page(const struct pmc_set *set)
{
	return __atomic_load_n(&set->reader, __ATOMIC_RELAXED) == pmc__self();
}

#endif /* LIBPMC_SET_H */
