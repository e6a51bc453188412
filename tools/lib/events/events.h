/* SPDX-License-Identifier: MIT */
/*
 * Event lists, and the parser that turns text into them. Each of these files calls only
 * those after it: parse.c, terms.c, event.c, find.c, foreign.c, model.c, vendor.c, then
 * libpfm.c, datafile.c, names.c, cores.c and list.c.
 */
#ifndef LIBPMC_EVENTS_H
#define LIBPMC_EVENTS_H

#include "../util.h"
#include "datafile.h"

/* The longest event as typed, or as libpfm4 spells it, with its NUL. */
#define EVENT_TEXT_SIZE	512

#define APP_PREFIX	"app:"
#define APP_PREFIX_LENGTH	(sizeof(APP_PREFIX) - 1)

/* The top byte of a core type's id, as CPUID gives it. */
#define CORE_TYPE_SHIFT	24
#define CORE_TYPE_ATOM	0x20
#define CORE_TYPE_CORE	0x40

#define SELECT_BITS	(PMC_SELECT_EVENT | PMC_SELECT_UMASK | PMC_SELECT_EDGE | \
			 PMC_SELECT_INVERT | PMC_SELECT_CMASK | PMC_SELECT_EVENT_HIGH | \
			 PMC_SELECT_EQ | PMC_SELECT_UMASK2)
#define SELECT_USER		(1ULL << 16)
#define SELECT_KERNEL		(1ULL << 17)
#define SELECT_PIN		(1ULL << 19)
#define SELECT_INTERRUPT	(1ULL << 20)
#define SELECT_ANY_THREAD	(1ULL << 21)
#define SELECT_ENABLE		(1ULL << 22)
/* AnyThread is accepted, so that its event can be reported as absent. */
#define ALLOWED_BITS	(SELECT_BITS | SELECT_ANY_THREAD)
/* The bits of a select register that only the driver may set. */
#define SELECT_CONTROL	(SELECT_USER | SELECT_KERNEL | SELECT_PIN | SELECT_INTERRUPT | \
			 SELECT_ENABLE)
/* Intel's code for fixed counter 2, whose event no general counter has on most cores. */
#define SELECT_REF_CYCLES	0x0300

/*
 * A set holds a snapshot of its list, since the program may go on to change or free
 * the list. To keep opening cheap, a snapshot does not copy the events' strings. It
 * holds a reference to the list that owns them.
 */
struct pmc_events {
	struct pmc_event_info **items;
	size_t count;
	size_t capacity;
	uint32_t last_group;
	bool refuse_split;		/* a name may not stand for several events */
	unsigned int refcount;		/* one for its creator, and one for each snapshot */
	struct pmc_events *source;	/* in a snapshot, the list that owns the strings */
};

#define SNAPSHOT_EVENT_SIZE	(sizeof(struct pmc_event_info) + sizeof(struct pmc_event_info *))

/* The parser's result, with buffers for those of @info's strings that are not constants. */
struct parsed_event {
	struct pmc_event_info info;
	char canonical[EVENT_TEXT_SIZE];
	char label[EVENT_TEXT_SIZE];
	uint64_t select;	/* what terms add to; also set for a vendor's name of a preset */
	enum core_pmu pmu;	/* the one that was named */
	bool suggest;		/* the error for an unknown name offers known ones */

	/* If not 0, the name means another event on each of these PMUs, and @info is void. */
	unsigned int split;
	size_t name_length;	/* without the modifiers of the plain form */
	bool named_first;	/* the form is EVENT/TERMS/ */
};

struct machine {
	struct cpu_id cpu;
	struct pmc_info info;	/* zero without the driver */
	bool has_driver;
};

/* tolower(), whatever the locale. */
static inline char pmc__fold(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Compare a vendor's name with a typed one, which may have libpfm4's ':' for '.'. */
static inline bool pmc__is_named(const char *known, const char *name)
{
	for (; *known; known++, name++)
		if (pmc__fold(*known) != pmc__fold(*name == ':' ? '.' : *name))
			return false;
	return !*name;
}

/* perf's mem:ADDRESS/LENGTH:ACCESS, whose '/' opens no terms. */
static inline bool pmc__is_breakpoint(const char *text)
{
	return *text == 'm' && !strncmp(text, "mem:", 4) && text[4] >= '0' && text[4] <= '9';
}

/* list.c */

/* Copies the name and the canonical name. The other strings must outlive the list. */
int pmc__append(struct pmc_events *events, const struct pmc_event_info *info);
void pmc__truncate(struct pmc_events *events, size_t count);
/* @memory has SNAPSHOT_EVENT_SIZE bytes for each event. Release it by freeing its source. */
void pmc__snapshot(struct pmc_events *snapshot, const struct pmc_events *events, void *memory);
/* Returns NULL, with the error set, if there is no such event. */
struct pmc_event_info *pmc__event_at(const struct pmc_events *events, size_t index);
void pmc__to_driver_event(const struct pmc_event_info *info, struct pmc_event *event);

/* cores.c */

extern const char *const pmc__pmu_names[NR_PMUS];
void pmc__read_cpu_id(struct cpu_id *cpu);
void pmc__describe_machine(struct machine *machine);
bool pmc__has_intel_l3(void);
/* The CORE_TYPE_* of every core, or 0 on a hybrid. */
unsigned int pmc__only_core_type(void);
/* The CORE_TYPE_* of a PMU's cores, or 0 for PMU_CPU. */
unsigned int pmc__pmu_core_type(enum core_pmu pmu);
/* The &pmc_core_type.id of a PMU's cores, or 0 if the driver has seen none. */
uint32_t pmc__core_type_id(const struct pmc_info *info, enum core_pmu pmu);
/* A bit for each PMU whose events in a list are for cores of this machine. */
unsigned int pmc__present_pmus(const struct machine *machine);

/* names.c */

/* Append the presets, the software events and the standard published counters. */
int pmc__list_known_events(struct pmc_events *events);
const struct pmc_event_info *pmc__find_known(const char *name, size_t length);
const struct pmc_event_info *pmc__preset(unsigned int preset);
/* Step through a list of aliases. Returns the length of the one at *@alias, or 0 at the end. */
size_t pmc__next_alias(const char **alias, size_t previous_length);
/* @text is the event as typed, for the error message. */
int pmc__make_raw(uint64_t select, uint64_t extra, const char *text, struct parsed_event *parsed);

/* vendor.c; without event data, these find nothing. */

bool pmc__find_vendor_event(const char *name, struct parsed_event *parsed);
/* A PMU of a hybrid's list that has the event, or PMU_CPU. */
enum core_pmu pmc__pmu_that_has(const char *name);
bool pmc__is_uncore_event(const char *name);
int pmc__list_vendor_events(struct pmc_events *events);
/* Count only on the cores of that PMU. The event is absent if there are none. */
int pmc__set_core_type(struct pmc_event_info *event, enum core_pmu pmu);

/* model.c */

/* Returns 1 if libpfm4 has the event, 0 if it does not or is not installed, or -1. */
int pmc__find_model_event(const char *name, struct parsed_event *parsed);
/* Append the events that libpfm4 has for this processor's cores, and the vendor's list lacks. */
int pmc__list_model_events(struct pmc_events *events);

/* foreign.c */

void pmc__make_absent(const char *name, unsigned int reason, bool hardware,
		      struct parsed_event *parsed);
bool pmc__find_foreign_event(const char *name, struct parsed_event *parsed);
/* If perf has a PMU of this name, the reason why its events are absent; otherwise 0. */
unsigned int pmc__foreign_pmu(const char *name);

/* find.c */

/* Fail with a message that suggests the nearest known names. */
__cold int pmc__unknown_event(const char *name);

/* event.c */

int pmc__parse_plain(const char *text, struct parsed_event *parsed);
/* Add to the mode of @info, or make it absent. */
int pmc__parse_modifiers(const char *modifiers, const char *event, struct pmc_event_info *info);

/* terms.c */

/* @text is one event, with no white space around its punctuation. */
int pmc__parse_event(const char *text, bool suggest, struct parsed_event *parsed);
/* Spell an event that is split for one of its PMUs, in EVENT_TEXT_SIZE bytes. */
int pmc__name_on_pmu(const char *text, const struct parsed_event *parsed, enum core_pmu pmu,
		     char *result);

#endif /* LIBPMC_EVENTS_H */
