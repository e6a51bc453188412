// SPDX-License-Identifier: GPL-2.0-only
/* From a preset or raw event to select values, and the counters that can take them. */
#include <linux/bitfield.h>
#include <linux/kernel.h>

#include "encode.h"
#include "extra.h"

#define CODE_BITS	(PMC_SELECT_EVENT | PMC_SELECT_UMASK)
#define COMMON_BITS	(CODE_BITS | PMC_SELECT_EDGE | PMC_SELECT_INVERT | PMC_SELECT_CMASK)
#define NEWER_BITS	(PMC_SELECT_UMASK2 | PMC_SELECT_EQ)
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

/*
 * General events that count the same as a fixed counter, on the cores from @first to @last.
 * They stand in where the driver has no such counter: in a guest, and where only some of a
 * hybrid's cores have it.
 */
static const struct stand_in {
	unsigned int fixed;
	u16 select;
	u8 first, last;
} stand_ins[] = {
	{ 3, 0x01a4, PMC_SUNNY_COVE, PMC_COYOTE_COVE },	/* slots */
	{ 4, 0x0073, PMC_SKYMONT, PMC_ARCTIC_WOLF },	/* bad speculation */
	{ 5, 0x019c, PMC_SKYMONT, PMC_ARCTIC_WOLF },	/* front-end bound */
	{ 6, 0x02c2, PMC_SKYMONT, PMC_ARCTIC_WOLF },	/* retiring */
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

static bool is_among(const struct pmc_core *core, enum pmc_uarch_id first, enum pmc_uarch_id last)
{
	return core->uarch >= &pmc_uarchs[first] && core->uarch <= &pmc_uarchs[last];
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
		if (pmc_intel_presets[arch_events[bit].preset] ==
		    (select & (CODE_BITS | PMC_SELECT_UMASK2)))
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

/* Where a hypervisor hides these from a core that has them, the event is absent and not wrong. */
static u64 newer_bits(const struct pmc_pmu *pmu)
{
	const struct pmc_core *core;
	u64 bits = 0;

	for (core = pmu->cores; core < pmu->cores + pmu->nr_cores; core++) {
		bits |= core->select_bits;
		if (is_among(core, PMC_LION_COVE, PMC_COYOTE_COVE) ||
		    is_among(core, PMC_SKYMONT, PMC_ARCTIC_WOLF))
			bits = NEWER_BITS;
	}
	return bits;
}

static u32 check_select(const struct pmc_pmu *pmu, u64 select)
{
	bool amd = pmu->vendor == PMC_VENDOR_AMD || pmu->vendor == PMC_VENDOR_HYGON;
	u64 allowed = COMMON_BITS | newer_bits(pmu) |
		      (amd && pmu->family >= 0x10 ? PMC_SELECT_EVENT_HIGH : 0);

	/* A user's Merge would add to the counter below, which may be somebody else's. */
	if ((select & ~allowed) || event_number(select) == event_number(PMC_SELECT_MERGE))
		return PMC_REASON_SELECT_BITS;
	return PMC_REASON_NONE;
}

static u32 check_request(const struct pmc_pmu *pmu, const struct pmc_event *event)
{
	u64 config = event->config;
	u32 reason;

	if (event->kind == PMC_KIND_PRESET && event->extra)
		return PMC_REASON_EXTRA_BITS;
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

static const struct pmc_extra_event *find_extra_event(const struct pmc_extra_event *events,
						      unsigned int count, u64 select)
{
	for (; count && events->code; count--, events++)
		if (events->code == (select & CODE_BITS))
			return events;
	return NULL;
}

static pmc_counters_t if_valid(const struct pmc_extra_event *event, u64 value, enum pmc_extra extra)
{
	return value & ~event->bits ? 0 : BIT(PMC_EXTRA(extra));
}

/* Why a value is of no use to @select, which counts through none of the driver's registers. */
static u32 refuse_extra(const struct request *request, const struct pmc_core *core, u64 select,
			struct pmc_term *term)
{
	if (is_intel(request->pmu) && core->uarch == &pmc_uarchs[PMC_UNKNOWN])
		return PMC_REASON_UNKNOWN_MODEL;
	if (place(request, core, select, term) == PMC_REASON_EXTRA_MSR)
		return PMC_REASON_EXTRA_MSR;
	return PMC_REASON_EXTRA_BITS;
}

/* Narrow @term's counters and extra registers to those that can count it on core type @type. */
static u32 place_with_extra(const struct request *request, unsigned int type, struct pmc_term *term)
{
	const struct pmc_core *core = &request->pmu->cores[type];
	const struct pmc_extras *extras = core->extras;
	u64 select = term->select[type] & ~request->control, value = term->extra[type];
	const struct pmc_extra_event *frontend;
	pmc_counters_t registers;

	frontend = find_extra_event(extras->frontend, PMC_MAX_FRONTEND_EVENTS, select);
	if (frontend) {
		term->counters &= extras->frontend_counters;
		registers = if_valid(frontend, value, PMC_FRONTEND);
	} else if (find_extra_event(extras->offcore, PMC_NR_OFFCORE, select)) {
		term->select[type] = (term->select[type] & ~CODE_BITS) | extras->offcore[0].code;
		term->counters &= extras->offcore_counters;
		registers = if_valid(&extras->offcore[0], value, PMC_OFFCORE_0) |
			    if_valid(&extras->offcore[1], value, PMC_OFFCORE_1);
	} else {
		return refuse_extra(request, core, select, term);
	}

	if (!registers)
		return PMC_REASON_EXTRA_BITS;
	if (extras->shared && request->smt)
		return PMC_REASON_NOT_PER_CORE;

	term->extras = (term->extras ?: registers) & registers & ~core->missing_extras;
	return term->extras ? PMC_REASON_NONE : PMC_REASON_NO_EXTRA_MSR;
}

static u64 use_stand_in(const struct pmc_pmu *pmu, const struct pmc_core *core, u64 select)
{
	const struct stand_in *row;

	for (row = stand_ins; row < stand_ins + ARRAY_SIZE(stand_ins); row++)
		if (select == PMC_FIXED_SELECT(row->fixed) && is_among(core, row->first, row->last))
			return pmc_usable_counters(pmu) & BIT(PMC_FIXED(row->fixed)) ? select :
										       row->select;
	return select;
}

static u32 look_up_preset(const struct pmc_pmu *pmu, const struct pmc_core *core,
			  unsigned int preset, u64 *select, u64 *extra)
{
	const struct pmc_extra_event *offcore = &core->extras->offcore[PMC_OFFCORE_0];

	*select = pmc_preset_select(pmu->vendor, core->uarch, preset);
	if (*select)
		return PMC_REASON_NONE;
	if (!core->uarch->presets)
		return PMC_REASON_UNKNOWN_MODEL;

	*select = offcore->code;
	*extra = pmc_offcore_preset(core->uarch - pmc_uarchs, pmu->model, preset);
	if (*extra && !*select)
		return PMC_REASON_EXTRA_MSR;

	/* The client models of Sandy and Ivy Bridge lack the bits for remote memory. */
	return *extra && !(*extra & ~offcore->bits) ? PMC_REASON_NONE : PMC_REASON_NO_SUCH_EVENT;
}

static u32 encode_term(const struct request *request, unsigned int type, u64 config,
		       struct pmc_term *term)
{
	const struct pmc_core *core = &request->pmu->cores[type];
	u64 select = use_stand_in(request->pmu, core, config), extra = request->event->extra;
	u32 reason;

	if (request->event->kind == PMC_KIND_PRESET) {
		reason = look_up_preset(request->pmu, core, config, &select, &extra);
		if (reason)
			return reason;
	}

	if (select & NEWER_BITS & ~core->select_bits)
		return PMC_REASON_CPUID_BIT;

	term->select[type] = select | request->control;
	term->extra[type] = extra;
	reason = extra ? place_with_extra(request, type, term) : place(request, core, select, term);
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
