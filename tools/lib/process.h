/* SPDX-License-Identifier: MIT */
/*
 * Telling threads and processes apart, and noticing a fork.
 *
 * State that can wait until its next use records its owner's identity, and compares
 * that with pmc__self(). This works however the child was made. State that must be
 * renewed before fork() returns in the child has a struct fork_handler.
 */
#ifndef LIBPMC_PROCESS_H
#define LIBPMC_PROCESS_H

#include <sys/types.h>

#include "util.h"

#ifndef PAGE_SIZE	/* musl has it */
#define PAGE_SIZE	4096
#endif

/* This page is MADV_WIPEONFORK, so a child finds it zeroed. */
extern union pmc__process {
	struct {
		uint64_t id;
		uint64_t region_epoch;	/* see regions/thread.h */
	};
	char page[PAGE_SIZE];
} pmc__process __attribute__((__visibility__("hidden")));

extern __per_thread uint64_t pmc__thread_id __attribute__((__visibility__("hidden")));

/* Never the value of pmc__self(). */
#define NOBODY	UINT64_MAX

/*
 * The calling thread's identity, if it has called pmc__claim_self() in this process;
 * otherwise a number that is no thread's identity. Neither gettid() nor a stack
 * address would do: the first is a system call, and both are reused.
 */
static inline uint64_t pmc__self(void)
{
	return __atomic_load_n(&pmc__process.id, __ATOMIC_RELAXED) + pmc__thread_id;
}

/*
 * Returns an identity that no other thread of this process or its ancestors has, or
 * NOBODY with errno set.
 */
uint64_t pmc__claim_self(void);

bool pmc__is_of_this_process(uint64_t self);

struct fork_handler {
	/* Called in each child of fork(), with the process lock held. It may change errno. */
	void (*in_child)(pid_t parent);
	struct fork_handler *next;
	bool registered;
};

/*
 * Take the lock that guards process-wide state, and register that state's @handler
 * if this is its first use. fork() waits for the lock, so a child never inherits the
 * state half changed. The holder cannot be cancelled, and from now on dlclose() does not
 * unload libpmc. Returns 0, or -1 without the lock.
 */
int pmc__lock_process(struct fork_handler *handler);
void pmc__unlock_process(void);

#endif /* LIBPMC_PROCESS_H */
