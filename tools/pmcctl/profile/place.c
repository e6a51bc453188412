// SPDX-License-Identifier: GPL-2.0-or-later
#include <inttypes.h>
#include <string.h>

#include "profile/place.h"
#include "util/text.h"

/* @identity tells apart the places that have one label. */
static struct place *unique(const struct place *like, uint64_t identity)
{
	static struct hash places[PLACE_THREAD + 1];
	struct place *place = hash_obtain(&places[like->kind], KEY(like->label, identity),
					  sizeof(*place));

	if (!place->label) {
		*place = *like;
		place->short_label = like->short_label ?: like->label;
	}
	return place;
}

static const char *object_label(const char *object)
{
	return *object == '[' ? object : intern_format("[%s]", base_name(object));
}

static void add_to_labels(struct place *place, const char *text)
{
	place->label = intern_format("%s%s", place->label, text);
	place->short_label = intern_format("%s%s", place->short_label, text);
}

static void set_line(struct place *place, const struct code_frame *frame)
{
	place->line = frame->file ? intern_format("%s:%u", frame->file, frame->line) :
				    intern(UNKNOWN);
	if (frame->file)
		add_to_labels(place, intern_format(" (%s)", base_name(place->line)));
}

static void set_address(struct place *place, const struct code_frame *frame, uint64_t address)
{
	place->address = intern_format("%#" PRIx64, address);
	if (frame->name && !frame->cause) {
		add_to_labels(place, intern_format("+0x%" PRIx64, address - frame->start));
		return;
	}
	place->label = place->address;
	if (frame->address)
		place->label = intern_format("%s+%s", base_name(frame->object), place->address);
	place->short_label = place->label;
}

static struct place *frame_place(const struct code_frame *frame, uint64_t address, enum grouping by)
{
	struct place place = { .kind = frame->kind, .object = frame->object, .own = frame->own };
	bool named = frame->name && by != BY_OBJECT;

	place.label = named ? frame->name : object_label(frame->object);
	place.short_label = named ? frame->short_name : place.label;
	if (by != BY_OBJECT) {
		place.function = frame->name ?: intern(UNKNOWN);
		place.short_function = frame->short_name ?: place.function;
	}
	if (by == BY_LINE)
		set_line(&place, frame);
	if (by == BY_ADDRESS)
		set_address(&place, frame, frame->address ?: address);
	return unique(&place, (uintptr_t)intern_format("%d %s\n%s", by, place.object,
						       place.line ?: place.address ?: ""));
}

static enum detail detail_for(enum grouping by, bool inlines)
{
	if (by == BY_OBJECT)
		return DETAIL_OBJECT;
	if (inlines && by != BY_ADDRESS)
		return DETAIL_INLINES;
	return by == BY_LINE ? DETAIL_LINE : DETAIL_FUNCTION;
}

const struct place_list *code_places(struct moment moment, uint64_t address, enum grouping by,
				     bool inlines)
{
	static struct hash known[BY_ADDRESS + 1];
	const struct code_frame *frames = code_frames(moment, address, detail_for(by, inlines));
	struct key key = KEY(frames, by == BY_ADDRESS && !frames->address ? address : 0);
	struct place_list *list = hash_get(&known[by], key);
	size_t count = 0;

	if (list)
		return list;
	for (const struct code_frame *frame = frames; frame; frame = frame->outer)
		count++;
	list = new_array(1, sizeof(*list) + count * sizeof(*list->at));
	for (const struct code_frame *frame = frames; frame; frame = frame->outer)
		list->at[list->count++] = frame_place(frame, address, by);
	return hash_put(&known[by], key, list);
}

struct place *code_place(struct moment moment, uint64_t address, enum grouping by)
{
	return code_places(moment, address, by, false)->at[0];
}

struct place *thread_place(const struct pmc_record_sample *sample, bool separate)
{
	static struct hash known;
	/* A thread that is a place of its own goes by the name that it ended with. */
	struct moment moment = { .process = moment_of(&sample->head).process,
				 .time = separate ? UINT64_MAX : sample->head.time };
	const char *name = thread_name(moment, sample->tid) ?: intern(UNKNOWN);
	struct place like = { .kind = PLACE_THREAD, .label = name, .thread = name }, *place;

	if (!separate)
		return unique(&like, 0);
	place = hash_get(&known, KEY(moment.process, sample->tid));
	if (place)
		return place;
	like.pid = sample->head.pid;
	like.tid = sample->tid;
	like.label = intern_format("%s-%" PRIu64 "/%" PRIu64, name, like.pid, like.tid);
	return hash_put(&known, KEY(moment.process, like.tid), unique(&like, 1));
}

static const char *site_label(const char *method, uint64_t site, bool bytecode)
{
	if (!site)
		return intern("[no site]");
	if (!bytecode)
		return intern_format("%#" PRIx64, site);
	if (!method)
		return intern_format("[method %u]@%u", PMC_SITE_METHOD(site), PMC_SITE_INDEX(site));
	return intern_format("%s@%u", method, PMC_SITE_INDEX(site));
}

struct place *site_place(struct moment moment, uint64_t site, bool bytecode)
{
	static struct hash known[2];
	const char *method = site && bytecode ? method_name(moment, PMC_SITE_METHOD(site)) : NULL;
	struct place like = { .kind = PLACE_RUNTIME };
	struct place *place = hash_get(&known[bytecode], KEY(method, site));

	if (place)
		return place;
	like.site = site_label(method, site, bytecode);
	like.label = like.site;
	return hash_put(&known[bytecode], KEY(method, site), unique(&like, site));
}

struct place *region_place(const struct open_region *region)
{
	struct place like = { .kind = PLACE_RUNTIME };

	like.label = region ? region->name : intern("[no region]");
	like.region = region ? region->path : like.label;
	return unique(&like, (uintptr_t)region);
}
