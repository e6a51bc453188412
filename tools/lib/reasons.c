// SPDX-License-Identifier: MIT
/* The names and descriptions of statuses, marks and reasons. */
#include "libpmc_profile.h"
#include "util.h"

struct wording {
	unsigned int code;
	const char *name;
	const char *text;
};

#define STATUS(code, name, text)	{ PMC_STATUS_##code, name, text }
#define REASON(code, name, text)	{ PMC_REASON_##code, name, text }

static const struct wording statuses[] = {
	STATUS(EXACT, "exact", "counted exactly"),
	STATUS(ESTIMATED, "estimated", "scaled up from a part of the time"),
	STATUS(PARTIAL, "partial", "some core types are left out"),
	STATUS(INCOMPLETE, "incomplete", "a part of the work is left out"),
	STATUS(INVALID, "invalid", "the count was damaged"),
	STATUS(NOT_COUNTED, "not-counted", "nothing was counted"),
	STATUS(NOT_SUPPORTED, "not-supported", "this machine cannot count it"),
};

static const struct wording reasons[] = {
	REASON(NONE, "none", "nothing is wrong"),
	REASON(NO_PMU, "no-pmu", "this machine has no performance counters"),
	REASON(UNSUPPORTED_CPU, "unsupported-cpu", "pmc does not drive this processor's counters"),
	REASON(PMU_UNRESPONSIVE, "pmu-unresponsive", "the counters ignore writes or do not count"),
	REASON(CPUID_BIT, "cpuid-bit", "CPUID marks the event unavailable"),
	REASON(VECTOR_LENGTH, "vector-length", "the event lies past CPUID's vector of events"),
	REASON(ERRATUM, "erratum", "an erratum makes the event wrong on this processor"),
	REASON(UNKNOWN_MODEL, "unknown-model",
	       "the event is model-specific, and pmc does not know this model"),
	REASON(NO_SUCH_EVENT, "no-such-event", "pmc has no such event for this processor"),
	REASON(EXTRA_MSR, "extra-msr", "the event needs a second MSR that is not programmed"),
	REASON(NOT_PER_CORE, "not-per-core", "the event counts a unit that CPUs share"),
	REASON(NO_SUCH_CORE_TYPE, "no-such-core-type", "this machine has no such core type"),
	REASON(FIRMWARE, "firmware", "firmware has the counter that the event needs"),
	REASON(NO_EXTRA_MSR, "no-extra-msr", "the hypervisor lacks the event's second MSR"),
	REASON(PERF_ONLY, "perf-only", "only perf can count it"),
	REASON(MALFORMED, "malformed", "a size, flag or number in the request is wrong"),
	REASON(SELECT_BITS, "select-bits", "the raw event has a reserved bit or code"),
	REASON(NEEDS_CORE_TYPE, "needs-core-type",
	       "the raw event means different things on this machine's core types"),
	REASON(BAD_COUNTERS, "bad-counters", "none of the chosen counters can count the event"),
	REASON(BAD_GROUP, "bad-group", "the events of a group are not adjacent"),
	REASON(BAD_NAME, "bad-name", "the name is not valid"),
	REASON(BAD_LABEL, "bad-label", "the event's name cannot be a file's name"),
	REASON(DUPLICATE_LABEL, "duplicate-label", "two events of a named set have the same name"),
	REASON(WRONG_SCOPE, "wrong-scope", "a set counts either threads or CPUs, or one cgroup"),
	REASON(NOT_CONFIGURED, "not-configured", "the descriptor holds no set"),
	REASON(CONFIGURED, "configured", "the descriptor is in use already"),
	REASON(NO_SUCH_TARGET, "no-such-target", "there is no such task or online CPU"),
	REASON(ALREADY_ATTACHED, "already-attached", "the target is taken already"),
	REASON(CANNOT_SAMPLE, "cannot-sample",
	       "only an event with one hardware counter to itself can be sampled"),
	REASON(BAD_PERIOD, "bad-period", "the period is not from 1000 to 2147483647"),
	REASON(HAS_TARGETS, "has-targets", "sampling must be chosen before the first target"),
	REASON(EXTRA_BITS, "extra-bits", "the event takes no such off-core or front-end value"),
	REASON(BAD_STACK_SIZE, "bad-stack-size",
	       "the size of a stack snapshot is not a multiple of 8 from 256 to 65280"),
	REASON(BAD_RATE, "bad-rate", "the rate is above 10000 samples a second"),
	REASON(RING_TOO_SMALL, "ring-too-small", "a ring is less than twice a stack snapshot"),
	REASON(NOT_A_CGROUP, "not-a-cgroup", "it is not a directory of cgroup v2"),
	REASON(SEALED, "sealed", "the set is sealed"),
	REASON(TOO_MANY_EVENTS, "too-many-events", "the events do not fit the counters together"),
	REASON(COUNTERS_HELD, "counters-held", "another set holds the counters"),
	REASON(PMU_RESERVED, "pmu-reserved", "perf or the NMI watchdog has the counters"),
	REASON(PMU_IN_USE, "pmu-in-use", "someone else has enabled a counter"),
	REASON(NAME_TAKEN, "name-taken", "the name is taken"),
	REASON(LIMIT, "limit", "the request is past one of pmc's limits"),
	REASON(QUOTA, "quota", "this user's share of kernel memory is spent"),
	REASON(NO_MEMORY, "no-memory", "memory ran out"),
	REASON(CPU_STARVED, "cpu-starved", "a real-time task never leaves one of the CPUs"),
	REASON(KERNEL_MODE_DENIED, "kernel-mode-denied", "counting kernel mode needs CAP_PERFMON"),
	REASON(CPU_DENIED, "cpu-denied", "counting a CPU needs CAP_PERFMON"),
	REASON(TASK_DENIED, "task-denied", "the task is another user's, or is privileged"),
	REASON(STACK_DENIED, "stack-denied",
	       "without CAP_PERFMON, stacks are copied only from the caller and its descendants"),
	REASON(CGROUP_DENIED, "cgroup-denied", "counting a cgroup needs CAP_PERFMON"),
	REASON(ROTATED, "rotated", "the event shared its counter over time"),
	REASON(OTHER_CORE_TYPE, "other-core-type", "the target ran on cores that lack the event"),
	REASON(PRIVILEGED_EXEC, "privileged-exec", "a target ran a privileged program"),
	REASON(FOREIGN_WRITE, "foreign-write", "someone else wrote the counters' registers"),
	REASON(NO_TARGET, "no-target", "the set has had nothing to count"),
	REASON(UNDECLARED, "undeclared", "no process published the counter"),
	REASON(KINDS_DIFFER, "kinds-differ", "processes published the counter as different kinds"),
	REASON(PER_PROCESS, "per-process", "a published counter belongs to a whole process"),
	REASON(UNPUBLISHED_CHILD, "unpublished-child", "a forked child could not publish"),
	REASON(SYSTEM, "system", "a system call failed"),
	REASON(NO_MODULE, "no-module", "the pmc module is not loaded"),
	REASON(NO_ACCESS, "no-access", "this user may not open /dev/pmc"),
	REASON(UNKNOWN_EVENT, "unknown-event", "no event has that name"),
	REASON(SYNTAX, "syntax", "the list of events is not well formed"),
	REASON(UNBALANCED, "unbalanced", "a region's begin and end do not match"),
	REASON(OTHER_COLLECTOR, "other-collector", "the program collected some regions itself"),
	REASON(WRONG_THREAD, "wrong-thread", "the set counts another thread"),
	REASON(NOT_A_PROFILE, "not-a-profile", "the file is not a pmc profile"),
	REASON(NEWER_PROFILE, "newer-profile", "the profile needs a newer pmc"),
	REASON(DAMAGED, "damaged", "the profile is damaged"),
	REASON(TRUNCATED, "truncated", "the profile stops before its end"),
};

static const struct wording *look_up(const struct wording *table, size_t count, unsigned int code)
{
	static const struct wording unknown = { 0, "unknown", "the driver is newer than libpmc" };

	for (size_t i = 0; i < count; i++)
		if (table[i].code == code)
			return &table[i];
	return &unknown;
}

const char *pmc_status_name(unsigned int status)
{
	return look_up(statuses, ARRAY_SIZE(statuses), status)->name;
}

const char *pmc_status_text(unsigned int status)
{
	return look_up(statuses, ARRAY_SIZE(statuses), status)->text;
}

const char *pmc_mark_name(unsigned int mark)
{
	bool is_one_mark = __builtin_popcount(mark) == 1 && mark != 1U << PMC_STATUS_EXACT;

	return is_one_mark ? pmc_status_name(__builtin_ctz(mark)) : "unknown";
}

const char *pmc_reason_name(unsigned int reason)
{
	return look_up(reasons, ARRAY_SIZE(reasons), reason)->name;
}

const char *pmc_reason_text(unsigned int reason)
{
	return look_up(reasons, ARRAY_SIZE(reasons), reason)->text;
}
