/* SPDX-License-Identifier: MIT */
/*
 * Event lists, and the parser that turns text into them. Each of these files
 * calls only those after it: parse.c, event.c, find.c, model.c, then libpfm.c,
 * names.c and list.c.
 */
#ifndef LIBPMC_EVENTS_H
#define LIBPMC_EVENTS_H

#include "../util.h"

/* The longest event as typed, or as libpfm4 spells it, with its NUL. */
#define EVENT_TEXT_SIZE	512

#define APP_PREFIX	"app:"
#define APP_PREFIX_LENGTH	(sizeof(APP_PREFIX) - 1)

/* The top byte of a core type's id, as CPUID gives it. */
#define CORE_TYPE_SHIFT	24
#define CORE_TYPE_ATOM	0x20
#define CORE_TYPE_CORE	0x40

#define SELECT_BITS	(PMC_SELECT_EVENT | PMC_SELECT_UMASK | PMC_SELECT_EDGE | \
			 PMC_SELECT_INVERT | PMC_SELECT_CMASK | PMC_SELECT_EVENT_HIGH)
#define SELECT_USER		(1ULL << 16)
#define SELECT_KERNEL		(1ULL << 17)
#define SELECT_INTERRUPT	(1ULL << 20)
#define SELECT_ANY_THREAD	(1ULL << 21)
#define SELECT_ENABLE		(1ULL << 22)
/* AnyThread is accepted, so that its event can be reported as absent. */
#define ALLOWED_BITS	(SELECT_BITS | SELECT_ANY_THREAD)
/* The bits of a select register that only the driver may set. */
#define SELECT_CONTROL	(SELECT_USER | SELECT_KERNEL | SELECT_INTERRUPT | SELECT_ENABLE)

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
	unsigned int refcount;		/* one for its creator, and one for each snapshot */
	struct pmc_events *source;	/* in a snapshot, the list that owns the strings */
};

#define SNAPSHOT_EVENT_SIZE	(sizeof(struct pmc_event_info) + sizeof(struct pmc_event_info *))

/* The parser's result, with buffers for those of @info's strings that are not constants. */
struct parsed_event {
	struct pmc_event_info info;
	char canonical[EVENT_TEXT_SIZE];
	char label[EVENT_TEXT_SIZE];
	unsigned int core_type;		/* the CORE_TYPE_* of the PMU that was named, or 0 */
};

/* tolower(), whatever the locale. */
static inline char pmc__fold(char c)
{
	return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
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

/* names.c */

/* The built-in events. The table ends with a NULL name. */
extern const struct pmc_event_info pmc__known_events[];
const struct pmc_event_info *pmc__find_known(const char *name, size_t length);
const struct pmc_event_info *pmc__preset(unsigned int preset);
/* Step through a list of aliases. Returns the length of the one at *@alias, or 0 at the end. */
size_t pmc__next_alias(const char **alias, size_t previous_length);
/* @text is the event as typed, for the error message. */
int pmc__make_raw(uint64_t select, const char *text, struct parsed_event *parsed);
/* Count only on the cores of that CORE_TYPE_*. The event is absent if there are none. */
int pmc__set_core_type(struct pmc_event_info *event, unsigned int type, bool low_power);

/* model.c */

/* Returns 1 if libpfm4 has the event, 0 if it does not or is not installed, or -1. */
int pmc__find_model_event(const char *name, struct parsed_event *parsed);
/* Append every event that libpfm4 has for this processor's cores; none without libpfm4. */
int pmc__list_model_events(struct pmc_events *events);

/* find.c */

/* Fail with a message that suggests the nearest known names. */
__cold int pmc__unknown_event(const char *name);

/* event.c */

/* @text is one event, with no white space around its punctuation. */
int pmc__parse_event(const char *text, struct parsed_event *parsed);
int pmc__parse_modifiers(const char *modifiers, const char *event, uint32_t *mode);

#endif /* LIBPMC_EVENTS_H */
