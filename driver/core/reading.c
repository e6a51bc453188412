// SPDX-License-Identifier: GPL-2.0-only
/* Turns a total into a reading: a number that is exact, or says why it is not. */
#include <linux/math64.h>

#include "reading.h"

static const char * const status_names[] = {
	[PMC_STATUS_EXACT]		= "exact",
	[PMC_STATUS_ESTIMATED]		= "estimated",
	[PMC_STATUS_PARTIAL]		= "partial",
	[PMC_STATUS_INCOMPLETE]		= "incomplete",
	[PMC_STATUS_INVALID]		= "invalid",
	[PMC_STATUS_NOT_COUNTED]	= "not-counted",
	[PMC_STATUS_NOT_SUPPORTED]	= "not-supported",
};

/* Those that a reading or the PMU can have. */
static const struct {
	u32 reason;
	const char *name;
} reason_names[] = {
	{ PMC_REASON_NONE,		"none" },
	{ PMC_REASON_NO_PMU,		"no-pmu" },
	{ PMC_REASON_UNSUPPORTED_CPU,	"unsupported-cpu" },
	{ PMC_REASON_PMU_UNRESPONSIVE,	"pmu-unresponsive" },
	{ PMC_REASON_CPUID_BIT,		"cpuid-bit" },
	{ PMC_REASON_VECTOR_LENGTH,	"vector-length" },
	{ PMC_REASON_ERRATUM,		"erratum" },
	{ PMC_REASON_UNKNOWN_MODEL,	"unknown-model" },
	{ PMC_REASON_NO_SUCH_EVENT,	"no-such-event" },
	{ PMC_REASON_EXTRA_MSR,		"extra-msr" },
	{ PMC_REASON_NOT_PER_CORE,	"not-per-core" },
	{ PMC_REASON_NO_SUCH_CORE_TYPE,	"no-such-core-type" },
	{ PMC_REASON_QUOTA,		"quota" },
	{ PMC_REASON_NO_MEMORY,		"no-memory" },
	{ PMC_REASON_ROTATED,		"rotated" },
	{ PMC_REASON_OTHER_CORE_TYPE,	"other-core-type" },
	{ PMC_REASON_PRIVILEGED_EXEC,	"privileged-exec" },
	{ PMC_REASON_FOREIGN_WRITE,	"foreign-write" },
	{ PMC_REASON_NO_TARGET,		"no-target" },
	{ PMC_REASON_UNDECLARED,	"undeclared" },
	{ PMC_REASON_KINDS_DIFFER,	"kinds-differ" },
};

const char *pmc_status_name(u32 status)
{
	return status_names[status];
}

const char *pmc_reason_name(u32 reason)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(reason_names); i++)
		if (reason_names[i].reason == reason)
			return reason_names[i].name;
	return "unknown";
}

/* The division faults if its quotient overflows, so saturate first. */
static u64 scale(u64 count, u64 whole_ns, u64 running_ns)
{
	if (((__uint128_t)count * whole_ns) >> 64 >= running_ns)
		return PMC_NO_VALUE - 1;
	return mul_u64_u64_div_u64(count, whole_ns, running_ns);
}

/* Time on other core types is never scaled for: the event means nothing there. */
static noinline void account_for_gaps(struct pmc_reading *reading, const struct pmc_sum *tally)
{
	u64 whole_ns = reading->enabled_ns - tally->elsewhere_ns;

	reading->running_ns = whole_ns - tally->waiting_ns;
	if (!reading->running_ns) {
		pmc_reading_mark(reading, PMC_STATUS_NOT_COUNTED,
				 whole_ns ? PMC_REASON_ROTATED : PMC_REASON_OTHER_CORE_TYPE);
		return;
	}

	if (tally->waiting_ns) {
		reading->value = scale(reading->counted, whole_ns, reading->running_ns);
		pmc_reading_mark(reading, PMC_STATUS_ESTIMATED, PMC_REASON_ROTATED);
	}
	if (tally->elsewhere_ns)
		pmc_reading_mark(reading, PMC_STATUS_PARTIAL, PMC_REASON_OTHER_CORE_TYPE);
}

void pmc_reading_make(struct pmc_reading *reading, const struct pmc_ledger *ledger,
		      const struct pmc_spec *spec, const struct pmc_sum *tally, u64 enabled_ns)
{
	u64 count = max_t(s64, tally->count, 0);

	*reading = (struct pmc_reading) {
		.value = count,
		.counted = count,
		.enabled_ns = enabled_ns,
		.running_ns = enabled_ns,
	};

	if (unlikely(tally->waiting_ns || tally->elsewhere_ns))
		account_for_gaps(reading, tally);
	if (unlikely(ledger->invalid) && spec->encoding.nr_terms)
		pmc_reading_mark(reading, PMC_STATUS_INVALID, PMC_REASON_FOREIGN_WRITE);
	if (unlikely(spec->absent)) {
		reading->running_ns = 0;
		pmc_reading_mark(reading, PMC_STATUS_NOT_SUPPORTED, spec->absent);
	}
}
