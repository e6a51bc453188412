// SPDX-License-Identifier: MIT
/* Which collector this process's markers serve, and how its threads follow; see thread.h. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../error.h"
#include "thread.h"

/* From <linux/membarrier.h>, which a program built with musl may lack. */
#define BARRIER			(1 << 3)
#define REGISTER_FOR_BARRIER	(1 << 4)

/* A thread may stay busy for good, as when a signal handler has jumped out of its marker. */
#define MAX_WAITS		1000
#define WAIT_NS			1000000

#define TRIAL_ARENA_SIZE	(64 << 10)

static struct thread no_thread = { .ready = NOBODY, .epoch = NOBODY };

__per_thread struct thread *pmc__this_thread = &no_thread;
unsigned char pmc__markers_state = MARKERS_UNDECIDED;

/* These are guarded by the process lock. */
static struct collection *collection;
static struct saved_error failure;	/* why the variable led to no collection */
static bool decided;			/* otherwise the next marker looks at the variable */
static bool closed_a_collector;
static struct thread *threads;
static unsigned int nr_trials;
static pthread_key_t exit_key;
static bool have_exit_key;

static void new_epoch(void)
{
	static uint64_t epochs;

	__atomic_store_n(&pmc__process.region_epoch, ++epochs, __ATOMIC_RELAXED);
}

static void forget_threads(pid_t parent __always_unused)
{
	threads = NULL;
	nr_trials = 0;
	pmc__forget_descriptors();
}

static struct fork_handler fork_handler = { .in_child = forget_threads };

static int lock(void)
{
	if (pmc__lock_process(&fork_handler))
		return -1;

	/* This is the first use in this process, which may be a child that ran no fork handler. */
	if (!pmc__process.region_epoch) {
		pmc__claim_self();
		forget_threads(0);
		new_epoch();
	}
	return 0;
}

static void unlock(void)
{
	bool idle = decided && !collection && !failure.error && !nr_trials;

	__atomic_store_n(&pmc__markers_state, idle ? MARKERS_IDLE : MARKERS_ACTIVE,
			 __ATOMIC_RELAXED);
	pmc__unlock_process();
}

static bool barrier_on_all_cpus(void)
{
	return !syscall(SYS_membarrier, REGISTER_FOR_BARRIER, 0, 0) &&
	       !syscall(SYS_membarrier, BARRIER, 0, 0);
}

static bool await_thread(struct thread *thread, unsigned int *waits)
{
	while (__atomic_load_n(&thread->busy, __ATOMIC_ACQUIRE)) {
		if (++*waits > MAX_WAITS)
			return false;
		nanosleep(&(struct timespec){ .tv_nsec = WAIT_NS }, NULL);
	}
	return true;
}

/* A thread that cannot be stopped from here stops itself at its next marker, or when it exits. */
static void stop_threads(void)
{
	bool fenced = false;
	unsigned int waits = 0;

	for (struct thread *thread = threads; thread; thread = thread->next) {
		if (!thread->collection || thread == pmc__this_thread)
			continue;
		fenced = fenced || barrier_on_all_cpus();
		if (fenced && await_thread(thread, &waits))
			pmc__stop_counting(thread);
	}
	if (pmc__this_thread->collection)
		pmc__stop_counting(pmc__this_thread);
}

/* Takes over the caller's use of @next, which may be NULL. */
static void serve(struct collection *next)
{
	if (collection && next && collection->inode == next->inode) {
		collection->origin = next->origin;
		pmc__put_collection(next);
		return;
	}
	new_epoch();
	stop_threads();
	pmc__put_collection(collection);
	collection = next;
}

static const char *collectors_address(void)
{
	const char *address = secure_getenv(PMC_REGIONS_VARIABLE);

	return address && *address ? address : NULL;
}

/* Returns 0 with what the environment asks for, which may be NULL; or -1. */
static int find_collection(struct collection **found)
{
	const char *address = collectors_address();

	*found = address ? pmc__reach_collection(address) : NULL;
	if (*found)
		return 0;

	/* A program need not unset the variable when it closes its own collector. */
	if (address && !(errno == ENOENT && closed_a_collector && pmc__is_own_address(address)))
		return -1;

	/* A profile needs no counts, but its regions need slots. Without them it has no regions. */
	if (pmc__is_recorded())
		*found = pmc__private_collection(NULL, 0, ARENA_SIZE);
	return 0;
}

static void decide(void)
{
	struct collection *found;

	failure.error = 0;
	if (find_collection(&found))
		pmc__save_error(&failure);
	serve(found);
	decided = true;
}

/* Spares a program that is not measured the lock, and all that comes with it. */
static bool decide_to_idle(void)
{
	unsigned char undecided = MARKERS_UNDECIDED;

	return __atomic_load_n(&pmc__markers_state, __ATOMIC_RELAXED) == undecided &&
	       !collectors_address() && !pmc__is_recorded() &&
	       __atomic_compare_exchange_n(&pmc__markers_state, &undecided, MARKERS_IDLE, false,
					   __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void free_thread(struct thread *thread)
{
	pmc__stop_counting(thread);
	if (thread->link && pmc__is_of_this_process(thread->self)) {
		*thread->link = thread->next;
		if (thread->next)
			thread->next->link = thread->link;
	}
	free(thread);
}

static void end_thread(void *thread)
{
	pmc__this_thread = &no_thread;
	if (lock())
		return;
	free_thread(thread);
	unlock();
}

static struct thread *new_thread(void)
{
	struct thread *thread = calloc(1, sizeof(*thread));

	have_exit_key = have_exit_key || !pthread_key_create(&exit_key, end_thread);
	if (!thread || !have_exit_key || pthread_setspecific(exit_key, thread)) {
		free(thread);
		return NULL;
	}
	thread->self = pmc__claim_self();
	if (thread->self == NOBODY)
		return thread;
	thread->next = threads;
	thread->link = &threads;
	if (threads)
		threads->link = &thread->next;
	threads = thread;
	return thread;
}

/* In a forked child the thread is still its parent's, whose slots the child must not write. */
static int start_thread(void)
{
	struct thread *parent = pmc__this_thread, *thread = new_thread();
	struct slot *inherited = NULL;

	if (!thread) {
		no_memory();
		return pmc__report_loss(collection);
	}
	if (parent->collection == collection)
		inherited = parent->current == parent->root ? parent->inherited : parent->current;
	if (parent != &no_thread)
		free_thread(parent);
	pmc__this_thread = thread;
	pmc__start_counting(thread, collection);
	thread->inherited = inherited;
	return 0;
}

/* Returns 1 if the calling thread has joined the collection, 0 if there is none, or -1. */
static int join_collection(void)
{
	struct thread *thread = pmc__this_thread;

	if (!decided)
		decide();
	if (thread->collection && thread->collection != collection)
		pmc__stop_counting(thread);
	if (!collection)
		return failure.error ? pmc__restore_error(&failure) : 0;
	if (thread == &no_thread || thread->self != pmc__claim_self())
		return start_thread() ?: 1;
	if (!thread->collection)
		pmc__start_counting(thread, collection);
	return 1;
}

static int catch_up(void)
{
	struct thread *thread;
	int joined;

	if (decide_to_idle())
		return 0;
	if (lock())
		return -1;
	joined = pmc__this_thread->is_trial ? 1 : join_collection();
	if (joined > 0) {
		thread = pmc__this_thread;
		thread->epoch = pmc__set_busy(thread);
		thread->ready = NOBODY;
		if (!thread->failure.error)
			pmc__set_current(thread, thread->current, thread->unrecorded);
	}
	unlock();
	return joined;
}

int pmc__prepare_thread(void)
{
	struct thread *thread = pmc__this_thread;
	int result = 1;

	if (pmc__set_busy(thread) != thread->epoch) {
		pmc__clear_busy(thread);
		result = catch_up();
		thread = pmc__this_thread;
	}
	if (result > 0 && thread->failure.error) {
		result = pmc__restore_error(&thread->failure);
		pmc__clear_busy(thread);
	}
	return result;
}

int pmc__collector_opened(void)
{
	if (lock())
		return -1;
	if (!collection || collection->origin == ORIGIN_OWN ||
	    collection->origin == ORIGIN_PRIVATE) {
		decided = false;
		new_epoch();
	}
	unlock();
	return 0;
}

int pmc_regions_collect(struct pmc_regions *regions)
{
	struct collection *chosen;

	if (lock())
		return -1;
	if (!decided)
		decide();
	chosen = pmc__map_collection(regions->fd, ORIGIN_CHOSEN);
	if (chosen && collection && collection->origin == ORIGIN_FOREIGN &&
	    collection->inode != chosen->inode) {
		pmc__fail(EBUSY, PMC_REASON_OTHER_COLLECTOR,
			  "%s collects regions itself, and those are missing here",
			  program_invocation_short_name);
		pmc__report_loss(collection);
	}
	if (chosen)
		serve(chosen);
	unlock();
	return chosen ? 0 : -1;
}

void pmc__collector_closed(const struct pmc_regions *regions)
{
	int error = errno;

	if (lock())
		return;
	closed_a_collector = true;
	if (collection && collection->inode == regions->inode) {
		serve(NULL);
		decided = false;
	}
	unlock();
	errno = error;
}

/* The thread is in no list, so a new epoch does not end its counting. */
static struct thread *start_trial(const struct pmc_regions *regions)
{
	struct thread *thread = calloc(1, sizeof(*thread));
	struct collection *private;

	if (!thread) {
		no_memory();
		return NULL;
	}
	private = pmc__private_collection(regions->counted, regions->nr_counted, TRIAL_ARENA_SIZE);
	if (!private) {
		free(thread);
		return NULL;
	}
	thread->ready = NOBODY;
	thread->epoch = NOBODY;
	thread->self = pmc__claim_self();
	thread->is_trial = true;
	pmc__start_counting(thread, private);
	pmc__put_collection(private);
	nr_trials++;
	return thread;
}

int pmc__run_trial(const struct pmc_regions *regions, int (*trial)(struct thread *, void *),
		   void *argument)
{
	struct thread *usual = pmc__this_thread, *thread;
	int result;

	if (lock())
		return -1;
	thread = start_trial(regions);
	unlock();
	if (!thread)
		return -1;
	pmc__this_thread = thread;
	result = trial(thread, argument);
	pmc__this_thread = usual;
	if (lock())
		return -1;
	free_thread(thread);
	nr_trials--;
	unlock();
	return result;
}
