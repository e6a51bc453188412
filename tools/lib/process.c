// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "error.h"
#include "process.h"

/* An identity has the thread's number in its low bits, and the process's above them. */
#define THREAD_BITS	44
#define THREAD_MASK	((1ULL << THREAD_BITS) - 1)

union pmc__process pmc__process __attribute__((__aligned__(PAGE_SIZE)));
__per_thread uint64_t pmc__thread_id;

/* A child inherits these counters, so its identities differ from any in the memory it inherits. */
static uint64_t processes, threads;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool atfork_registered;

/* These are guarded by the lock. */
static struct fork_handler *handlers;
static int holders_cancel_state;
static pid_t forking_pid;

static bool number_process(void)
{
	uint64_t none = 0, id;

	if (__atomic_load_n(&pmc__process.id, __ATOMIC_ACQUIRE))
		return true;
	if (madvise(&pmc__process, sizeof(pmc__process), MADV_WIPEONFORK))
		return false;
	id = __atomic_add_fetch(&processes, 1, __ATOMIC_RELAXED) << THREAD_BITS;
	__atomic_compare_exchange_n(&pmc__process.id, &none, id, false, __ATOMIC_RELEASE,
				    __ATOMIC_RELAXED);
	return true;
}

uint64_t pmc__claim_self(void)
{
	if (!number_process())
		return NOBODY;
	if (!pmc__thread_id)
		pmc__thread_id = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
	return pmc__self();
}

bool pmc__is_of_this_process(uint64_t self)
{
	return (self & ~THREAD_MASK) == (pmc__self() & ~THREAD_MASK);
}

static void take_lock(void)
{
	int state = pmc__disable_cancel();

	pthread_mutex_lock(&lock);
	holders_cancel_state = state;
}

void pmc__unlock_process(void)
{
	int state = holders_cancel_state;

	pthread_mutex_unlock(&lock);
	pthread_setcancelstate(state, NULL);
}

static void before_fork(void)
{
	take_lock();
	forking_pid = getpid();
}

static void after_fork_in_child(void)
{
	int error = errno;

	for (struct fork_handler *handler = handlers; handler; handler = handler->next)
		handler->in_child(forking_pid);
	pmc__unlock_process();
	errno = error;
}

static void register_atfork(void)
{
	atfork_registered = !pthread_atfork(before_fork, pmc__unlock_process, after_fork_in_child);
}

/* For dl_iterate_phdr(): find the name of the object that holds this copy of libpmc. */
static int find_own_object(struct dl_phdr_info *object, size_t size __always_unused, void *name)
{
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    (uintptr_t)&lock - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
			*(const char **)name = object->dlpi_name;
			return 1;
		}
	}
	return 0;
}

/*
 * Process-wide state has thread destructors and fork handlers, which must outlive a
 * dlclose() of a plugin that links libpmc.a. This takes the dynamic loader's lock, which
 * a plugin's constructor holds when it calls libpmc, so call it with no lock of ours.
 */
static void stay_loaded(void)
{
	static bool done;
	const char *name = "";

	if (__atomic_exchange_n(&done, true, __ATOMIC_RELAXED))
		return;
	dl_iterate_phdr(find_own_object, &name);
	if (*name)
		dlopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

int pmc__lock_process(struct fork_handler *handler)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	stay_loaded();
	pthread_once(&once, register_atfork);
	if (!atfork_registered)
		return no_memory();
	take_lock();
	if (!handler->registered) {
		handler->registered = true;
		handler->next = handlers;
		handlers = handler;
	}
	return 0;
}
