// SPDX-License-Identifier: MIT
/*
 * libpfm4 4.13 has a table for Zen 4, but detects that core in only one server model.
 * It describes the events of any table, but encodes those of an undetected one only if
 * an environment variable is set. The environment is the program's, so encode them here.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "libpfm.h"

#define SELECT_GUEST	(1ULL << 40)
#define SELECT_HOST	(1ULL << 41)

/* Its unit masks look like flags, but are codes. */
#define OPS_TYPE_DISPATCHED	0xab

static const struct libpfm *const pfm = &pmc__libpfm;

struct draft {
	pfm_event_info_t event;
	uint64_t select;
	uint64_t given;		/* the fields of @select that the name has set */
	unsigned int nr_masks;
	bool exclusive;		/* one of those unit masks cannot be combined */
	char full[2 * EVENT_TEXT_SIZE];
};

static bool find_event(const pfm_pmu_info_t *table, const char *name, pfm_event_info_t *event)
{
	for (int at = table->first_event; at >= 0; at = pfm->get_event_next(at)) {
		*event = (pfm_event_info_t){ .size = sizeof(*event) };
		if (!pfm->get_event_info(at, PFM_OS_NONE, event) && !strcasecmp(event->name, name))
			return true;
	}
	return false;
}

static bool get_mask(const pfm_event_info_t *event, int index, pfm_event_attr_info_t *mask)
{
	*mask = (pfm_event_attr_info_t){ .size = sizeof(*mask) };
	return !pfm->get_event_attr_info(event->idx, index, PFM_OS_NONE, mask) &&
	       mask->type == PFM_ATTR_UMASK;
}

/* Only flags can be combined. A default unit mask stands for all of them. */
static bool masks_are_flags(const pfm_event_info_t *event)
{
	pfm_event_attr_info_t mask;

	for (int i = 0; i < event->nattrs; i++)
		if (get_mask(event, i, &mask) && !mask.is_dfl && mask.code & (mask.code - 1))
			return false;
	return event->code != OPS_TYPE_DISPATCHED;
}

static int add_mask(struct draft *draft, const char *name, uint64_t code, bool exclusive)
{
	size_t length = strlen(draft->full);

	draft->exclusive |= exclusive;
	if (draft->nr_masks++ && draft->exclusive)
		return PFM_ERR_FEATCOMB;
	draft->select |= code << __builtin_ctzll(PMC_SELECT_UMASK);
	snprintf(draft->full + length, sizeof(draft->full) - length, ":%s", name);
	return 0;
}

static int add_default_mask(struct draft *draft)
{
	pfm_event_attr_info_t mask;
	int error = 0;

	for (int i = 0; i < draft->event.nattrs; i++) {
		if (!get_mask(&draft->event, i, &mask))
			continue;
		if (mask.is_dfl)
			return add_mask(draft, mask.name, mask.code, true);
		error = PFM_ERR_UMASK;
	}
	return error;
}

static bool parse_value(const char *text, uint64_t most, uint64_t *value)
{
	char *end;

	if (most == 1 && *text && !text[1] && strchr("yYtTnNfF", *text)) {
		*value = !!strchr("yYtT", *text);
		return true;
	}
	*value = strtoull(text, &end, 0);
	return end != text && !*end && *value <= most;
}

/* @text is the value, or NULL if the modifier has none. */
static int set_field(struct draft *draft, uint64_t field, const char *text)
{
	unsigned int shift = __builtin_ctzll(field);
	uint64_t most = field >> shift, value = 1;

	if (text ? !parse_value(text, most, &value) : most > 1)
		return PFM_ERR_ATTR_VAL;
	if (draft->given & field && (draft->select & field) != value << shift)
		return PFM_ERR_ATTR_SET;
	draft->given |= field;
	draft->select |= value << shift;
	return 0;
}

static int add_attribute(struct draft *draft, char *text)
{
	static const struct {
		const char *name;
		uint64_t field;
	} modifiers[] = {
		{ "u", SELECT_USER }, { "k", SELECT_KERNEL }, { "e", PMC_SELECT_EDGE },
		{ "i", PMC_SELECT_INVERT }, { "c", PMC_SELECT_CMASK }, { "g", SELECT_GUEST },
		{ "h", SELECT_HOST },
	};
	const char *name = strsep(&text, "=");
	pfm_event_attr_info_t mask;
	uint64_t code;

	for (size_t i = 0; i < ARRAY_SIZE(modifiers); i++)
		if (!strcasecmp(modifiers[i].name, name))
			return set_field(draft, modifiers[i].field, text);
	if (text)
		return PFM_ERR_ATTR;
	for (int i = 0; i < draft->event.nattrs; i++)
		if (get_mask(&draft->event, i, &mask) && !strcasecmp(mask.name, name))
			return add_mask(draft, mask.name, mask.code,
					mask.is_dfl || !masks_are_flags(&draft->event));
	return parse_value(name, UINT8_MAX, &code) ? add_mask(draft, name, code, true) :
						     PFM_ERR_ATTR;
}

int pmc__encode_zen4(const pfm_pmu_info_t *table, const char *name, pfm_pmu_encode_arg_t *result)
{
	char text[2 * EVENT_TEXT_SIZE], *rest = text;
	struct draft draft = {};
	int error = 0;

	snprintf(text, sizeof(text), "%s", name);
	if (!find_event(table, strsep(&rest, ":."), &draft.event))
		return PFM_ERR_NOTFOUND;
	snprintf(draft.full, sizeof(draft.full), "%s::%s", table->name, draft.event.name);
	while (rest && !error)
		error = add_attribute(&draft, strsep(&rest, ":."));
	if (!error && !draft.nr_masks)
		error = add_default_mask(&draft);
	if (error)
		return error;
	if (!(draft.given & (SELECT_USER | SELECT_KERNEL)))
		draft.select |= SELECT_USER | SELECT_KERNEL;
	result->codes[0] = draft.select | (draft.event.code & PMC_SELECT_EVENT) |
			   (draft.event.code << 24 & PMC_SELECT_EVENT_HIGH);
	result->count = 1;
	result->idx = draft.event.idx;
	*result->fstr = strdup(draft.full);
	return *result->fstr ? 0 : PFM_ERR_NOMEM;
}
