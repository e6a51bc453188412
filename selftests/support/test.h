/* SPDX-License-Identifier: GPL-2.0-only */
/* What every test program of the driver includes. */
#ifndef PMC_SUPPORT_TEST_H
#define PMC_SUPPORT_TEST_H

#include <kselftest_harness.h>

#include "workloads/counts.h"
#include "../vm/model.h"
#include "app.h"
#include "check.h"
#include "files.h"
#include "loops.h"
#include "machine.h"
#include "profile.h"
#include "set.h"
#include "task.h"

/* The emulator may share a busy host, and its runner has a limit of its own. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	7200

/* Enough for a loop to outweigh everything around it, yet short. */
#define TURNS		1000000

/* Enough for the emulator to preempt a loop many times. Silicon takes a few milliseconds. */
#define MANY_TURNS	20000000

#define EXPECT_STATUS(reading, expected_status, expected_reason) do {	\
	struct pmc_reading __reading = (reading);			\
									\
	EXPECT_EQ(expected_status, __reading.status);			\
	EXPECT_EQ(expected_reason, __reading.reason);			\
	EXPECT_EQ(0, __reading.padding | __reading.padding2);		\
	EXPECT_EQ(__reading.status != PMC_STATUS_EXACT,			\
		  __reading.marks >> __reading.status);			\
	EXPECT_EQ(__reading.status >= PMC_STATUS_INVALID,		\
		  __reading.value == PMC_NO_VALUE);			\
} while (0)

#define EXPECT_BETWEEN(low, high, value) do {				\
	uint64_t __value = (value);					\
									\
	EXPECT_LE(low, __value);					\
	EXPECT_GE(high, __value);					\
} while (0)

#define EXPECT_COUNT(expected, seen) do {				\
	uint64_t __count = (expected);					\
									\
	EXPECT_BETWEEN(__count, __count + tolerance(__count), seen);	\
} while (0)

#define EXPECT_EXACT(expected, reading) do {				\
	struct pmc_reading __exact = (reading);				\
									\
	EXPECT_STATUS(__exact, PMC_STATUS_EXACT, PMC_REASON_NONE);	\
	EXPECT_COUNT(expected, __exact.value);				\
	EXPECT_EQ(__exact.value, __exact.counted);			\
	EXPECT_EQ(__exact.enabled_ns, __exact.running_ns);		\
} while (0)

/* A set of open_known_set() holds the counts that @loop's macros give for the arguments. */
#define EXPECT_KNOWN(set, loop, ...) do {					\
	int __set = (set);							\
										\
	EXPECT_EXACT(loop##_INSTRUCTIONS(__VA_ARGS__), reading_of(__set, 0));	\
	EXPECT_EXACT(loop##_BRANCHES(__VA_ARGS__), reading_of(__set, 1));	\
} while (0)

/* A CPU ran a loop of @count. Anything else may have run there too, but little on the emulator. */
#define EXPECT_CPU_HOLDS(count, reading) do {					\
	struct pmc_reading __cpu = (reading);					\
	uint64_t __least = (count);						\
	uint64_t __most = is_emulated() ? __least + __least / 100 : ~0ULL;	\
										\
	EXPECT_STATUS(__cpu, PMC_STATUS_EXACT, PMC_REASON_NONE);		\
	EXPECT_BETWEEN(__least, __most, __cpu.value);				\
} while (0)

#define EXPECT_NEAR(expected, seen, percent) do {			\
	uint64_t __near = (expected), __off = __near * (percent) / 100;	\
									\
	EXPECT_BETWEEN(__near - __off, __near + __off, seen);		\
} while (0)

/* Run the statements that follow in a child, whose expectations count as the test's. */
#define IN_CHILD								\
	for (pid_t __child = fork_child(); !__child || (reap(__child), false);	\
	     _exit(!_metadata->passed))

/* For tests that rest on the emulator's model, or would disturb a real machine. */
#define NEED_TEST_MACHINE() do {					\
	if (!is_emulated())						\
		SKIP(_exit(255), "needs the test machine");		\
} while (0)

#define NEED_USER_NAMESPACES() do {					\
	if (!has_user_namespaces())					\
		SKIP(_exit(255), "needs user namespaces");		\
} while (0)

#define NO_EVENT	(-1)

#define EXPECT_REFUSED(outcome, expected_error, expected_reason, expected_event) do {	\
	struct answer __answer = (outcome);						\
											\
	EXPECT_EQ(expected_error, __answer.error);					\
	EXPECT_EQ(expected_reason, __answer.refusal.reason);				\
	EXPECT_EQ(expected_event, __answer.refusal.event);				\
} while (0)

#define EXPECT_ACCEPTED(outcome)	EXPECT_REFUSED(outcome, 0, PMC_REASON_NONE, NO_EVENT)

#endif /* PMC_SUPPORT_TEST_H */
