/* SPDX-License-Identifier: GPL-2.0-only */
/* Checks for where the harness's own cannot go: helpers, threads and children. */
#ifndef PMC_SUPPORT_CHECK_H
#define PMC_SUPPORT_CHECK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>
#include <unistd.h>

#define NSEC_PER_MSEC	1000000ULL
#define NSEC_PER_SEC	1000000000ULL

/* Only a test that is going to fail waits this long. */
#define PATIENCE_NS	(120 * NSEC_PER_SEC)

void fail_at(const char *file, int line, const char *what) __attribute__((noreturn));
uint64_t clock_ns(clockid_t clock);

#define check(condition)	((condition) ? (void)0 : fail_at(__FILE__, __LINE__, #condition))

/* The result of a call that must not be negative. */
#define must(call) ({						\
	long __result = (call);					\
								\
	if (__result < 0)					\
		fail_at(__FILE__, __LINE__, #call);		\
	__result;						\
})

#define wait_until(condition) do {						\
	uint64_t __deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;		\
										\
	while (!(condition)) {							\
		if (clock_ns(CLOCK_MONOTONIC) > __deadline)			\
			fail_at(__FILE__, __LINE__, "waiting for " #condition);	\
		usleep(1000);							\
	}									\
} while (0)

#endif /* PMC_SUPPORT_CHECK_H */
