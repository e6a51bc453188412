/* SPDX-License-Identifier: GPL-2.0-only */
/* What the tests of libpmc share. */
#ifndef PMC_LIB_TEST_H
#define PMC_LIB_TEST_H

#include <libpmc_profile.h>
#include <pthread.h>

#include "../support/test.h"

#define FOUR_EVENTS	"instructions,branches,cycles,branch-misses"
#define NR_THREADS	4

/* Enough tries for one of them to meet no interrupt. */
#define TRIES		25

#define EXPECT_FAILURE(failed, expected_error, expected_reason, words) do {	\
	bool __failed = (failed);						\
	int __error = errno;							\
										\
	EXPECT_TRUE(__failed);							\
	EXPECT_EQ(expected_error, __error);					\
	EXPECT_EQ(expected_reason, pmc_error_reason());				\
	EXPECT_NE(NULL, strstr(pmc_error(), words))				\
		TH_LOG("the message is: %s", pmc_error());			\
} while (0)

/* The least that the odometer's @reading grows by while @statement runs. */
#define LEAST_COST(reading, statement) ({					\
	uint64_t __least = UINT64_MAX;						\
										\
	for (int __try = 0; __try < TRIES; __try++) {				\
		uint64_t __before = odometer(reading), __cost;			\
										\
		statement;							\
		__cost = odometer(reading) - __before;				\
		__least = __cost < __least ? __cost : __least;			\
	}									\
	__least;								\
})

/* The user instructions of @statement alone. The caller must be bound to one CPU. */
#define INSTRUCTIONS_OF(statement) \
	(LEAST_COST(MODEL_USER_INSTRUCTIONS, statement) - \
	 LEAST_COST(MODEL_USER_INSTRUCTIONS, (void)0))

/* A call, so that a reading takes the same instructions wherever it stands. */
static __attribute__((__noipa__, __unused__)) uint64_t odometer(uint32_t reading)
{
	return model_read(reading);
}

/* Two instructions a turn, one of them a branch. */
static inline void loop(uint64_t turns)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (turns) : : "cc", "memory");
}

static inline void *given(void *object)
{
	if (!object)
		fail_at(__FILE__, __LINE__, pmc_error());
	return object;
}

static inline struct pmc_set *started(const char *events)
{
	struct pmc_set *set = given(pmc_open(events));

	must(pmc_start(set));
	return set;
}

static inline struct pmc_events *list_of(const char *text)
{
	struct pmc_events *events = given(pmc_events_new());

	return given(pmc_events_add(events, text) ? NULL : events);
}

/* The number that the next descriptor will get. */
static inline int next_descriptor(void)
{
	int fd = must(dup(STDERR_FILENO));

	close(fd);
	return fd;
}

/* Collect the regions of this process and its children. */
static inline struct pmc_regions *collect(const char *events)
{
	struct pmc_regions *regions = given(pmc_regions_open(list_of(events)));

	must(setenv(PMC_REGIONS_VARIABLE, pmc_regions_address(regions), true));
	return regions;
}

static inline void in_threads(unsigned int count, void *(*work)(void *), void *argument)
{
	pthread_t threads[count];

	for (unsigned int i = 0; i < count; i++)
		check(!pthread_create(&threads[i], NULL, work, argument));
	for (unsigned int i = 0; i < count; i++)
		check(!pthread_join(threads[i], NULL));
}

#endif /* PMC_LIB_TEST_H */
