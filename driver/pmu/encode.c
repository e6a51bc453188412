// SPDX-License-Identifier: GPL-2.0-only
/* From a preset or raw event to select values, and the counters that can take them. */
#include <linux/bitfield.h>
#include <linux/kernel.h>

#include "encode.h"

#define CODE_BITS	(PMC_SELECT_EVENT | PMC_SELECT_UMASK)
#define COMMON_BITS	(CODE_BITS | PMC_SELECT_EDGE | PMC_SELECT_INVERT | PMC_SELECT_CMASK)
#define EVEN_COUNTERS	0x55555555

static const struct arch_event {
	u8 preset;
	u8 erratum;		/* that withdraws it */
	pmc_counters_t fixed;	/* the fixed counter that counts the same */
} arch_events[PMC_NR_ARCH_EVENTS] = {
	[PMC_ARCH_CYCLES]		= { PMC_PRESET_CYCLES, .fixed = BIT(PMC_FIXED(1)) },
	[PMC_ARCH_INSTRUCTIONS]		= { PMC_PRESET_INSTRUCTIONS, .fixed = BIT(PMC_FIXED(0)) },
	[PMC_ARCH_BUS_CYCLES]		= { PMC_PRESET_BUS_CYCLES, PMC_ERRATUM_AAJ79 },
	[PMC_ARCH_CACHE_REFERENCES]	= { PMC_PRESET_CACHE_REFERENCES },
	[PMC_ARCH_CACHE_MISSES]		= { PMC_PRESET_CACHE_MISSES },
	[PMC_ARCH_BRANCHES]		= { PMC_PRESET_BRANCHES },
	[PMC_ARCH_BRANCH_MISSES]	= { PMC_PRESET_BRANCH_MISSES, PMC_ERRATUM_AAJ80 },
};

/* Presets that two others make up. */
static const struct formula {
	u8 preset;
	u8 terms[PMC_MAX_TERMS];
	bool subtract;
} formulas[] = {
	{ PMC_PRESET_TLB_MISSES, { PMC_PRESET_DTLB_MISSES, PMC_PRESET_ITLB_MISSES }, false },
	{ PMC_PRESET_BRANCHES_NOT_TAKEN, { PMC_PRESET_BRANCHES, PMC_PRESET_BRANCHES_TAKEN }, true },
	{ PMC_PRESET_BRANCH_MISSES_NOT_TAKEN,
	  { PMC_PRESET_BRANCH_MISSES, PMC_PRESET_BRANCH_MISSES_TAKEN }, true },
};

struct request {
	const struct pmc_pmu *pmu;
	const struct pmc_event *event;
	const struct formula *formula;	/* NULL for an event of one term */
	u64 control;			/* the mode and enable bits */
	bool smt;
};

static bool is_intel(const struct pmc_pmu *pmu)
{
	return pmu->vendor == PMC_VENDOR_INTEL;
}

static unsigned int event_number(u64 select)
{
	return FIELD_GET(PMC_SELECT_EVENT_HIGH, select) << 8 | FIELD_GET(PMC_SELECT_EVENT, select);
}

/* The event's bit in CPUID's vector, or -1. */
static int find_arch_event(u64 select)
{
	int bit;

	for (bit = 0; bit < PMC_NR_ARCH_EVENTS; bit++)
		if (pmc_intel_presets[arch_events[bit].preset] == (select & CODE_BITS))
			return bit;
	return -1;
}

static const struct pmc_rule *find_rule(const struct pmc_rule *rule, u64 select)
{
	unsigned int number = event_number(select), umask = FIELD_GET(PMC_SELECT_UMASK, select);

	for (; rule && (rule->counters || rule->reason); rule++)
		if (number >= rule->first && number <= (rule->last ?: rule->first) &&
		    (umask & rule->umask_bits) == rule->umask)
			return rule;
	return NULL;
}

/* Intel's taken branches leave out far ones, which a difference would pass off as not taken. */
static const struct formula *find_formula(const struct pmc_pmu *pmu, const struct pmc_event *event)
{
	const struct formula *formula;

	if (event->kind != PMC_KIND_PRESET)
		return NULL;
	for (formula = formulas; formula < formulas + ARRAY_SIZE(formulas); formula++)
		if (formula->preset == event->config)
			return formula->subtract && is_intel(pmu) ? NULL : formula;
	return NULL;
}

static u32 check_select(const struct pmc_pmu *pmu, u64 select)
{
	bool amd = pmu->vendor == PMC_VENDOR_AMD || pmu->vendor == PMC_VENDOR_HYGON;
	u64 allowed = COMMON_BITS | (amd && pmu->family >= 0x10 ? PMC_SELECT_EVENT_HIGH : 0);

	/* A user's Merge would add to the counter below, which may be somebody else's. */
	if ((select & ~allowed) || event_number(select) == event_number(PMC_SELECT_MERGE))
		return PMC_REASON_SELECT_BITS;
	return PMC_REASON_NONE;
}

static u32 check_request(const struct pmc_pmu *pmu, const struct pmc_event *event)
{
	u64 config = event->config;
	u32 reason;

	if (event->kind == PMC_KIND_PRESET)
		return config < PMC_NR_PRESETS ? PMC_REASON_NONE : PMC_REASON_MALFORMED;
	if (event->kind != PMC_KIND_RAW)
		return PMC_REASON_MALFORMED;

	reason = check_select(pmu, config);
	if (reason)
		return reason;
	if (pmu->nr_cores > 1 && !event->core_type && event_number(config) &&
	    find_arch_event(config) < 0)
		return PMC_REASON_NEEDS_CORE_TYPE;
	return PMC_REASON_NONE;
}

static u32 place_fixed(u64 select, struct pmc_term *term)
{
	unsigned int n;

	for (n = 0; n < PMC_MAX_FIXED; n++) {
		if (select == PMC_FIXED_SELECT(n)) {
			term->counters &= BIT(PMC_FIXED(n));
			return PMC_REASON_NONE;
		}
	}
	return PMC_REASON_NO_SUCH_EVENT;
}

static u32 place_architectural(const struct pmc_pmu *pmu, const struct pmc_core *core, int bit,
			       u64 select, struct pmc_term *term)
{
	if (pmu->errata & arch_events[bit].erratum)
		return PMC_REASON_ERRATUM;
	if (bit >= core->arch_events_length)
		return PMC_REASON_VECTOR_LENGTH;
	if (!(core->arch_events & BIT(bit)))
		return PMC_REASON_CPUID_BIT;

	/* A fixed counter has no edge detector and no counter mask. */
	term->counters &= PMC_GENERAL_MASK | (select & ~CODE_BITS ? 0 : arch_events[bit].fixed);
	return PMC_REASON_NONE;
}

static u32 place_model_specific(const struct pmc_core *core, u64 select, struct pmc_term *term)
{
	const struct pmc_rule *rule = find_rule(core->uarch->rules[0], select) ?:
				      find_rule(core->uarch->rules[1], select);

	if (!rule) {
		term->counters &= PMC_GENERAL_MASK;
		return PMC_REASON_NONE;
	}

	term->paired = rule->paired;
	if (rule->paired)
		term->counters &= (term->counters >> 1) & EVEN_COUNTERS;
	term->counters &= rule->counters;
	return rule->reason;
}

static bool leaks_to_sibling(const struct request *request, u64 select)
{
	return request->smt && (request->pmu->errata & PMC_ERRATUM_HT_LEAK) &&
	       event_number(select) >= 0xd0 && event_number(select) <= 0xd3;
}

/* Narrow @term's counters to those that can count @select on @core. */
static u32 place(const struct request *request, const struct pmc_core *core, u64 select,
		 struct pmc_term *term)
{
	int bit;

	if (!is_intel(request->pmu))
		return place_model_specific(core, select, term);
	if (!event_number(select))
		return place_fixed(select, term);
	if (leaks_to_sibling(request, select))
		return PMC_REASON_ERRATUM;

	bit = find_arch_event(select);
	if (bit >= 0)
		return place_architectural(request->pmu, core, bit, select, term);
	return place_model_specific(core, select, term);
}

static u32 encode_term(const struct request *request, unsigned int type, u64 config,
		       struct pmc_term *term)
{
	const struct pmc_core *core = &request->pmu->cores[type];
	u64 select = config;
	u32 reason;

	if (request->event->kind == PMC_KIND_PRESET) {
		select = pmc_preset_select(request->pmu->vendor, core->uarch, config);
		if (!select)
			return core->uarch->presets ? PMC_REASON_NO_SUCH_EVENT :
						      PMC_REASON_UNKNOWN_MODEL;
	}

	term->select[type] = select | request->control;
	reason = place(request, core, select, term);
	if (!reason && request->event->extra)
		return PMC_REASON_EXTRA_BITS;
	return reason ?: term->counters ? PMC_REASON_NONE : PMC_REASON_NO_SUCH_EVENT;
}

/* Add one core type to @encoding, or change nothing. */
static u32 encode_core(const struct request *request, unsigned int type,
		       struct pmc_encoding *encoding)
{
	struct pmc_encoding trial = *encoding;
	unsigned int n;

	for (n = 0; n < trial.nr_terms; n++) {
		u64 config = request->formula ? request->formula->terms[n] : request->event->config;
		u32 reason = encode_term(request, type, config, &trial.terms[n]);

		if (reason)
			return reason;
	}

	trial.core_types |= BIT(type);
	*encoding = trial;
	return PMC_REASON_NONE;
}

static u32 encode_cores(const struct request *request, struct pmc_encoding *encoding)
{
	u32 wanted = request->event->core_type, reason = PMC_REASON_NO_SUCH_CORE_TYPE;
	unsigned int type;

	for (type = 0; type < request->pmu->nr_cores; type++)
		if (!wanted || wanted == request->pmu->cores[type].id)
			reason = encode_core(request, type, encoding);
	return encoding->core_types ? PMC_REASON_NONE : reason;
}

static u32 restrict_counters(struct pmc_encoding *encoding, u64 wanted)
{
	struct pmc_term *term;

	for (term = encoding->terms; term < encoding->terms + encoding->nr_terms; term++) {
		u64 counters = pmc_counters_to_abi(term->counters) & wanted;

		if (!counters)
			return PMC_REASON_BAD_COUNTERS;
		term->counters = pmc_counters_from_abi(counters);
	}
	return PMC_REASON_NONE;
}

/* Leave out the counters that are the firmware's, or have failed the probe. */
static u32 withhold_counters(const struct pmc_pmu *pmu, struct pmc_encoding *encoding)
{
	pmc_counters_t usable = pmc_usable_counters(pmu);
	struct pmc_term *term;

	for (term = encoding->terms; term < encoding->terms + encoding->nr_terms; term++) {
		pmc_counters_t counters = term->counters & usable & (usable >> term->paired);

		if (!counters)
			return term->counters & pmu->firmware ? PMC_REASON_FIRMWARE :
								PMC_REASON_PMU_UNRESPONSIVE;
		term->counters = counters;
	}
	return PMC_REASON_NONE;
}

static u32 encode(struct request *request, struct pmc_encoding *encoding)
{
	unsigned int n;

	request->formula = find_formula(request->pmu, request->event);
	encoding->nr_terms = request->formula ? PMC_MAX_TERMS : 1;
	encoding->subtract = request->formula && request->formula->subtract;
	for (n = 0; n < encoding->nr_terms; n++)
		encoding->terms[n].counters = request->pmu->counters;

	return encode_cores(request, encoding) ?:
	       restrict_counters(encoding, request->event->counters ?: ~0ULL) ?:
	       withhold_counters(request->pmu, encoding);
}

u32 pmc_encode(const struct pmc_pmu *pmu, const struct pmc_event *event, u32 mode, bool smt,
	       struct pmc_encoding *encoding)
{
	struct request request = {
		.pmu = pmu,
		.event = event,
		.control = PMC_SELECT_ENABLE | (mode & PMC_EVENT_USER ? PMC_SELECT_USER : 0) |
			   (mode & PMC_EVENT_KERNEL ? PMC_SELECT_KERNEL : 0),
		.smt = smt,
	};
	u32 reason;

	*encoding = (struct pmc_encoding){};
	reason = check_request(pmu, event) ?: pmu->reason ?: encode(&request, encoding);
	if (reason)
		*encoding = (struct pmc_encoding){};
	return reason;
}
