/* SPDX-License-Identifier: MIT */
/* Internal names start with pmc__, so that a static link cannot clash with a program's own. */
#ifndef LIBPMC_UTIL_H
#define LIBPMC_UTIL_H

#include <pthread.h>
#include <stdbool.h>

#include "libpmc.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define __printf(text, first)	__attribute__((__format__(printf, text, first)))
#define __cold			__attribute__((__cold__, __noinline__))
#define __inlined		inline __attribute__((__always_inline__))
#define __always_unused		__attribute__((__unused__))
#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)

/*
 * The initial-exec model avoids a call to __tls_get_addr(). It uses static TLS, of
 * which dlopen() has only a small reserve, so keep these variables few and small.
 * musl has no reserve, and would refuse to load the library.
 */
#ifdef __GLIBC__
#define __per_thread		__thread __attribute__((__tls_model__("initial-exec")))
#else
#define __per_thread		__thread
#endif

static inline int pmc__disable_cancel(void)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	return state;
}

static inline void pmc__restore_cancel(const int *state)
{
	pthread_setcancelstate(*state, NULL);
}

/*
 * Keep the thread from being cancelled until the end of the scope. open(), read() and
 * close() are cancellation points, and ending there would leak what the caller holds.
 */
#define defer_cancellation() \
	int cancel_state __attribute__((__cleanup__(pmc__restore_cancel), __unused__)) = \
		pmc__disable_cancel()

#define NO_EVENT		(-1)
#define BOTH_MODES		(PMC_EVENT_USER | PMC_EVENT_KERNEL)

#endif /* LIBPMC_UTIL_H */
